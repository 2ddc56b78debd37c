package collectives

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
)

// move carries out a collective that moves blocks from one side to the other.
func move(c *marshal.Comm, kind coll.Kind, send, recv Blocks, root int, f Form) error {
	var call coll.Call
	sends, recvs, err := c.Core.Begin(&call, kind, root)
	sends, recvs = c.Core.DeclareInPlace(&call, sends, recvs, comm.Pointers{SendInPlace: sends > 0 && send.inPlace(), RecvInPlace: recv.inPlace()})
	if err == nil && sends > 0 {
		err = send.describe(&call.Send, sends, f, &c.BlockLists.Send)
	}
	if err == nil && recvs > 0 {
		err = recv.describe(&call.Recv, recvs, f, &c.BlockLists.Recv)
	}
	if err == nil {
		err = c.Core.CheckAliasing(&call, sends, recvs)
	}
	if err != nil {
		return err
	}
	return f.run(c, &call, nil)
}

// Bcast is MPI_Bcast.
func Bcast(data Blocks, root int, c *marshal.Comm, f Form) error {
	return move(c, coll.Bcast, Blocks{}, data, root, f)
}

// Gather is MPI_Gather.
func Gather(send, recv Blocks, root int, c *marshal.Comm, f Form) error {
	return move(c, coll.Gather, send, recv, root, f)
}

// Gatherv is MPI_Gatherv.
func Gatherv(send Blocks, recv VBlocks, root int, c *marshal.Comm, f Form) error {
	return move(c, coll.Gatherv, send, recv, root, f)
}

// Scatter is MPI_Scatter.
func Scatter(send, recv Blocks, root int, c *marshal.Comm, f Form) error {
	return move(c, coll.Scatter, send, recv, root, f)
}

// Scatterv is MPI_Scatterv.
func Scatterv(send VBlocks, recv Blocks, root int, c *marshal.Comm, f Form) error {
	return move(c, coll.Scatterv, send, recv, root, f)
}

// Allgather is MPI_Allgather.
func Allgather(send, recv Blocks, c *marshal.Comm, f Form) error {
	return move(c, coll.Allgather, send, recv, 0, f)
}

// Allgatherv is MPI_Allgatherv.
func Allgatherv(send Blocks, recv VBlocks, c *marshal.Comm, f Form) error {
	return move(c, coll.Allgatherv, send, recv, 0, f)
}

// Alltoall is MPI_Alltoall.
func Alltoall(send, recv Blocks, c *marshal.Comm, f Form) error {
	return move(c, coll.Alltoall, send, recv, 0, f)
}

// Alltoallv is MPI_Alltoallv.
func Alltoallv(send, recv VBlocks, c *marshal.Comm, f Form) error {
	return move(c, coll.Alltoallv, send, recv, 0, f)
}

// Alltoallw is MPI_Alltoallw.
func Alltoallw(send, recv VBlocks, c *marshal.Comm, f Form) error {
	return move(c, coll.Alltoallv, send, recv, 0, f)
}

// NeighborAllgather is MPI_Neighbor_allgather.
func NeighborAllgather(send, recv Blocks, c *marshal.Comm, f Form) error {
	return move(c, coll.NeighborAllgather, send, recv, 0, f)
}

// NeighborAllgatherv is MPI_Neighbor_allgatherv.
func NeighborAllgatherv(send Blocks, recv VBlocks, c *marshal.Comm, f Form) error {
	return move(c, coll.NeighborAllgatherv, send, recv, 0, f)
}

// NeighborAlltoall is MPI_Neighbor_alltoall.
func NeighborAlltoall(send, recv Blocks, c *marshal.Comm, f Form) error {
	return move(c, coll.NeighborAlltoall, send, recv, 0, f)
}

// NeighborAlltoallv is MPI_Neighbor_alltoallv.
func NeighborAlltoallv(send, recv VBlocks, c *marshal.Comm, f Form) error {
	return move(c, coll.NeighborAlltoallv, send, recv, 0, f)
}

// NeighborAlltoallw is MPI_Neighbor_alltoallw.
func NeighborAlltoallw(send, recv VBlocks, c *marshal.Comm, f Form) error {
	return move(c, coll.NeighborAlltoallv, send, recv, 0, f)
}
