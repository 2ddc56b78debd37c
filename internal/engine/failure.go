package engine

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
)

var errClosed = errclass.Other.Errorf("the rank has finalised")

// Lose records that a process is out of reach, and fails the operations that need it.
func (l Locked) Lose(proc group.Proc, cause error) {
	e := l.engine
	p := e.peer(proc)
	if p.lost != nil {
		return
	}
	p.lost = errclass.ProcFailed.Errorf("process %d failed: %w", proc, cause)
	p.eager, e.anyLost = -1, true
	for !p.pushes.empty() {
		if held := p.pushes.pop().parcel; held != nil {
			held.heir = nil // It is failed below, and the parcel stays incomplete.
		}
	}
	p.outbox = outbox{isBusy: p.isBusy}
	for r := range e.requests.all() {
		if r.awaits != 0 && r.peer == p {
			e.fail(r, p.lost)
		}
	}
	e.sweep()
}

// cannotSend returns the reason why nothing can be sent to p in c, or nil.
func (e *Engine) cannotSend(c *Context, p *peer) error {
	if !e.anyLost {
		return p.lost
	}
	return cmp.Or(e.broken, c.fate.shut(c.id), p.lost)
}

// unreachable returns the reason why nothing can be sent to p, or nil.
func (e *Engine) unreachable(p *peer) error {
	if e.broken != nil {
		return e.broken
	}
	return p.lost
}

// settleLost fails a receive or probe that no message can match any more, and
// reports whether it did.
func (e *Engine) settleLost(r *request) bool {
	c := r.context
	err := cmp.Or(e.broken, c.fate.shut(c.id))
	switch source := r.status.Source; {
	case err != nil:
	case source >= 0:
		err = e.peer(c.peers.Proc(source)).lost
	default:
		if err = e.unacknowledged(c); err != nil && r.kind == Receiving {
			e.suspend(r, err)
			return false
		}
	}
	if err != nil {
		e.fail(r, err)
	}
	return err != nil
}

// Interrupt fails all operations, present and future, with err. It is for when
// the job is over but the process goes on, as in a test of in-process ranks.
func (e *Engine) Interrupt(err error) {
	e.lock()
	defer e.unlock()
	if e.broken != nil {
		return
	}
	e.broken, e.anyLost = err, true
	for _, p := range e.peers {
		if p != nil {
			p.eager, p.lost, p.outbox = -1, err, outbox{}
		}
	}
	e.busy = nil
	e.drainTransfers()
	e.failAll()
}

func (e *Engine) failAll() bool {
	e.tasks, e.resting = nil, 0
	failed := false
	for r := range e.requests.all() {
		if r.extras != nil {
			r.followers = nil // They fail too.
		}
		if r.awaits != 0 {
			e.fail(r, e.broken)
			failed = true
		}
	}
	e.callbacks = fifo[*request]{}
	return failed
}
