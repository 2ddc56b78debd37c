package coll

import (
	"math"

	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/progress"
)

// The messages of a collective bear its sequence number as their tag or, in a reserved
// sequence, the number of that.
const (
	tagCounter     = 1<<28 - 1
	nonblockingTag = 1 << 28
	interTag       = 1 << 29
	reservedTag    = 1 << 30
)

const never = math.MaxUint64

// maxActive bounds the nonblocking collectives of a team that every poll advances.
// Without it, thousands of pending ones would take quadratic time.
const maxActive = 64

// A Sequence is a queue of collectives that all ranks start in the same order. The
// engine's lock guards it.
//
// A collective begins when it is the head of the queue. One that uses the segment, or a
// tag that later ones share, stays the head until it ends. Any other is detached as soon
// as it has its plan, and runs beside those that follow, up to [maxActive].
type Sequence struct {
	segment.SequenceCounters
	team   *Team
	tag    int    // zero for the team's own two sequences
	number uint64 // among the reserved sequences

	skipped  uint64                       // the collectives that failed before they began, since the context is closed
	detached []uint64                     // those that have left the queue, and not ended
	latest   *[maxActive]progress.Request // by their sequence numbers
	freed    bool

	segment   *shm.Segment
	nextSetup uint64 // the collective before which to try for a segment
	broken    error  // fails all later collectives
}

// take returns the next sequence number.
func (s *Sequence) take() uint64 {
	s.Started++
	return s.Started - 1
}

// Start starts the next collective of the sequence, which [Team.Check] must pass.
func (s *Sequence) Start(l progress.Locked, c *Call) progress.Request {
	return s.start(l, borrowOperation(), c)
}

func (s *Sequence) start(l progress.Locked, o *operation, c *Call) progress.Request {
	seq := s.take()
	return s.launch(l, seq, o.begin(s, seq, c))
}

// launch starts the task of collective seq.
func (s *Sequence) launch(l progress.Locked, seq uint64, task progress.Task) progress.Request {
	if s.tag != 0 {
		return l.Launch(s.team.local.Core(), task)
	}
	if s.latest == nil {
		s.latest = new([maxActive]progress.Request)
	}
	latest := &s.latest[seq%maxActive]
	*latest = l.LaunchAfter(*latest, s.team.local.Core(), task)
	return *latest
}

func (s *Sequence) tagOf(seq uint64) int {
	tag := s.tag
	if tag == 0 {
		tag = int(seq & tagCounter)
	}
	if s == &s.team.nonblocking {
		tag |= nonblockingTag
	}
	if s.team.remote != nil {
		tag |= interTag
	}
	return tag
}

func (s *Sequence) idle() bool { return s.Head+s.skipped == s.Started }

// pop takes the head off the queue.
func (s *Sequence) pop() {
	if s.Head++; s.freed {
		s.Free()
	}
}

// skip ends a collective that will never begin.
func (s *Sequence) skip() {
	if s.skipped++; s.freed {
		s.Free()
	}
}

// Free ends the sequence, once its pending collectives are done. The engine must be locked.
func (s *Sequence) Free() {
	if s.freed = true; !s.idle() {
		return
	}
	t := s.team
	if s.tag != 0 {
		delete(t.unfreed, s.number)
	} else if s == &t.main {
		t.fast.Clear()
	}
	if s.segment != nil {
		s.segment.Close()
	}
}
