package coll

import "github.com/covey-mpi/covey/internal/coll/plan"

// The types that describe a call. Package plan documents them.
type (
	Call      = plan.Call      // one rank's part in a collective
	Kind      = plan.Kind      // which collective
	Blocks    = plan.Blocks    // the sending or receiving side
	Neighbors = plan.Neighbors // a rank's edges in a topology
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
