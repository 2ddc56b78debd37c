package algorithm

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/protocol"
)

// This file has the algorithms that send each block straight to where it belongs.

const (
	// window bounds the messages that a rank has in flight in an alltoall.
	window = 64
	// swapRoom bounds the copies that an alltoall in place makes, beyond one block.
	swapRoom = 1 << 20
	// sparseFrom is the size of team from which Alltoallv leaves out empty messages.
	// They cost a connection each, and serve only to find a wrong count of zero.
	sparseFrom = 64
)

func (p *Planner) isRoot() bool {
	return p.call.Root == plan.Root || p.call.Root == p.team.Rank && !p.team.Inter
}

// isSelf reports whether a rank of g is this very process.
func (g subgroup) isSelf(rank int) bool { return rank == g.rank && !g.remote }

func (g subgroup) sendBlock(to int, data plan.Area) {
	if data.Size >= g.shortestMessage {
		g.send(to, data)
	}
}

func (g subgroup) receiveBlock(from int, data plan.Area) {
	if data.Size >= g.shortestMessage {
		g.receive(from, data)
	}
}

func gatherLinear(p *Planner) {
	c, g := p.call, p.peers()
	if !p.isRoot() {
		if c.Root != plan.NoRoot {
			g.sendBlock(c.Root, p.contribution())
		}
		return
	}
	for rank := range g.size {
		if !g.isSelf(rank) {
			g.receiveBlock(rank, c.Recv.Block(rank))
		}
	}
	if !g.remote {
		p.copy(c.Recv.Block(g.rank), p.contribution())
	}
}

func scatterLinear(p *Planner) {
	c, g := p.call, p.peers()
	if !p.isRoot() {
		if c.Root != plan.NoRoot {
			g.receiveBlock(c.Root, p.portion())
		}
		return
	}
	for rank := range g.size {
		if !g.isSelf(rank) {
			g.sendBlock(rank, c.Send.Block(rank))
		}
	}
	if !g.remote {
		p.copy(p.portion(), c.Send.Block(g.rank))
	}
}

// alltoallPairwise has the ranks swap blocks in pairs. In round k a rank meets the
// one whose number adds up with its own to k, so that all are busy and each can
// overwrite the block that it sends.
func alltoallPairwise(p *Planner) {
	c, g := p.call, p.peers()
	rounds := max(g.size, p.team.Size)
	if c.Kind == plan.Alltoallv && rounds >= sparseFrom && !p.team.Checking {
		p.shortestMessage = max(p.shortestMessage, 1)
	}
	top := p.top
	for k := range rounds {
		peer := (k + rounds - g.rank) % rounds
		if peer >= g.size || g.isSelf(peer) {
			continue
		}
		out, in := c.Input().Block(peer), c.Recv.Block(peer)
		if c.InPlace && in.Size >= p.shortestMessage {
			out = p.temp(in.Size)
			p.copy(out, in)
		}
		g.sendBlock(peer, out)
		g.receiveBlock(peer, in)
		if p.inFlight >= window || p.top-top >= swapRoom {
			p.wait()
			p.top = top
		}
	}
	if !g.remote {
		p.copy(c.Recv.Block(g.rank), c.Input().Block(g.rank))
	}
}

// neighborBlock returns what this rank sends along an edge.
func (p *Planner) neighborBlock(edge int) plan.Area {
	if c := p.call; c.Kind == plan.NeighborAlltoall || c.Kind == plan.NeighborAlltoallv {
		return c.Send.Block(edge)
	}
	return p.call.Send.One()
}

func neighborhoodLinear(p *Planner) {
	g, edges := p.all(), p.call.Neighbors
	// In a dimension of one rank that wraps around, a rank is its own neighbour.
	loops := func(rank int) bool { return rank == g.rank && edges.Cartesian }
	for i, rank := range edges.Destinations {
		if rank != protocol.ProcNull && !loops(rank) {
			g.sendBlock(rank, p.neighborBlock(i))
		}
	}
	for i := range edges.Sources {
		// Messages from one rank match in order, and it sends downwards first.
		if edges.Cartesian {
			i ^= 1
		}
		if rank := edges.Sources[i]; loops(rank) {
			p.copy(p.recvBlock(i), p.neighborBlock(i^1))
		} else if rank != protocol.ProcNull {
			g.receiveBlock(rank, p.recvBlock(i))
		}
	}
}
