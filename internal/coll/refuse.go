package coll

import (
	"errors"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// A rank that refuses a collective has no plan, and so cannot tell who waits for it. It
// takes the collective's sequence number, and tells every rank through the engine's
// Decline. The collective then fails on those that have yet to end it.

// A refusal is the error of a collective that another rank has refused.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// IsRefusal reports whether a collective failed because another rank refused it.
func IsRefusal(err error) bool {
	_, is := errors.AsType[refusal](err)
	return is
}

// Synchronizing reports whether no rank can finish a collective with data before all have
// started it. If one rank refuses it, it then fails on all.
func (t *Team) Synchronizing(kind Kind) bool {
	return t.remote == nil && kind.Synchronizing()
}

// Refuse stands for the team's next collective, which fails with cause on the ranks
// that wait for this one. It does not wait.
func (t *Team) Refuse(cause error) {
	t.local.Engine().Do(func(l progress.Locked) {
		t.main.Refuse(l, cause)
		l.Drain() // A rank that only refuses must not let the answers pile up.
	})
}

// RefuseInit is [Team.Refuse] in place of [Team.Init] or [Team.Reserve].
func (t *Team) RefuseInit(cause error) {
	s := t.Reserve()
	t.local.Engine().Do(func(l progress.Locked) {
		s.Refuse(l, cause)
		s.Free()
		l.Drain()
	})
}

// Refuse is [Team.Refuse] for the next collective of the sequence. In a reserved one
// it stands for all later ones too.
func (s *Sequence) Refuse(l progress.Locked, cause error) {
	seq := s.take()
	if ulfm.Decline(l, s.team.local, s.declineKey(seq), cause); s.team.remote != nil {
		ulfm.Decline(l, s.team.remote, s.declineKey(seq), cause)
	}
	l.Forget(s.launch(l, seq, placeholder{s, seq}))
}

// A placeholder is the task that holds the place of a collective that this rank has refused.
type placeholder struct {
	sequence *Sequence
	seq      uint64
}

func (p placeholder) Advance(l progress.Locked) (moved, done bool, err error) {
	s := p.sequence
	if s.Head != p.seq {
		closed := s.team.local.Closed(l) != nil
		if closed {
			s.skip()
		}
		return closed, closed, nil
	}
	if p.seq == s.nextSetup {
		s.postponeSetup(p.seq)
	}
	s.pop()
	return true, true, nil
}

// declineKey names collective seq to package ulfm. Those of a reserved sequence share one name.
func (s *Sequence) declineKey(seq uint64) ulfm.Exchange {
	if s.tag != 0 {
		return ulfm.Exchange{Tag: s.tagOf(seq), Number: s.number}
	}
	return ulfm.Exchange{Tag: s.tagOf(seq), Number: seq}
}

// pending reports whether this rank may still send or receive in the collective that x names.
func (t *Team) pending(x ulfm.Exchange) bool {
	if x.Tag&reservedTag != 0 {
		return x.Number > t.reserved || t.unfreed[x.Number]
	}
	return x.Number >= t.main.Head || slices.Contains(t.main.detached, x.Number)
}

// checkRefusal fails o if a rank has refused it. That explains any other failure too.
func (o *operation) checkRefusal(l progress.Locked) {
	t, x := o.sequence.team, o.sequence.declineKey(o.seq)
	declined := ulfm.FindDeclined(l, t.local, x)
	if declined == nil && t.remote != nil {
		declined = ulfm.FindDeclined(l, t.remote, x)
	}
	if declined != nil {
		o.fail(declined.Cause, t.ranks.Rank, plan.RefusalHeader(errclass.Of(declined.Cause), t.ranks.Rank))
		o.err = refusal{declined.Cause}
	}
}

// awaitsRefusal reports whether o has heard of a refusal only from a third rank. The
// refusal itself is then on its way, and says who and why.
func (o *operation) awaitsRefusal(l progress.Locked) bool {
	return o.errorHeader.IsRefusal() && !IsRefusal(o.err) && o.sequence.team.local.Closed(l) == nil
}
