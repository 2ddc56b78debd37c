package coll

import (
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

func (t *Team) runTraced(c *Call) error {
	defer t.trace.Span().Leave()
	t.record(c)
	marked := *c
	marked.traced = true
	return t.Run(&marked)
}

// record tells the trace what this rank contributes to a collective, and to whom.
// That follows from the call's meaning and not from its algorithm, so a reduction
// that all ranks get has no addressee.
func (t *Team) record(c *Call) {
	if t.Check(c) != nil {
		return
	}
	peers, isRoot := t.local, c.Root == t.rank
	if t.remote != nil {
		peers, isRoot = t.remote, c.Root == Root
	}
	var shares []trace.Share
	give := func(rank, size int) {
		if rank != engine.ProcNull && (rank != t.rank || t.remote != nil) {
			shares = append(shares, trace.Share{Peer: int(peers.Peers().Proc(rank)), Size: size})
		}
	}
	input, count, each := c.input(), t.peers, true
	switch k := c.Kind; {
	case k == Barrier, (1<<Bcast | scatters).has(k) && !isRoot, rooted.has(k) && !isRoot && c.Root < 0:
		return
	case (gathers | 1<<Reduce).has(k) && c.Root == Root:
		return
	case k == Bcast:
		input, each = &c.Recv, false
	case scatters.has(k):
		input = &c.Send
	case (gathers | allgathers).has(k) && c.InPlace:
		input, each = &Blocks{First: c.Recv.at(t.rank)}, false
	case (gathers | allgathers | reductions | 1<<NeighborAllgather | 1<<NeighborAllgatherv).has(k):
		each = false
	}
	size := 0
	if !each {
		size = input.First.Size
	}
	switch {
	case (gathers | 1<<Reduce).has(c.Kind):
		give(c.Root, size)
		count = 0
	case reductions.has(c.Kind):
		count = 0
	case neighborly.has(c.Kind):
		count = len(c.Neighbors.Destinations)
	}
	for i := range count {
		rank, part := i, input.First.Size
		if neighborly.has(c.Kind) {
			rank = c.Neighbors.Destinations[i]
		}
		if each {
			part = input.at(i).Size
			size += part
		}
		give(rank, part)
	}
	t.trace.Transfer(trace.Transfer{Route: trace.Collective, Size: size}, shares...)
}
