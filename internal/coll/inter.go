package coll

// Between two groups, data gathers at each group's rank 0, crosses, and spreads.

// swapWithRemote is done by rank 0 of each group.
func (p *planner) swapWithRemote(in, out area) {
	if g := p.peers(); g.rank == 0 {
		g.send(0, out)
		g.receive(0, in)
		g.wait()
	}
}

func interBarrier(p *planner) {
	p.all().ascend(nothing)
	p.swapWithRemote(area{}, area{})
	p.all().descend(nothing)
}

func interBcast(p *planner) {
	data := one(&p.call.Recv)
	switch root := p.call.Root; root {
	case NoRoot:
	case Root:
		p.peers().send(0, data)
	default:
		staged := p.staging(data)
		if p.team.rank == 0 {
			p.peers().receive(root, staged)
			p.wait()
		}
		p.all().bcast(staged)
		p.copy(data, staged)
	}
}

// interAllgather sends each block straight to the remote rank 0, since only the
// remote group knows all their sizes.
func interAllgather(p *planner) {
	g := p.peers()
	room, deliver := p.gathering(g.size, nil)
	g.send(0, one(&p.call.Send))
	if g.rank == 0 {
		for rank := range g.size {
			g.receive(rank, room.of(rank))
		}
		g.wait()
	}
	p.all().bcast(room.whole)
	deliver()
}

// reduceLocally returns the reduction over the local group, which only rank 0 has.
func (p *planner) reduceLocally() (sum area) {
	if p.team.rank == 0 {
		sum = p.temp(p.in.size)
	}
	p.all().reduceTo(0, sum, p.in)
	return sum
}

func interReduce(p *planner) {
	switch root := p.call.Root; root {
	case NoRoot:
	case Root:
		p.peers().receive(0, one(&p.call.Recv))
	default:
		if sum := p.reduceLocally(); p.team.rank == 0 {
			p.peers().send(root, sum)
		}
	}
}

func interAllreduce(p *planner) {
	p.swapWithRemote(p.out, p.reduceLocally())
	p.all().bcast(p.out)
}

func interReduceScatter(p *planner) {
	g, theirs := p.all(), p.temp(p.in.size)
	p.swapWithRemote(theirs, p.reduceLocally())
	shares := p.shares().over(theirs)
	g.descend(shares.span)
	p.copy(p.out, shares.of(g.rank))
}
