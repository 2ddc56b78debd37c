package capi

import "github.com/covey-mpi/covey/internal/coll"

// NeighborAllgather is MPI_Neighbor_allgather.
func NeighborAllgather(send, recv Blocks, c *Comm) error {
	return moving(new(collective), c, coll.NeighborAllgather, send, recv, 0).run(c)
}

// IneighborAllgather is MPI_Ineighbor_allgather.
func IneighborAllgather(send, recv Blocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAllgather, send, recv, 0).start(c, out)
}

// NeighborAllgatherInit is MPI_Neighbor_allgather_init.
func NeighborAllgatherInit(send, recv Blocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAllgather, send, recv, 0).persist(c, out)
}

// NeighborAllgatherv is MPI_Neighbor_allgatherv.
func NeighborAllgatherv(send Blocks, recv VBlocks, c *Comm) error {
	return moving(new(collective), c, coll.NeighborAllgatherv, send, recv, 0).run(c)
}

// IneighborAllgatherv is MPI_Ineighbor_allgatherv.
func IneighborAllgatherv(send Blocks, recv VBlocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAllgatherv, send, recv, 0).start(c, out)
}

// NeighborAllgathervInit is MPI_Neighbor_allgatherv_init.
func NeighborAllgathervInit(send Blocks, recv VBlocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAllgatherv, send, recv, 0).persist(c, out)
}

// NeighborAlltoall is MPI_Neighbor_alltoall.
func NeighborAlltoall(send, recv Blocks, c *Comm) error {
	return moving(new(collective), c, coll.NeighborAlltoall, send, recv, 0).run(c)
}

// IneighborAlltoall is MPI_Ineighbor_alltoall.
func IneighborAlltoall(send, recv Blocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAlltoall, send, recv, 0).start(c, out)
}

// NeighborAlltoallInit is MPI_Neighbor_alltoall_init.
func NeighborAlltoallInit(send, recv Blocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAlltoall, send, recv, 0).persist(c, out)
}

// NeighborAlltoallv is MPI_Neighbor_alltoallv.
func NeighborAlltoallv(send, recv VBlocks, c *Comm) error {
	return moving(new(collective), c, coll.NeighborAlltoallv, send, recv, 0).run(c)
}

// IneighborAlltoallv is MPI_Ineighbor_alltoallv.
func IneighborAlltoallv(send, recv VBlocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAlltoallv, send, recv, 0).start(c, out)
}

// NeighborAlltoallvInit is MPI_Neighbor_alltoallv_init.
func NeighborAlltoallvInit(send, recv VBlocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAlltoallv, send, recv, 0).persist(c, out)
}

// NeighborAlltoallw is MPI_Neighbor_alltoallw.
func NeighborAlltoallw(send, recv WBlocks, c *Comm) error {
	return moving(new(collective), c, coll.NeighborAlltoallv, send, recv, 0).run(c)
}

// IneighborAlltoallw is MPI_Ineighbor_alltoallw.
func IneighborAlltoallw(send, recv WBlocks, c *Comm, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAlltoallv, send, recv, 0).start(c, out)
}

// NeighborAlltoallwInit is MPI_Neighbor_alltoallw_init.
func NeighborAlltoallwInit(send, recv WBlocks, c *Comm, _ *Info, out OutRequest) error {
	return moving(new(collective), c, coll.NeighborAlltoallv, send, recv, 0).persist(c, out)
}
