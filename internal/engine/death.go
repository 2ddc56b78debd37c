package engine

import (
	"errors"
	"slices"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
)

// A lost process is merely out of reach: one of another job may have finished. A
// dead one has failed, and every living process is going to hear of it.

var errHearsay = errors.New("another rank has heard of its death")

// Bury records that a process has died, after taking in what has arrived from it.
func (e *Engine) Bury(proc group.Proc, cause error) {
	e.lock()
	defer e.leave()
	e.inBackground(func() bool { e.heed(); return true })
	e.bury(proc, cause)
	// It may have died between disarming this rank's doorbell and ringing it.
	e.background.ring()
}

func (e *Engine) bury(proc group.Proc, cause error) {
	if proc == e.Self() || e.broken != nil || slices.Contains(e.recovery.dead, e.peer(proc)) {
		return
	}
	p := e.peer(proc)
	Locked{e}.Lose(proc, cause)
	e.recovery.dead, e.anyLost = append(e.recovery.dead, p), true
	for _, f := range e.liveFates() {
		if e.mourn(f, p); f.herald == p {
			e.herald(f)
		}
	}
	e.sweep()
}

func (e *Engine) mourn(f *fate, p *peer) {
	if f.members == nil || !f.members.peers.Has(p.proc) {
		return
	}
	if f.failed = append(f.failed, p.proc); f.cause == nil {
		f.cause = errclass.ProcFailed.Errorf("%w", p.lost)
		e.condemn(f)
	}
}

// Failed returns the members of c's communicator that this rank knows to be dead,
// in the order in which it heard of them, and how many of them are acknowledged.
func (c *Context) Failed() (failed []group.Proc, acknowledged int) {
	c.engine.Do(func(Locked) { failed, acknowledged = slices.Clone(c.fate.failed), c.fate.acknowledged })
	return failed, acknowledged
}

// Acknowledge acknowledges up to the first n of [Context.Failed], and returns how
// many are acknowledged in all.
func (c *Context) Acknowledge(n int) int {
	e, f := c.engine, c.fate
	e.lock()
	defer e.leave()
	f.acknowledged = max(f.acknowledged, min(n, len(f.failed)))
	for r := range e.requests.all() {
		if r.context != nil && r.context.fate == f && r.suspended() {
			r.resume()
			e.settleLost(r)
		}
	}
	return f.acknowledged
}

// unacknowledged returns the error of a dead process that a wildcard of the
// program's might be waiting for, or nil.
func (e *Engine) unacknowledged(c *Context) error {
	if !c.exposed {
		return nil
	}
	for _, proc := range c.fate.failed[c.fate.acknowledged:] {
		if c.peers.Has(proc) {
			return errclass.ProcFailed.Errorf("a possible sender is dead, and that is not acknowledged: %v", e.peer(proc).lost)
		}
	}
	return nil
}

// suspend lets waits for a wildcard receive return, although it stays posted.
func (e *Engine) suspend(r *request, cause error) {
	r.extend() // so that a message takes the path that resumes it
	r.early, r.err = true, errclass.ProcFailedPending.Errorf("%v", cause)
	e.occur(r, 0)
}

func (r *request) suspended() bool { return r.early && r.kind == Receiving && r.awaits != 0 }

func (r *request) resume() {
	if r.suspended() {
		r.early, r.err = false, nil
	}
}

// giveUp withdraws a receive that has been reported with err, if it is suspended.
// It is for callers that will not wait again.
func (e *Engine) giveUp(handle Request, err error) error {
	if r := handle.current(); r != nil && r.suspended() {
		err = errclass.ProcFailed.Errorf("%v", err)
		e.fail(r, err)
		e.release(r)
	}
	return err
}

// conclude is finish for a blocking call.
func (e *Engine) conclude(handle Request, status *Status) error {
	if err := e.finish(handle, status); err != nil {
		return e.giveUp(handle, err)
	}
	return nil
}

// survivable reports whether an error is one that the program has asked to outlive.
func (e *Engine) survivable(class errclass.Class) bool {
	return class == errclass.Revoked || e.config.Settings.Survive && (class == errclass.ProcFailed || class == errclass.ProcFailedPending)
}
