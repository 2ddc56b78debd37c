package coll

// allgatherDoubling gives every rank all pieces, in one step for each doubling of
// the size (Bruck's algorithm). If firstHasAll, rank 0 receives nothing.
func (g party) allgatherDoubling(span func(lo, hi int) area, firstHasAll bool) {
	// The n pieces from lo on are one message, or two if they wrap around.
	transfer := func(move func(int, area), peer, lo, n int) {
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

// gathering returns contiguous room for the n blocks of Recv, in the given order
// or else their own, and a function that emits their delivery from there.
func (p *planner) gathering(n int, order []int) (room partition, deliver func()) {
	recv := &p.call.Recv
	if dense(recv) && order == nil {
		return evenly(run(recv, n), n, max(recv.First.Size, 1)), func() {}
	}
	blockAt := func(i int) area {
		if order != nil {
			i = order[i]
		}
		return block(recv, i)
	}
	cuts := p.cutsOf(n, func(i int) int { return blockAt(i).size })
	room = partition{whole: p.temp(cuts[n]), cuts: cuts}
	return room, func() {
		for i := range n {
			p.copy(blockAt(i), room.of(i))
		}
	}
}

func allgatherByDoubling(p *planner) {
	g := p.all()
	room, deliver := p.gathering(g.size, nil)
	if !p.call.InPlace || !dense(&p.call.Recv) {
		p.copy(room.of(g.rank), p.contribution())
	}
	g.allgatherDoubling(room.span, false)
	deliver()
}

// allgatherByRing passes each block round the ranks in the order of their hosts,
// so that it enters each host once.
func allgatherByRing(p *planner) {
	g, recv := p.all(), &p.call.Recv
	if g.list = p.team.placement().order; g.list != nil {
		for g.rank = 0; g.list[g.rank] != p.team.rank; g.rank++ {
		}
	}
	passing := p.contribution()
	for k := 1; k < g.size; k++ {
		g.send(g.wrap(g.rank+1), passing)
		passing = block(recv, g.member(g.wrap(g.rank-k)))
		g.receive(g.wrap(g.rank-1), passing)
		if k < g.size-1 {
			g.wait()
		}
	}
	p.copy(block(recv, p.team.rank), p.contribution())
}

func allgatherByHost(p *planner) {
	where := p.team.placement()
	host, leaders := p.byHost(0)
	room, deliver := p.gathering(p.team.size, where.order)
	first := where.starts[leaders.rank]
	ofHost := func(lo, hi int) area { return room.span(first+lo, first+hi) }
	p.copy(ofHost(host.rank, host.rank+1), p.contribution())
	if host.ascend(ofHost); host.rank == 0 {
		leaders.allgatherDoubling(func(lo, hi int) area { return room.span(where.starts[lo], where.starts[hi]) }, false)
	}
	host.bcast(room.whole)
	deliver()
}

// alltoallByDoubling routes each block by the binary digits of its distance
// (Bruck's algorithm): few messages, for more bytes.
func alltoallByDoubling(p *planner) {
	c, g, n := p.call, p.all(), p.bytes
	slot := func(a area, i int) area { return a.part(i*n, (i+1)*n) }
	byDistance, out, in := p.temp(g.size*n), p.temp(g.size/2*n), p.temp(g.size/2*n)
	for i := range g.size {
		p.copy(slot(byDistance, i), block(c.input(), g.wrap(g.rank+i)))
	}
	for d := 1; d < g.size; d *= 2 {
		// eachRun visits the runs of distances that have the digit d.
		eachRun := func(packed area, visit func(run, inMessage area)) area {
			at := 0
			for lo := d; lo < g.size; lo += 2 * d {
				run := byDistance.part(lo*n, min(lo+d, g.size)*n)
				visit(run, packed.part(at, at+run.size))
				at += run.size
			}
			return packed.part(0, at)
		}
		message := eachRun(out, func(run, inMessage area) { p.copy(inMessage, run) })
		g.send(g.wrap(g.rank+d), message)
		g.receive(g.wrap(g.rank-d), in.part(0, message.size))
		g.wait()
		eachRun(in, p.copy)
	}
	for i := range g.size {
		p.copy(block(&c.Recv, g.wrap(g.rank-i)), slot(byDistance, i))
	}
}
