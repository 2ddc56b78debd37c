package capi

import "github.com/covey-mpi/covey/internal/coll"

// Barrier is MPI_Barrier.
func Barrier(c *Comm) error {
	return barrier(new(collective)).run(c)
}

// Ibarrier is MPI_Ibarrier.
func Ibarrier(c *Comm, out OutRequest) error {
	return barrier(new(collective)).start(c, out)
}

// BarrierInit is MPI_Barrier_init.
func BarrierInit(c *Comm, _ *Info, out OutRequest) error {
	return barrier(new(collective)).persist(c, out)
}

// Bcast is MPI_Bcast.
func Bcast(data Blocks, root int, c *Comm) error {
	return broadcast(new(collective), c, data, root).run(c)
}

// Ibcast is MPI_Ibcast.
func Ibcast(data Blocks, root int, c *Comm, out OutRequest) error {
	return broadcast(new(collective), c, data, root).start(c, out)
}

// BcastInit is MPI_Bcast_init.
func BcastInit(data Blocks, root int, c *Comm, _ *Info, out OutRequest) error {
	return broadcast(new(collective), c, data, root).persist(c, out)
}

// Gather is MPI_Gather.
func Gather(send, recv Blocks, root int, c *Comm) error {
	return moving(new(collective), c, coll.Gather, send, recv, root).run(c)
}

// Igather is MPI_Igather.
func Igather(send, recv Blocks, root int, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Gather, send, recv, root).start(c, out)
}

// GatherInit is MPI_Gather_init.
func GatherInit(send, recv Blocks, root int, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Gather, send, recv, root).persist(c, out)
}

// Gatherv is MPI_Gatherv.
func Gatherv(send Blocks, recv VBlocks, root int, c *Comm) error {
	return moving(new(collective), c, coll.Gatherv, send, recv, root).run(c)
}

// Igatherv is MPI_Igatherv.
func Igatherv(send Blocks, recv VBlocks, root int, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Gatherv, send, recv, root).start(c, out)
}

// GathervInit is MPI_Gatherv_init.
func GathervInit(send Blocks, recv VBlocks, root int, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Gatherv, send, recv, root).persist(c, out)
}

// Scatter is MPI_Scatter.
func Scatter(send, recv Blocks, root int, c *Comm) error {
	return moving(new(collective), c, coll.Scatter, send, recv, root).run(c)
}

// Iscatter is MPI_Iscatter.
func Iscatter(send, recv Blocks, root int, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Scatter, send, recv, root).start(c, out)
}

// ScatterInit is MPI_Scatter_init.
func ScatterInit(send, recv Blocks, root int, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Scatter, send, recv, root).persist(c, out)
}

// Scatterv is MPI_Scatterv.
func Scatterv(send VBlocks, recv Blocks, root int, c *Comm) error {
	return moving(new(collective), c, coll.Scatterv, send, recv, root).run(c)
}

// Iscatterv is MPI_Iscatterv.
func Iscatterv(send VBlocks, recv Blocks, root int, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Scatterv, send, recv, root).start(c, out)
}

// ScattervInit is MPI_Scatterv_init.
func ScattervInit(send VBlocks, recv Blocks, root int, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Scatterv, send, recv, root).persist(c, out)
}

// Allgather is MPI_Allgather.
func Allgather(send, recv Blocks, c *Comm) error {
	return moving(new(collective), c, coll.Allgather, send, recv, 0).run(c)
}

// Iallgather is MPI_Iallgather.
func Iallgather(send, recv Blocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Allgather, send, recv, 0).start(c, out)
}

// AllgatherInit is MPI_Allgather_init.
func AllgatherInit(send, recv Blocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Allgather, send, recv, 0).persist(c, out)
}

// Allgatherv is MPI_Allgatherv.
func Allgatherv(send Blocks, recv VBlocks, c *Comm) error {
	return moving(new(collective), c, coll.Allgatherv, send, recv, 0).run(c)
}

// Iallgatherv is MPI_Iallgatherv.
func Iallgatherv(send Blocks, recv VBlocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Allgatherv, send, recv, 0).start(c, out)
}

// AllgathervInit is MPI_Allgatherv_init.
func AllgathervInit(send Blocks, recv VBlocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Allgatherv, send, recv, 0).persist(c, out)
}

// Alltoall is MPI_Alltoall.
func Alltoall(send, recv Blocks, c *Comm) error {
	return moving(new(collective), c, coll.Alltoall, send, recv, 0).run(c)
}

// Ialltoall is MPI_Ialltoall.
func Ialltoall(send, recv Blocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Alltoall, send, recv, 0).start(c, out)
}

// AlltoallInit is MPI_Alltoall_init.
func AlltoallInit(send, recv Blocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Alltoall, send, recv, 0).persist(c, out)
}

// Alltoallv is MPI_Alltoallv.
func Alltoallv(send, recv VBlocks, c *Comm) error {
	return moving(new(collective), c, coll.Alltoallv, send, recv, 0).run(c)
}

// Ialltoallv is MPI_Ialltoallv.
func Ialltoallv(send, recv VBlocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Alltoallv, send, recv, 0).start(c, out)
}

// AlltoallvInit is MPI_Alltoallv_init.
func AlltoallvInit(send, recv VBlocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Alltoallv, send, recv, 0).persist(c, out)
}

// Alltoallw is MPI_Alltoallw.
func Alltoallw(send, recv WBlocks, c *Comm) error {
	return moving(new(collective), c, coll.Alltoallv, send, recv, 0).run(c)
}

// Ialltoallw is MPI_Ialltoallw.
func Ialltoallw(send, recv WBlocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.Alltoallv, send, recv, 0).start(c, out)
}

// AlltoallwInit is MPI_Alltoallw_init.
func AlltoallwInit(send, recv WBlocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.Alltoallv, send, recv, 0).persist(c, out)
}
