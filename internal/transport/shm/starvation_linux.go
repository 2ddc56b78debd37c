package shm

import (
	"sync/atomic"
	"time"
)

// patiencePerTurn is how long a rank that has a CPU may take to return cells.
const patiencePerTurn = 5 * time.Millisecond

// starvation decides when links stop waiting for the cells that other peers hold, and make do
// with short frames. Those are slow, so that is only once the longest wait has outlasted its patience.
type starvation struct {
	patience time.Duration
	timer    *time.Timer
	expiries atomic.Uint32
	oldest   *link // the one that the timer was last started for
}

func (s *starvation) start(ranksPerCPU int, wake func()) {
	s.patience = patiencePerTurn * time.Duration(ranksPerCPU)
	s.timer = time.AfterFunc(time.Hour, func() {
		s.expiries.Add(1)
		wake()
	})
	s.timer.Stop()
}

// wait notes that other peers have left l no room.
func (s *starvation) wait(l *link) {
	if !l.starved {
		l.starved, l.expiries = true, s.expiries.Load()
	}
	if !s.overdue(l) && (s.oldest == nil || s.overdue(s.oldest)) {
		s.oldest = l
		s.timer.Reset(s.patience)
	}
}

// end notes that l has found room for a long frame.
func (s *starvation) end(l *link) {
	if l.starved = false; s.oldest == l {
		s.oldest = nil
		s.timer.Stop()
	}
}

func (s *starvation) overdue(l *link) bool { return l.starved && l.expiries != s.expiries.Load() }
