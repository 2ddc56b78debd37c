package algorithm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
)

// bruckAllgather gives every rank all pieces, in one step for each doubling of
// the size (Bruck's algorithm). If firstHasAll, rank 0 receives nothing.
func (g subgroup) bruckAllgather(span func(lo, hi int) plan.Area, firstHasAll bool) {
	// The n pieces from lo on are one message, or two if they wrap around.
	transfer := func(move func(int, plan.Area), peer, lo, n int) {
		move(peer, span(lo, min(lo+n, g.size)))
		if lo+n > g.size {
			move(peer, span(0, lo+n-g.size))
		}
	}
	for d := 1; d < g.size; d *= 2 {
		n, to, from := min(d, g.size-d), g.wrap(g.rank-d), g.wrap(g.rank+d)
		if to != 0 || !firstHasAll {
			transfer(g.send, to, g.rank, n)
		}
		if g.rank != 0 || !firstHasAll {
			transfer(g.receive, from, from, n)
		}
		g.wait()
	}
}

// blockAt returns block i of Recv, counted in the given order or else their own.
func (p *Planner) blockAt(order []int, i int) plan.Area {
	if order != nil {
		i = order[i]
	}
	return p.recvBlock(i)
}

// gatherBuffer returns contiguous room for the blocks of Recv, in an order.
func (p *Planner) gatherBuffer(order []int) partition {
	recv, n := &p.call.Recv, p.team.Peers
	if recv.Dense() && slices.IsSorted(order) {
		return evenly(recv.Leading(n), n, max(recv.First.Size, 1))
	}
	cuts := p.cutsOf(n, func(i int) int { return p.blockAt(order, i).Size })
	return partition{whole: p.temp(cuts[n]), cuts: cuts}
}

// enterOwn puts this rank's block in its part of a gather buffer.
func (p *Planner) enterOwn(part plan.Area) {
	if !p.call.InPlace || part.Blocks != &p.call.Recv {
		p.copy(part, p.contribution())
	}
}

// deliverBlocks copies them from a gather buffer to Recv, unless that is the buffer.
func (p *Planner) deliverBlocks(room partition, order []int) {
	for i := 0; room.whole.Blocks != &p.call.Recv && i < p.team.Peers; i++ {
		p.copy(p.blockAt(order, i), room.of(i))
	}
}

func allgatherBruck(p *Planner) {
	g := p.all()
	room := p.gatherBuffer(nil)
	p.enterOwn(room.of(g.rank))
	g.bruckAllgather(room.span, false)
	p.deliverBlocks(room, nil)
}

func allgatherRing(p *Planner) {
	g, recv := p.all(), &p.call.Recv
	passing := p.contribution()
	for k := 1; k < g.size; k++ {
		g.send(g.wrap(g.rank+1), passing)
		passing = recv.Block(g.wrap(g.rank - k))
		g.receive(g.wrap(g.rank-1), passing)
		if k < g.size-1 {
			g.wait()
		}
	}
	p.copy(recv.Block(p.team.Rank), p.contribution())
}
