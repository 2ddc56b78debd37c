package algorithm

import "github.com/covey-mpi/covey/internal/coll/plan"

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

// gatherBuffer returns contiguous room for the n blocks of Recv, in the given order
// or else their own, and a function that emits their delivery from there.
func (p *Planner) gatherBuffer(n int, order []int) (room partition, deliver func()) {
	recv := &p.call.Recv
	if recv.Dense() && order == nil {
		return evenly(recv.Leading(n), n, max(recv.First.Size, 1)), func() {}
	}
	blockAt := func(i int) plan.Area {
		if order != nil {
			i = order[i]
		}
		return recv.Block(i)
	}
	cuts := p.cutsOf(n, func(i int) int { return blockAt(i).Size })
	room = partition{whole: p.temp(cuts[n]), cuts: cuts}
	return room, func() {
		for i := range n {
			p.copy(blockAt(i), room.of(i))
		}
	}
}

func allgatherBruck(p *Planner) {
	g := p.all()
	room, deliver := p.gatherBuffer(g.size, nil)
	if !p.call.InPlace || !p.call.Recv.Dense() {
		p.copy(room.of(g.rank), p.contribution())
	}
	g.bruckAllgather(room.span, false)
	deliver()
}

// allgatherRing passes each block round the ranks in the order of their hosts,
// so that it enters each host once.
func allgatherRing(p *Planner) {
	g, recv := p.all(), &p.call.Recv
	if g.list = p.team.Placement().order; g.list != nil {
		for g.rank = 0; g.list[g.rank] != p.team.Rank; g.rank++ {
		}
	}
	passing := p.contribution()
	for k := 1; k < g.size; k++ {
		g.send(g.wrap(g.rank+1), passing)
		passing = recv.Block(g.member(g.wrap(g.rank - k)))
		g.receive(g.wrap(g.rank-1), passing)
		if k < g.size-1 {
			g.wait()
		}
	}
	p.copy(recv.Block(p.team.Rank), p.contribution())
}

func allgatherHierarchical(p *Planner) {
	where := p.team.Placement()
	host, leaders := p.byHost(0)
	room, deliver := p.gatherBuffer(p.team.Size, where.order)
	first := where.starts[leaders.rank]
	ofHost := func(lo, hi int) plan.Area { return room.span(first+lo, first+hi) }
	p.copy(ofHost(host.rank, host.rank+1), p.contribution())
	if host.ascend(ofHost); host.rank == 0 {
		leaders.bruckAllgather(func(lo, hi int) plan.Area { return room.span(where.starts[lo], where.starts[hi]) }, false)
	}
	host.bcast(room.whole)
	deliver()
}

// alltoallBruck routes each block by the binary digits of its distance
// (Bruck's algorithm): few messages, for more bytes.
func alltoallBruck(p *Planner) {
	c, g, n := p.call, p.all(), p.bytes
	slot := func(a plan.Area, i int) plan.Area { return a.Part(i*n, (i+1)*n) }
	byDistance, out, in := p.temp(g.size*n), p.temp(g.size/2*n), p.temp(g.size/2*n)
	for i := range g.size {
		p.copy(slot(byDistance, i), c.Input().Block(g.wrap(g.rank+i)))
	}
	for d := 1; d < g.size; d *= 2 {
		// eachRun visits the runs of distances that have the digit d.
		eachRun := func(packed plan.Area, visit func(run, inMessage plan.Area)) plan.Area {
			at := 0
			for lo := d; lo < g.size; lo += 2 * d {
				run := byDistance.Part(lo*n, min(lo+d, g.size)*n)
				visit(run, packed.Part(at, at+run.Size))
				at += run.Size
			}
			return packed.Part(0, at)
		}
		message := eachRun(out, func(run, inMessage plan.Area) { p.copy(inMessage, run) })
		g.send(g.wrap(g.rank+d), message)
		g.receive(g.wrap(g.rank-d), in.Part(0, message.Size))
		g.wait()
		eachRun(in, p.copy)
	}
	for i := range g.size {
		p.copy(c.Recv.Block(g.wrap(g.rank-i)), slot(byDistance, i))
	}
}
