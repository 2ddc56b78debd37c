package coll

import (
	"errors"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// A rank declines a collective when it cannot take part, for example because its arguments
// are wrong. It has no plan, and so cannot tell who waits for it. It takes the collective's
// sequence number, and tells every rank through [ulfm.Decline]. The collective then fails on
// those that have yet to end it. Error messages say that the rank "refused the call".

// A declinedError is the error of a collective that another rank has declined.
type declinedError struct{ error }

func (r declinedError) Unwrap() error { return r.error }

// IsDeclined reports whether a collective failed because another rank declined it.
func IsDeclined(err error) bool {
	_, is := errors.AsType[declinedError](err)
	return is
}

// Synchronizing reports whether no rank can finish a collective with data before all have
// started it. If one rank declines it, it then fails on all.
func (t *Team) Synchronizing(kind Kind) bool {
	return t.remote == nil && kind.Synchronizing()
}

// Decline stands for the team's next collective, which fails with cause on the ranks
// that wait for this one. It does not wait.
func (t *Team) Decline(cause error) { t.declineIn(&t.main, cause) }

// DeclineNonblocking is [Team.Decline] in place of [Team.StartNonblocking].
func (t *Team) DeclineNonblocking(cause error) { t.declineIn(t.nonblockingSequence(), cause) }

func (t *Team) declineIn(s *Sequence, cause error) {
	t.local.Engine().Do(func(l progress.Locked) {
		s.Decline(l, cause)
		l.Drain() // A rank that only declines must not let the answers pile up.
	})
}

// DeclineInit is [Team.Decline] in place of [Team.Init] or [Team.Reserve].
func (t *Team) DeclineInit(cause error) {
	s := t.Reserve()
	t.local.Engine().Do(func(l progress.Locked) {
		s.Decline(l, cause)
		s.Free()
		l.Drain()
	})
}

// Decline is [Team.Decline] for the next collective of the sequence. In a reserved one
// it stands for all later ones too.
func (s *Sequence) Decline(l progress.Locked, cause error) {
	seq := s.take()
	s.team.ledger.noteFailure()
	if ulfm.Decline(l, s.team.local, s.declineKey(seq), cause); s.team.remote != nil {
		ulfm.Decline(l, s.team.remote, s.declineKey(seq), cause)
	}
	l.Forget(s.launch(l, seq, placeholder{s, seq}))
}

// A placeholder is the task that holds the place of a collective that this rank has declined.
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
func (s *Sequence) declineKey(seq uint64) ulfm.Collective {
	if s.tag != 0 {
		return ulfm.Collective{Tag: s.tagOf(seq), Number: s.number}
	}
	return ulfm.Collective{Tag: s.tagOf(seq), Number: seq}
}

// pending reports whether this rank may still send or receive in the collective that x names.
func (t *Team) pending(x ulfm.Collective) bool {
	if x.Tag&reservedTag != 0 {
		return x.Number > t.reserved || t.unfreed[x.Number]
	}
	s := &t.main
	if x.Tag&nonblockingTag != 0 {
		s = &t.nonblocking
	}
	return x.Number >= s.Head || slices.Contains(s.detached, x.Number)
}

// checkDeclined fails o if a rank has declined it. That explains any other failure too.
func (o *operation) checkDeclined(l progress.Locked) {
	t, x := o.sequence.team, o.sequence.declineKey(o.seq)
	declined := ulfm.FindDeclined(l, t.local, x)
	if declined == nil && t.remote != nil {
		declined = ulfm.FindDeclined(l, t.remote, x)
	}
	if declined != nil {
		o.fail(declined.Cause, t.ranks.Rank, plan.DeclinedHeader(errclass.Of(declined.Cause), t.ranks.Rank))
		o.err = declinedError{declined.Cause}
	}
}

// awaitsDecline reports whether o has heard only from a third rank that one declined. That
// rank's own notice is then on its way, and says who and why.
func (o *operation) awaitsDecline(l progress.Locked) bool {
	return o.errorHeader.IsDeclined() && !IsDeclined(o.err) && o.sequence.team.local.Closed(l) == nil
}
