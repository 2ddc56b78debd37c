package algorithm

import (
	"math"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
)

// An all-to-all of short blocks is aggregated. The ranks of each host form groups, and one
// agent in each of two groups exchanges all blocks between them in a message. Groups of about
// the square root of the team's size give each rank one other group to serve, so the team
// needs about as many connections as it has ranks.

// maxAggregate bounds the bytes that an agent sends in one round.
const maxAggregate = 4 << 20

// A group is some ranks of one host. The first few of them are agents, as many as in any
// other group of that host.
type group struct {
	ranks             []int
	agents, hostIndex int
}

// groupLimit returns the most ranks of a group.
func (p *Planner) groupLimit() int {
	root := func(n int) int { return int(math.Sqrt(float64(n))) }
	return max(min(root(p.team.Size)+1, root(maxAggregate/max(p.bytes, 1))), 1)
}

// formGroups divides each host evenly. It returns the groups, which of them has this rank,
// and the size of the largest.
func (p *Planner) formGroups() (groups []group, own, largest int) {
	groups, limit := p.groups[:0], p.groupLimit()
	where := p.team.Placement().sorted()
	for i, h := range where.hosts {
		n := len(h.ranks)
		count := (n + limit - 1) / limit
		for j := range count {
			lo, hi := j*n/count, (j+1)*n/count
			if s := where.seats[p.team.Rank]; int(s.host) == i && lo <= int(s.index) && int(s.index) < hi {
				own = len(groups)
			}
			groups, largest = append(groups, group{h.ranks[lo:hi], n / count, i}), max(largest, hi-lo)
		}
	}
	p.groups = groups
	return groups, own, largest
}

func alltoallAggregated(p *Planner) {
	p.alltoallOnHost()
	p.host().pairwise()
	p.copyOwnBlock()
	p.wait()
	p.aggregate()
}

// aggregate moves the blocks between hosts. It pairs the groups as alltoallPairwise pairs ranks.
// In step k, agent k of each group, counted round and round, meets its like.
func (p *Planner) aggregate() {
	const maxStepsPerAgent = 8
	groups, own, largest := p.formGroups()
	a := aggregation{Planner: p, groups: groups, own: own, group: groups[own]}
	perAgent := min(max(maxAggregate/max(largest*largest*p.bytes, 1), 1), maxStepsPerAgent, (len(groups)+a.agents-1)/a.agents)
	a.shape = shape{largest * p.bytes, perAgent * (a.agents + 1)}
	for top := p.top; a.first < len(groups); a.first += a.steps {
		a.steps = min(perAgent*a.agents, len(groups)-a.first)
		a.collect()
		a.exchange()
		a.distribute()
		p.top = top
	}
}

// An aggregation is a round of an aggregated all-to-all: some steps from the first on.
type aggregation struct {
	*Planner
	groups []group
	own    int
	group
	shape
	first, steps int
}

// eachStep visits the steps of the round in which the group meets one of another host.
// i numbers them within the round.
func (a *aggregation) eachStep(visit func(i, agent int, peers group)) {
	for i := range a.steps {
		if peers := a.groups[(a.first+i+len(a.groups)-a.own)%len(a.groups)]; peers.hostIndex != a.hostIndex {
			visit(i, a.ranks[i%a.agents], peers)
		}
	}
}

// outgoing returns this rank's blocks for some ranks as one area.
func (a *aggregation) outgoing(ranks []int) plan.Area {
	if a.call.Kind == plan.Alltoallv {
		return a.packParts(ranks)
	}
	return a.packedRun(a.call.Input(), ranks)
}

// incoming returns one area for the blocks from some ranks.
func (a *aggregation) incoming(ranks []int) plan.Area {
	if a.call.Kind == plan.Alltoallv {
		return a.temp(len(ranks) * a.bytes)
	}
	run, _ := a.run(&a.call.Recv, ranks)
	return run
}

// deliver puts the blocks of such an area where they belong.
func (a *aggregation) deliver(ranks []int, blocks plan.Area) {
	if a.call.Kind == plan.Alltoallv {
		a.unpackParts(ranks, blocks)
	} else {
		a.unpackRun(&a.call.Recv, ranks, blocks)
	}
}

// collect gives each agent a matrix of blocks, with a row from each rank of its group.
func (a *aggregation) collect() {
	s := a.hostStage(a.shape)
	a.areas = slices.Grow(a.areas[:0], 2*a.steps)[:2*a.steps]
	a.eachStep(func(i, agent int, peers group) {
		blocks := a.outgoing(peers.ranks)
		if agent != a.team.Rank {
			s.give(agent, i, blocks)
			return
		}
		a.areas[i] = a.temp(len(a.ranks) * blocks.Size)
		for j, rank := range a.ranks {
			if dst := row(a.areas[i], j, blocks.Size); rank == agent {
				a.copy(dst, blocks)
			} else {
				s.take(rank, i, dst)
			}
		}
	})
	s.end()
}

// exchange replaces an agent's matrix by that of the other agent, with a row for each rank of its group.
func (a *aggregation) exchange() {
	a.eachStep(func(i, agent int, peers group) {
		if agent != a.team.Rank {
			return
		}
		peer, theirs := peers.ranks[(a.first+i)%peers.agents], a.temp(a.areas[i].Size)
		a.all().send(peer, a.areas[i])
		a.all().receive(peer, theirs)
		a.deferred = append(a.deferred, plan.Step{
			Action: plan.Transpose, Dst: a.areas[i], Left: theirs, Rows: int32(len(peers.ranks)), Columns: int32(len(a.ranks)),
		})
	})
	a.wait()
}

// distribute gives each rank its row of each matrix.
func (a *aggregation) distribute() {
	s, runs := a.hostStage(a.shape), a.areas[a.steps:]
	a.eachStep(func(i, agent int, peers group) {
		runs[i] = a.incoming(peers.ranks)
		for j, rank := range a.ranks {
			switch part, blocks := i/a.agents*len(a.ranks)+j, row(a.areas[i], j, runs[i].Size); {
			case agent == a.team.Rank && rank == agent:
				a.copy(runs[i], blocks)
			case agent == a.team.Rank:
				s.give(rank, part, blocks)
			case rank == a.team.Rank:
				s.take(agent, part, runs[i])
			}
		}
	})
	s.end()
	a.eachStep(func(i, _ int, peers group) { a.deliver(peers.ranks, runs[i]) })
}

// alltoallBruck routes each block by the binary digits of its distance
// (Bruck's algorithm): few messages, for more bytes.
func alltoallBruck(p *Planner) {
	c, g, n := p.call, p.all(), p.bytes
	byDistance, out, in := p.temp(g.size*n), p.temp(g.size/2*n), p.temp(g.size/2*n)
	for i := range g.size {
		p.copy(row(byDistance, i, n), c.Input().Block(g.wrap(g.rank+i)))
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
		p.copy(c.Recv.Block(g.wrap(g.rank-i)), row(byDistance, i, n))
	}
}
