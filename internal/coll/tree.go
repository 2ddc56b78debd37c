package coll

import "math/bits"

// This file has the patterns that move data along a binomial tree from or to a
// party's rank 0. A rank's subtree is itself and those that follow it.

// reach returns the power of two that bounds the size of this rank's subtree.
func (g party) reach() int {
	if g.rank == 0 {
		return 1 << bits.Len(uint(g.size-1))
	}
	return g.rank & -g.rank
}

// subtreeSize returns how many ranks this one's subtree has.
func (g party) subtreeSize() int { return min(g.reach(), g.size-g.rank) }

// descend passes data down the tree. Each edge carries the area for the subtree
// of ranks from lo up to hi.
func (g party) descend(data func(lo, hi int) area) {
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
func (g party) ascend(data func(lo, hi int) area) {
	for d := 1; d < g.subtreeSize(); d *= 2 {
		g.receive(g.rank+d, data(g.rank+d, min(g.rank+2*d, g.size)))
	}
	g.wait()
	if g.rank != 0 {
		g.send(g.rank-g.reach(), data(g.rank, g.rank+g.subtreeSize()))
		g.wait()
	}
}

func nothing(int, int) area { return area{} }

// broadcast sends rank 0's data whole to all.
func (g party) broadcast(data area) { g.descend(func(int, int) area { return data }) }

// spread broadcasts contiguous data by scattering it and gathering the pieces
// everywhere, so that no rank sends more than twice its size.
func (g party) spread(data area) {
	pieces := evenly(data, g.size, lineSize)
	g.descend(pieces.span)
	g.allgatherDoubling(pieces.span, true)
}

// disseminate is a barrier of one step for each doubling of the size.
func (g party) disseminate() {
	for d := 1; d < g.size; d *= 2 {
		g.send(g.wrap(g.rank+d), area{})
		g.receive(g.wrap(g.rank-d), area{})
		g.wait()
	}
}

func barrierByDissemination(p *planner) { p.all().disseminate() }

func barrierByHost(p *planner) {
	host, leaders := p.byHost(0)
	if host.ascend(nothing); host.rank == 0 {
		leaders.disseminate()
	}
	host.descend(nothing)
}

func bcastByTree(p *planner) { p.all().from(p.call.Root).broadcast(one(&p.call.Recv)) }

func bcastBySpreading(p *planner) {
	p.bcastPacked(func(data area) { p.all().from(p.call.Root).spread(data) })
}

func bcastByHost(p *planner) {
	host, leaders := p.byHost(p.call.Root)
	p.bcastPacked(func(data area) {
		if host.rank == 0 {
			leaders.bcast(data)
		}
		host.bcast(data)
	})
}

// bcast broadcasts contiguous data as part of a larger algorithm.
func (g party) bcast(data area) {
	if worthSpreading(data.size, g.size) {
		g.spread(data)
	} else {
		g.broadcast(data)
	}
}

// bcastPacked has emit broadcast a contiguous form of the call's data.
func (p *planner) bcastPacked(emit func(data area)) {
	data := one(&p.call.Recv)
	if p.team.rank == p.call.Root {
		emit(p.packed(data))
		return
	}
	staged := p.staging(data)
	emit(staged)
	p.copy(data, staged)
}

// subtreeBlocks returns room for one block from each rank of this one's subtree.
func (g party) subtreeBlocks() func(lo, hi int) area {
	room := g.temp(g.subtreeSize() * g.bytes)
	return func(lo, hi int) area { return room.part((lo-g.rank)*g.bytes, (hi-g.rank)*g.bytes) }
}

func gatherByTree(p *planner) {
	g := p.all().from(p.call.Root)
	blocks := g.subtreeBlocks()
	p.copy(blocks(g.rank, g.rank+1), p.contribution())
	if g.ascend(blocks); g.rank == 0 {
		for i := range g.size {
			p.copy(block(&p.call.Recv, g.member(i)), blocks(i, i+1))
		}
	}
}

func scatterByTree(p *planner) {
	g := p.all().from(p.call.Root)
	blocks := g.subtreeBlocks()
	if g.rank == 0 {
		for i := range g.size {
			p.copy(blocks(i, i+1), block(&p.call.Send, g.member(i)))
		}
	}
	if g.descend(blocks); !p.call.InPlace {
		p.copy(p.portion(), blocks(g.rank, g.rank+1))
	}
}
