package coll

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A Kind is one of MPI's collectives. The w forms are the v forms, since each
// block has its own layout anyway.
type Kind uint8

// The collectives. Each comment says what the call reads from Send and Recv:
// "one" is First alone, and "each" is a block for each rank, of the remote
// group if there is one.
const (
	Barrier            Kind = iota
	Bcast                   // Recv: one, on the root too
	Gather                  // Send: one. Recv: each, on the root
	Gatherv                 // as Gather
	Scatter                 // Send: each, on the root. Recv: one
	Scatterv                // as Scatter
	Allgather               // Send: one. Recv: each
	Allgatherv              // as Allgather
	Alltoall                // Send: each. Recv: each
	Alltoallv               // as Alltoall
	Reduce                  // Send: one. Recv: one, on the root
	Allreduce               // Send: one. Recv: one
	ReduceScatterBlock      // Send: one, the whole vector. Recv: one, this rank's part
	ReduceScatter           // as ReduceScatterBlock, with Counts
	Scan                    // Send: one. Recv: one
	Exscan                  // as Scan; rank 0's Recv is left alone
	NeighborAllgather       // Send: one. Recv: a block for each source
	NeighborAllgatherv      // as NeighborAllgather
	NeighborAlltoall        // Send: a block for each destination. Recv: one for each source
	NeighborAlltoallv       // as NeighborAlltoall
	kinds
)

// On an intercommunicator the root passes Root, and the rest of its group
// passes NoRoot. The values are those of the MPI ABI.
const (
	NoRoot = -3
	Root   = -4
)

// A Call describes one rank's part in a collective. A team copies the Call, but
// its slices must stay unchanged until the collective is complete or, if it is
// persistent, freed.
type Call struct {
	Kind Kind

	// InPlace is MPI_IN_PLACE. Send is ignored and the input is in Recv, which
	// for the reduce-scatters is then the whole vector. In the scatters it is
	// Recv that is ignored. Only the root of a rooted collective may set it.
	InPlace bool
	traced  bool // the trace has heard of it

	Root       int
	Send, Recv Blocks
	Op         *reduce.Op
	Counts     []int // the packed bytes of each rank's part in ReduceScatter
	Neighbors  *Neighbors
}

// Aliased reports whether a block of Send is the very memory of a block of Recv.
func (c *Call) Aliased(send, recv int) bool {
	block := c.Send.at(send)
	return block.Size > 0 && block == c.Recv.at(recv)
}

// Blocks is a sequence of buffers: List, or if that is nil, First repeated at
// intervals of Stride bytes. Only the v forms may use List.
type Blocks struct {
	First  datatype.Buffer
	Stride int
	List   []datatype.Buffer
}

func (b *Blocks) at(i int) datatype.Buffer {
	if b.List != nil {
		return b.List[i]
	}
	block := b.First
	if block.Size > 0 {
		block.Base = unsafe.Add(block.Base, i*b.Stride)
	}
	return block
}

// shape returns block i but for its Base, which planning has no need of.
func (b *Blocks) shape(i int) *datatype.Buffer {
	if b.List != nil && i != wholeFirst {
		return &b.List[i]
	}
	return &b.First
}

// Neighbors is a rank's edges in a topology, in the order of their blocks. An
// entry may be engine.ProcNull. Repeated edges between two ranks pair up in order.
type Neighbors struct {
	Sources, Destinations []int

	// Cartesian says that the edges come in pairs, down and then up each
	// dimension, so that what leaves by edge i arrives by edge i^1.
	Cartesian bool
}
