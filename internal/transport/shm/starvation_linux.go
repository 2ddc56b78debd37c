package shm

import (
	"sync/atomic"
	"time"
)

// patiencePerTurn is how long a rank that has a CPU may take to return cells.
const patiencePerTurn = 5 * time.Millisecond

// starvation decides when links stop waiting for the cells that other peers hold, and send
// short frames instead. Those are slow, so the links wait until the oldest has run out of patience.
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

// wait notes that other peers have left l no room for n bytes.
func (s *starvation) wait(l *link, n int) {
	if l.wants == 0 {
		l.expiries = s.expiries.Load()
	}
	l.wants = max(l.wants, n)
	if !s.overdue(l) && (s.oldest == nil || s.overdue(s.oldest)) {
		s.oldest = l
		s.timer.Reset(s.patience)
	}
}

// end notes that l has found the room that it waited for.
func (s *starvation) end(l *link) {
	if l.wants = 0; s.oldest == l {
		s.oldest = nil
		s.timer.Stop()
	}
}

func (s *starvation) overdue(l *link) bool { return l.wants != 0 && l.expiries != s.expiries.Load() }
