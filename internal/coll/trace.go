package coll

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/observe/trace"
	"github.com/covey-mpi/covey/internal/protocol"
)

func (t *Team) runTraced(c *Call) error {
	defer t.trace.Span().Leave()
	t.record(c)
	return t.runGeneral(c)
}

// record tells the trace what this rank contributes to a collective, and to whom.
// That follows from the call's meaning and not from its algorithm, so a reduction
// that all ranks get has no destination.
func (t *Team) record(c *Call) {
	if t.Check(c) != nil {
		return
	}
	peers, isRoot := t.local, c.Root == t.ranks.Rank
	if t.remote != nil {
		peers, isRoot = t.remote, c.Root == Root
	}
	var shares []trace.Share
	give := func(rank, size int) {
		if rank != protocol.ProcNull && (rank != t.ranks.Rank || t.remote != nil) {
			shares = append(shares, trace.Share{Peer: int(peers.Peers().Proc(rank)), Size: size})
		}
	}
	input, count, each := c.Input(), t.ranks.Peers, true
	switch k := c.Kind; {
	case k == Barrier, (1<<Bcast | plan.Scatters).Has(k) && !isRoot, plan.Rooted.Has(k) && !isRoot && c.Root < 0:
		return
	case (plan.Gathers | 1<<Reduce).Has(k) && c.Root == Root:
		return
	case k == Bcast:
		input, each = &c.Recv, false
	case plan.Scatters.Has(k):
		input = &c.Send
	case (plan.Gathers | plan.Allgathers).Has(k) && c.InPlace:
		input, each = &Blocks{First: c.Recv.At(t.ranks.Rank)}, false
	case (plan.Gathers | plan.Allgathers | plan.Reductions | 1<<NeighborAllgather | 1<<NeighborAllgatherv).Has(k):
		each = false
	}
	size := 0
	if !each {
		size = input.First.Size
	}
	switch {
	case (plan.Gathers | 1<<Reduce).Has(c.Kind):
		give(c.Root, size)
		count = 0
	case plan.Reductions.Has(c.Kind):
		count = 0
	case plan.Neighborhood.Has(c.Kind):
		count = len(c.Neighbors.Destinations)
	}
	for i := range count {
		rank, part := i, input.First.Size
		if plan.Neighborhood.Has(c.Kind) {
			rank = c.Neighbors.Destinations[i]
		}
		if each {
			part = input.At(i).Size
			size += part
		}
		give(rank, part)
	}
	t.trace.Transfer(trace.Transfer{Route: trace.Collective, Size: size}, shares...)
}
