package ulfm

import (
	"errors"
	"slices"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

var errReported = errors.New("another rank has heard of its death")

// MarkFailed records that a process has died, after taking in what has arrived from it.
// Unlike one that is merely lost, every living process is going to hear of it.
func MarkFailed(e *protocol.Engine, proc group.Proc, cause error) {
	e.Do(func(l progress.Locked) {
		l.AsBackground(func() bool { l.Drain(); return true })
		protocol.ObserverOf[*tracker](e).markFailed(proc, cause)
		// It may have died between publishing a frame or a post and ringing this rank's doorbell.
		e.Wake()
	})
}

func (d *tracker) markFailed(proc group.Proc, cause error) {
	if proc == d.engine.Engine().Self() || d.engine.Stopped() != nil || slices.Contains(d.dead, d.engine.Peer(proc)) {
		return
	}
	p := d.engine.Peer(proc)
	p.Lose(cause)
	d.dead = append(d.dead, p)
	for _, s := range d.live() {
		if s.markFailed(p); s.propagator == p {
			s.propagate()
		}
	}
	d.sweep()
}

func (s *state) markFailed(p *protocol.Peer) {
	if s.members == nil || !s.members.Peers().Has(p.Proc) {
		return
	}
	if s.failed = append(s.failed, p.Proc); s.cause == nil {
		s.cause = errclass.ProcFailed.Errorf("%w", p.Lost)
		s.close()
	}
}

// Dead returns the members of c's communicator that are known to have died. The engine
// must be locked for as long as the result is used.
func Dead(c *protocol.Context) []group.Proc { return stateOf(c).failed }

// Failed returns the members of c's communicator that this rank knows to be dead,
// in the order in which it heard of them, and how many of them are acknowledged.
func Failed(c *protocol.Context) (failed []group.Proc, acknowledged int) {
	with(c, func(s *state) { failed, acknowledged = slices.Clone(s.failed), s.acknowledged })
	return failed, acknowledged
}

// Acknowledge acknowledges up to the first n of [Failed], and returns how many are
// acknowledged in all.
func Acknowledge(c *protocol.Context, n int) (acknowledged int) {
	with(c, func(s *state) {
		s.acknowledged = max(s.acknowledged, min(n, len(s.failed)))
		acknowledged = s.acknowledged
		for op := range s.tracker.engine.Operations() {
			if stateOf(protocol.ContextOf(op.Context())) == s && op.Resume() {
				s.tracker.Unmatched(s.tracker.engine.Transfer(op))
			}
		}
	})
	return acknowledged
}

// Unmatched interrupts a wildcard of the program's that a dead process might have
// matched, until that death is acknowledged.
func (d *tracker) Unmatched(t *protocol.Transfer) {
	c := t.Context
	if t.Status.Source != protocol.AnySource || !c.User() {
		return
	}
	s := stateOf(c)
	i := slices.IndexFunc(s.failed[s.acknowledged:], c.Peers().Has)
	if i < 0 {
		return
	}
	err := errclass.ProcFailed.Errorf("a possible sender is dead, and that is not acknowledged: %v", d.engine.Peer(s.failed[s.acknowledged+i]).Lost)
	if t.Kind == core.Receiving {
		t.Suspend(err)
	} else {
		t.Fail(err)
	}
}
