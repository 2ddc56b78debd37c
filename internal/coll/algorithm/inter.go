package algorithm

import "github.com/covey-mpi/covey/internal/coll/plan"

// Between two groups, data is gathered at each group's rank 0, exchanged, and broadcast or scattered.

// swapWithRemote is done by rank 0 of each group.
func (p *Planner) swapWithRemote(in, out plan.Area) {
	if g := p.peers(); g.rank == 0 {
		g.send(0, out)
		g.receive(0, in)
		g.wait()
	}
}

func interBarrier(p *Planner) {
	p.all().ascend(nothing)
	p.swapWithRemote(plan.Area{}, plan.Area{})
	p.all().descend(nothing)
}

func interBcast(p *Planner) {
	data := p.call.Recv.One()
	switch root := p.call.Root; root {
	case plan.NoRoot:
	case plan.Root:
		p.peers().send(0, data)
	default:
		staged := p.staging(data)
		if p.team.Rank == 0 {
			p.peers().receive(root, staged)
			p.wait()
		}
		p.all().bcast(staged)
		p.copy(data, staged)
	}
}

// interAllgather sends each block straight to the remote rank 0, since only the
// remote group knows all their sizes.
func interAllgather(p *Planner) {
	g := p.peers()
	room := p.gatherBuffer(nil)
	g.send(0, p.call.Send.One())
	if g.rank == 0 {
		for rank := range g.size {
			g.receive(rank, room.of(rank))
		}
		g.wait()
	}
	p.all().bcast(room.whole)
	p.deliverBlocks(room, nil)
}

// reduceLocally returns the reduction over the local group, which only rank 0 has.
func (p *Planner) reduceLocally() (sum plan.Area) {
	if p.team.Rank == 0 {
		sum = p.temp(p.in.Size)
	}
	p.all().reduceTo(0, sum, p.in)
	return sum
}

func interReduce(p *Planner) {
	switch root := p.call.Root; root {
	case plan.NoRoot:
	case plan.Root:
		p.peers().receive(0, p.call.Recv.One())
	default:
		if sum := p.reduceLocally(); p.team.Rank == 0 {
			p.peers().send(root, sum)
		}
	}
}

func interAllreduce(p *Planner) {
	p.swapWithRemote(p.out, p.reduceLocally())
	p.all().bcast(p.out)
}

func interReduceScatter(p *Planner) {
	g, theirs := p.all(), p.temp(p.in.Size)
	p.swapWithRemote(theirs, p.reduceLocally())
	shares := p.shares().over(theirs)
	g.descend(shares.span)
	p.copy(p.out, shares.of(g.rank))
}
