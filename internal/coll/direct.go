package coll

import "github.com/covey-mpi/covey/internal/engine"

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

func (p *planner) isRoot() bool {
	return p.call.Root == Root || p.call.Root == p.team.rank && p.team.remote == nil
}

// isSelf reports whether a rank of g is this very process.
func (g party) isSelf(rank int) bool { return rank == g.rank && !g.remote }

func (g party) sendBlock(to int, data area) {
	if data.size >= g.shortestMessage {
		g.send(to, data)
	}
}

func (g party) receiveBlock(from int, data area) {
	if data.size >= g.shortestMessage {
		g.receive(from, data)
	}
}

func gatherDirectly(p *planner) {
	c, g := p.call, p.peers()
	if !p.isRoot() {
		if c.Root != NoRoot {
			g.sendBlock(c.Root, p.contribution())
		}
		return
	}
	for rank := range g.size {
		if !g.isSelf(rank) {
			g.receiveBlock(rank, block(&c.Recv, rank))
		}
	}
	if !g.remote {
		p.copy(block(&c.Recv, g.rank), p.contribution())
	}
}

func scatterDirectly(p *planner) {
	c, g := p.call, p.peers()
	if !p.isRoot() {
		if c.Root != NoRoot {
			g.receiveBlock(c.Root, p.portion())
		}
		return
	}
	for rank := range g.size {
		if !g.isSelf(rank) {
			g.sendBlock(rank, block(&c.Send, rank))
		}
	}
	if !g.remote {
		p.copy(p.portion(), block(&c.Send, g.rank))
	}
}

// alltoallByPairs has the ranks swap blocks in pairs. In round k a rank meets the
// one whose number adds up with its own to k, so that all are busy and each can
// overwrite the block that it sends.
func alltoallByPairs(p *planner) {
	c, g := p.call, p.peers()
	rounds := max(g.size, p.team.size)
	if c.Kind == Alltoallv && rounds >= sparseFrom && !p.team.checking {
		p.shortestMessage = max(p.shortestMessage, 1)
	}
	top := p.top
	for k := range rounds {
		peer := (k + rounds - g.rank) % rounds
		if peer >= g.size || g.isSelf(peer) {
			continue
		}
		out, in := block(c.input(), peer), block(&c.Recv, peer)
		if c.InPlace && in.size >= p.shortestMessage {
			out = p.temp(in.size)
			p.copy(out, in)
		}
		g.sendBlock(peer, out)
		g.receiveBlock(peer, in)
		if p.flying >= window || p.top-top >= swapRoom {
			p.wait()
			p.top = top
		}
	}
	if !g.remote {
		p.copy(block(&c.Recv, g.rank), block(c.input(), g.rank))
	}
}

// neighborBlock returns what this rank sends along an edge.
func (p *planner) neighborBlock(edge int) area {
	if c := p.call; c.Kind == NeighborAlltoall || c.Kind == NeighborAlltoallv {
		return block(&c.Send, edge)
	}
	return one(&p.call.Send)
}

func exchangeWithNeighbors(p *planner) {
	g, edges := p.all(), p.call.Neighbors
	// In a dimension of one rank that wraps around, a rank is its own neighbour.
	loops := func(rank int) bool { return rank == g.rank && edges.Cartesian }
	for i, rank := range edges.Destinations {
		if rank != engine.ProcNull && !loops(rank) {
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
		} else if rank != engine.ProcNull {
			g.receiveBlock(rank, p.recvBlock(i))
		}
	}
}
