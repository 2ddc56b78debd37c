package algorithm

import (
	"math/bits"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// This file has the patterns that move data along a binomial tree from or to a
// subgroup's rank 0. A rank's subtree is itself and those that follow it.

// reach returns the power of two that bounds the size of this rank's subtree.
func (g subgroup) reach() int {
	if g.rank == 0 {
		return 1 << bits.Len(uint(g.size-1))
	}
	return g.rank & -g.rank
}

// subtreeSize returns how many ranks this one's subtree has.
func (g subgroup) subtreeSize() int { return min(g.reach(), g.size-g.rank) }

// descend passes data down the tree. Each edge carries the area for the subtree
// of ranks from lo up to hi.
func (g subgroup) descend(data func(lo, hi int) plan.Area) {
	if g.rank != 0 {
		g.receive(g.rank-g.reach(), data(g.rank, g.rank+g.subtreeSize()))
		g.wait()
	}
	for d := g.reach() / 2; d > 0; d /= 2 {
		if child := g.rank + d; child < g.size {
			g.send(child, data(child, min(child+d, g.size)))
		}
	}
	g.wait()
}

// ascend is descend in reverse.
func (g subgroup) ascend(data func(lo, hi int) plan.Area) {
	for d := 1; d < g.subtreeSize(); d *= 2 {
		g.receive(g.rank+d, data(g.rank+d, min(g.rank+2*d, g.size)))
	}
	g.wait()
	if g.rank != 0 {
		g.send(g.rank-g.reach(), data(g.rank, g.rank+g.subtreeSize()))
		g.wait()
	}
}

func nothing(int, int) plan.Area { return plan.Area{} }

// binomialBcast sends rank 0's data whole to all.
func (g subgroup) binomialBcast(data plan.Area) { g.descend(func(int, int) plan.Area { return data }) }

// scatterAllgather broadcasts contiguous data by scattering it and gathering the pieces
// everywhere, so that no rank sends more than twice its size.
func (g subgroup) scatterAllgather(data plan.Area) {
	pieces := evenly(data, g.size, segment.LineSize)
	g.descend(pieces.span)
	g.bruckAllgather(pieces.span, true)
}

// dissemination is a barrier of one step for each doubling of the size.
func (g subgroup) dissemination() {
	for d := 1; d < g.size; d *= 2 {
		g.send(g.wrap(g.rank+d), plan.Area{})
		g.receive(g.wrap(g.rank-d), plan.Area{})
		g.wait()
	}
}

func barrierDissemination(p *Planner) { p.all().dissemination() }

func bcastBinomial(p *Planner) { p.all().from(p.call.Root).binomialBcast(p.call.Recv.One()) }

func bcastScatterAllgather(p *Planner) {
	p.bcastPacked(func(data plan.Area) { p.all().from(p.call.Root).scatterAllgather(data) })
}

// bcast broadcasts contiguous data as part of a larger algorithm.
func (g subgroup) bcast(data plan.Area) {
	if worthScattering(data.Size, g.size) {
		g.scatterAllgather(data)
	} else {
		g.binomialBcast(data)
	}
}

// bcastPacked has emit broadcast a contiguous form of the call's data.
func (p *Planner) bcastPacked(emit func(data plan.Area)) {
	data := p.call.Recv.One()
	if p.team.Rank == p.call.Root {
		emit(p.packed(data))
		return
	}
	staged := p.staging(data)
	emit(staged)
	p.copy(data, staged)
}

// subtreeBlocks returns room for one block from each rank of this one's subtree.
func (g subgroup) subtreeBlocks() func(lo, hi int) plan.Area {
	room := g.temp(g.subtreeSize() * g.bytes)
	return func(lo, hi int) plan.Area { return room.Part((lo-g.rank)*g.bytes, (hi-g.rank)*g.bytes) }
}

func gatherBinomial(p *Planner) {
	g := p.all().from(p.call.Root)
	blocks := g.subtreeBlocks()
	p.copy(blocks(g.rank, g.rank+1), p.contribution())
	if g.ascend(blocks); g.rank == 0 {
		for i := range g.size {
			p.copy(p.call.Recv.Block(g.member(i)), blocks(i, i+1))
		}
	}
}

func scatterBinomial(p *Planner) {
	g := p.all().from(p.call.Root)
	blocks := g.subtreeBlocks()
	if g.rank == 0 {
		for i := range g.size {
			p.copy(blocks(i, i+1), p.call.Send.Block(g.member(i)))
		}
	}
	if g.descend(blocks); !p.call.InPlace {
		p.copy(p.portion(), blocks(g.rank, g.rank+1))
	}
}
