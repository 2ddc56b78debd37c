package coll

import "github.com/covey-mpi/covey/internal/coll/plan"

// Package plan documents the types that describe a call.

type (
	// A Call is one rank's part in a collective.
	Call = plan.Call
	// A Kind says which collective.
	Kind = plan.Kind
	// Blocks is the sending or receiving side of a call.
	Blocks = plan.Blocks
	// Neighbors is a rank's edges in a topology.
	Neighbors = plan.Neighbors
)

// The roots of a collective on an intercommunicator, within the root's group.
const (
	Root   = plan.Root
	NoRoot = plan.NoRoot
)

// The collectives.
const (
	Barrier            = plan.Barrier
	Bcast              = plan.Bcast
	Gather             = plan.Gather
	Gatherv            = plan.Gatherv
	Scatter            = plan.Scatter
	Scatterv           = plan.Scatterv
	Allgather          = plan.Allgather
	Allgatherv         = plan.Allgatherv
	Alltoall           = plan.Alltoall
	Alltoallv          = plan.Alltoallv
	Reduce             = plan.Reduce
	Allreduce          = plan.Allreduce
	ReduceScatterBlock = plan.ReduceScatterBlock
	ReduceScatter      = plan.ReduceScatter
	Scan               = plan.Scan
	Exscan             = plan.Exscan
	NeighborAllgather  = plan.NeighborAllgather
	NeighborAllgatherv = plan.NeighborAllgatherv
	NeighborAlltoall   = plan.NeighborAlltoall
	NeighborAlltoallv  = plan.NeighborAlltoallv
)
