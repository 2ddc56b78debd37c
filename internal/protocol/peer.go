package protocol

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

// A Peer is the state that is kept for a process once it has been used. Its methods
// expect the engine locked.
type Peer struct {
	core.Peer
	Proc   group.Proc
	engine *Engine
	link   transport.Link
	pooled transport.PooledLink // link, if it is one
	limits transport.Limits

	outbox
	finishing
	inflows   progress.Queue[*inflow] // the eager messages whose fragments are yet to arrive, in order
	text      []byte
	neighbour bool
	throttled bool // it was told that this rank is over its budget
}

func (e *Engine) peer(proc group.Proc) *Peer {
	if int(proc) < len(e.peers) && e.peers[proc] != nil {
		return e.peers[proc]
	}
	return e.newPeer(proc)
}

func (e *Engine) newPeer(proc group.Proc) *Peer {
	for int(proc) >= len(e.peers) {
		e.peers, e.core.Peers = append(e.peers, nil), append(e.core.Peers, nil)
	}
	p := &Peer{Proc: proc, engine: e, link: e.linkTo(proc)}
	e.peers[proc], e.core.Peers[proc] = p, &p.Peer
	if p.link == nil {
		p.EagerLimit, p.Lost = -1, errclass.Other.Errorf("no transport reaches process %d", proc)
		return p
	}
	if shared, ok := p.link.(interface{ Queue() *queue.End }); ok {
		p.Queue = shared.Queue()
		p.Queue.HasPeer = true
	}
	p.pooled, _ = p.link.(transport.PooledLink)
	p.limits = p.link.Limits()
	p.EagerLimit, p.Credits = p.limits.Frame, e.core.Budget.Credits
	p.limits.Eager = min(p.limits.Eager, p.Credits)
	p.neighbour = p.limits.Direct && e.config.Host.Shares(proc)
	return p
}

func (e *Engine) linkTo(proc group.Proc) transport.Link {
	if proc == e.Self() && e.locked.Stopped() == nil {
		// Made on first use, so that other programs do not pay for polling it.
		loop := inproc.Loopback(proc)
		e.addTransport(loop)
		return loop.Link(proc)
	}
	for _, t := range e.transports {
		if link := t.Link(proc); link != nil {
			return link
		}
	}
	return nil
}

// frame returns the longest frame that is worth waiting for.
func (p *Peer) frame() int {
	if p.pooled != nil {
		if frame, starved := p.pooled.Starved(); starved {
			return frame
		}
	}
	return p.limits.Frame
}

func (p *Peer) stopped() bool { return p.neighbour && p.engine.Host().Stopped(p.Proc).Load() }

// Flushed reports whether all that was sent to the peer has left this process.
func (p *Peer) Flushed() bool { return p.Lost != nil || !p.Backlog && p.link.Flush() }

// Counts is [transport.Link.Counts].
func (p *Peer) Counts() (sent, delivered uint32) { return p.link.Counts() }

// Lose records that the process is out of reach, and fails the operations that need it.
// It need not have failed: one of another job may have finished.
func (p *Peer) Lose(cause error) {
	if p.Lost != nil {
		return
	}
	e := p.engine
	p.Lost, p.EagerLimit, e.anyLost = errclass.ProcFailed.Errorf("process %d failed: %w", p.Proc, cause), -1, true
	if p.Queue != nil {
		e.core.Disabled = true // It would read the queue, and wait for the process in collectives.
	}
	for p.outbox = (outbox{}); !p.inflows.Empty(); {
		if in := p.inflows.Pop(); in.receive == nil {
			e.endInflow(in)
		}
	}
	for op := range e.locked.Operations() {
		if t := e.transferOf(op); t != nil && t.Awaits != 0 && t.Peer == p {
			t.Fail(p.Lost)
		}
	}
	e.Locked(e.locked).Recheck()
}

// Lost returns the error of a process that is out of reach, and otherwise nil.
func (e *Engine) Lost(l progress.Locked, proc group.Proc) error {
	if !e.anyLost {
		return nil
	}
	return cmp.Or(l.Stopped(), e.peer(proc).Lost)
}

// Closed returns the reason why nothing can be sent or received in c, or nil.
func (c *Context) Closed(l progress.Locked) error {
	err := l.Stopped()
	for _, o := range c.engine.active {
		err = cmp.Or(err, o.Closed(c))
	}
	return err
}

// Recheck ends the receives and probes that no message can match any more.
func (l Locked) Recheck() {
	for op := range l.Operations() {
		if op.Entry != 0 {
			l.e.transferOf(op).checkUnmatched()
		}
	}
	l.NoteChange()
}

// checkUnmatched fails a receive or probe that has found no message, if none can come.
func (t *Transfer) checkUnmatched() {
	c, e := t.Context, t.engine()
	if !e.anyLost && len(e.active) == 0 {
		return
	}
	err := c.Closed(e.locked)
	if err == nil && t.Status.Source >= 0 {
		err = c.peer(t.Status.Source).Lost
	}
	if err != nil {
		t.Fail(err)
		return
	}
	for _, o := range e.active {
		o.Unmatched(t)
	}
}
