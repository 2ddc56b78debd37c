package engine

import (
	"time"

	"github.com/covey-mpi/covey/internal/cpu"
)

// A Yielder offers one goroutine's CPU to other ranks, and mends the two ways in
// which the kernel serves threads badly that yield to each other.
//
// A yield to a rival, a thread that computes and never yields, loses a whole time
// slice, whereas a sleeper is let in as soon as it is woken. So once yields take
// that long, pollers sleep instead for a while.
//
// And ranks that outnumber the CPUs stay spread unevenly, since they all look busy.
// So those that do little but yield go back to their own CPUs now and then.
type Yielder struct {
	rivalUntil, rivalPeriod, rivalSeen time.Duration

	yields  int
	counted time.Duration // when yields was last zero
}

const (
	timeSlice      = time.Millisecond
	shortestPeriod = 4 * time.Millisecond
	longestPeriod  = 250 * time.Millisecond

	yieldsPerLook = 64
)

// Yield needs no lock. It reports false, and does nothing, if the caller would do
// better to wait in e.
func (y *Yielder) Yield(e *Engine) bool {
	start := now()
	if e.config.InProcess || start < y.rivalUntil {
		return false
	}
	cpu.Yield()
	y.observe(e, start, now())
	return true
}

func (y *Yielder) observe(e *Engine, start, end time.Duration) {
	if end-start >= timeSlice {
		y.suspectRival(start, end)
	}
	if y.yields++; y.yields < yieldsPerLook {
		return
	}
	if e.crowded && !e.config.InProcess && end-y.counted < yieldsPerLook*timeSlice/2 && y.rivalPeriod < longestPeriod {
		cpu.Visit(e.seat())
	}
	y.yields, y.counted = 0, end
}

func (y *Yielder) suspectRival(start, end time.Duration) {
	// One long yield may be chance. It is a rival if they fill most of the time.
	if start-max(y.rivalSeen, y.rivalUntil) < end-start {
		y.rivalPeriod = min(max(2*y.rivalPeriod, shortestPeriod), longestPeriod)
		y.rivalUntil = end + y.rivalPeriod
	} else {
		y.rivalPeriod = 0
	}
	y.rivalSeen = end
}

func (e *Engine) findSeat() (seat int) {
	for proc := range e.Self() {
		if e.Node(proc) == e.Node(e.Self()) {
			seat++
		}
	}
	return seat
}
