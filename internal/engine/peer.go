package engine

import (
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
)

// A peer is the state that is kept for a process once it has been used.
type peer struct {
	link   transport.Link
	peeker transport.Peeker // nil if the link is none
	limits transport.Limits
	// eager is the largest payload that leaves with its envelope; it is
	// negative while the peer is over its budget or lost.
	eager   int
	credits credits
	proc    group.Proc
	lost    error

	outbox
	pushes fifo[inflow] // pushed payloads that are yet to arrive, in order

	neighbour bool
	throttled bool // it was told that this rank is over its budget
}

func (e *Engine) peer(proc group.Proc) *peer {
	if int(proc) < len(e.peers) && e.peers[proc] != nil {
		return e.peers[proc]
	}
	return e.meet(proc)
}

func (e *Engine) meet(proc group.Proc) *peer {
	for int(proc) >= len(e.peers) {
		e.peers = append(e.peers, nil)
	}
	p := &peer{proc: proc, link: e.linkTo(proc), eager: -1}
	e.peers[proc] = p
	if p.link == nil {
		p.lost = errclass.Other.Errorf("no transport reaches process %d", proc)
		return p
	}
	p.peeker, _ = p.link.(transport.Peeker)
	p.limits = p.link.Limits()
	p.eager, p.credits.available = p.limits.Frame, e.budget.credits
	p.limits.Push = min(p.limits.Push, e.budget.credits)
	p.neighbour = p.limits.Direct && e.config.Host.Shares(proc)
	return p
}

func (e *Engine) linkTo(proc group.Proc) transport.Link {
	if proc == e.Self() && e.broken == nil {
		// Made on first use, so that other programs do not pay for polling it.
		loop := inproc.Loopback(proc)
		e.attach(loop)
		if e.background.armed {
			loop.Arm()
		}
		return loop.Link(proc)
	}
	for _, t := range e.transports {
		if link := t.Link(proc); link != nil {
			return link
		}
	}
	return nil
}
