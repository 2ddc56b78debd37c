package collective

import (
	"time"

	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A Call is a collective of the world on elements of eight bytes.
type Call struct {
	Kind plan.Kind
	// Bytes is the size of a block, which in a reduce-scatter is one rank's share.
	Bytes int
	Root  int
	// Forced, if set, replaces the table's choice wherever it applies.
	Forced *algorithm.Algorithm
}

// Counts are what the plans of all ranks add up to.
type Counts struct {
	// Algorithm is that of rank 0.
	Algorithm string
	// NUMALines is the lines read from another NUMA node. Each reader counts, even if it
	// shares a cache with another, and so does each acknowledgement that a writer may look at.
	NUMALines int
	// Flags is the most other ranks whose posts or acknowledgements one rank looks at.
	Flags                         int
	NetworkBytes, NetworkMessages int
	// Connections is the pairs of ranks on different hosts that exchange messages. Each takes a TLS handshake.
	Connections int
	// Descriptors is the most connections of one rank.
	Descriptors int
	// LookUps bounds the addresses that hosts ask the launcher for: each asks once for every
	// rank that its own are connected to. LookUpsPerHost is the most of one.
	LookUps, LookUpsPerHost int
	// RankBytes is the most that one rank sends or receives, and Scratch its most scratch memory.
	RankBytes, Scratch int
}

// A Prediction is the counts of a collective, and how it runs if all ranks start at once.
type Prediction struct {
	Counts
	// Time is until the last rank has finished.
	Time time.Duration
	// Rounds is the longest chain of messages and posts, each of which waits for the one before.
	Rounds int
}

var sum = &reduce.Op{Code: reduce.Sum, Unit: 8}

// describe returns the call that each of so many ranks makes. It has sizes, but no memory.
func (c Call) describe(ranks int) *plan.Call {
	call := &plan.Call{Kind: c.Kind, Root: c.Root}
	if c.Kind != plan.Barrier {
		call.Send.First.Size, call.Send.Stride = c.Bytes, c.Bytes
	}
	if call.Recv = call.Send; plan.Reductions.Has(c.Kind) {
		call.Op = sum
	}
	if plan.ReduceScatters.Has(c.Kind) {
		call.Send.First.Size *= ranks
		for range ranks {
			call.Counts = append(call.Counts, c.Bytes)
		}
	}
	return call
}

// eachPlan visits the plan of each rank, host by host, with the ranks of its segment.
// It leaves out the short allreduce of a histogram.
func (c *Cluster) eachPlan(call Call, visit func(rank int, p *plan.Plan, neighbours []int)) {
	var planner algorithm.Planner
	var p plan.Plan
	described := call.describe(c.Ranks())
	team := algorithm.Team{
		Size: c.Ranks(), Peers: c.Ranks(), Chunk: algorithm.DefaultChunk, Forced: call.Forced,
		Placement: func() *algorithm.Placement { return c.placement },
	}
	if team.NeedsHistogram(call.Kind) {
		var h algorithm.Histogram
		for team.Rank = range team.Size {
			team.AddBlocks(&h, described)
		}
		described.Room = team.ChooseRoom(&h)
	}
	for _, ranks := range c.hosts {
		for _, team.Rank = range ranks {
			var layout *segment.Layout
			neighbours := c.placement.Neighbours(team.Rank)
			if len(neighbours) > 1 {
				layout = new(shm.LayoutOf(shm.WorldRegion, len(neighbours), false))
			}
			planner.Build(&p, described, &team, layout)
			visit(team.Rank, &p, neighbours)
		}
	}
}

// Count returns the counts of a call. Unlike Predict, it holds only one rank's plan at a time.
func (c *Cluster) Count(call Call) Counts { return c.count(call, func(int, []event) {}) }

// Predict simulates a call. It fails if the plans of the ranks do not fit together.
func (c *Cluster) Predict(call Call) (Prediction, error) {
	k := newClock(c)
	counts := c.count(call, k.load)
	elapsed, rounds, err := k.run()
	return Prediction{counts, elapsed, rounds}, err
}
