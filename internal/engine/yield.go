package engine

import (
	"time"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
)

// A Yielder offers one goroutine's CPU to other ranks, and mends the two ways in
// which the kernel serves threads badly that yield to each other.
//
// A yield to a rival, a thread that computes and never yields, loses a whole time
// slice, whereas a sleeper is let in as soon as it is woken. So once yields take
// that long, pollers sleep instead for a while.
//
// And ranks that yield to each other all look busy, so they stay spread unevenly, or
// together on one CPU long after another has come free. So those that do little but
// switch go back to their own CPUs now and then.
type Yielder struct {
	rivalUntil, rivalPeriod, rivalSeen time.Duration
	rivalCPU                           int

	switches int
	counted  time.Duration // when switches was last zero

	nextVisit, visitPeriod time.Duration
}

const (
	timeSlice      = time.Millisecond
	shortestPeriod = 4 * time.Millisecond
	longestPeriod  = 250 * time.Millisecond

	switchesPerLook = 32
)

// Yield needs no lock. It reports false, and does nothing, if the caller would do
// better to wait in e.
func (y *Yielder) Yield(e *Engine) bool {
	start := now()
	if e.config.InProcess || y.besideRival(start) {
		return false
	}
	cpu.Yield()
	y.observe(e, start, now())
	return true
}

func (y *Yielder) observe(e *Engine, start, end time.Duration) {
	if end-start >= timeSlice && e.mayHaveRival() {
		y.suspectRival(start, end)
	}
	if end-start < switchTime && !e.crowded {
		y.switches, y.counted = 0, end
	} else if y.switches++; y.switches == switchesPerLook {
		if !e.config.InProcess && end-y.counted < switchesPerLook*timeSlice/2 {
			y.goHome(e, end)
		}
		y.switches, y.counted = 0, end
	}
}

func (y *Yielder) goHome(e *Engine, now time.Duration) {
	if now < y.nextVisit {
		return
	}
	// If it keeps being moved away, the kernel has a reason, so it tries less often.
	if moved := cpu.Visit(e.seating().seat); moved && now < y.nextVisit+shortestPeriod+y.visitPeriod {
		y.visitPeriod = min(max(2*y.visitPeriod, timeSlice), longestPeriod/4)
	} else {
		y.visitPeriod = 0
	}
	y.nextVisit = now + max(y.visitPeriod, timeSlice)
}

// besideRival reports whether a yield would go to a rival. The kernel may have moved
// this rank away from it, and perhaps to a peer that needs the yields.
func (y *Yielder) besideRival(now time.Duration) bool {
	return now < y.rivalUntil && cpu.Current() == y.rivalCPU
}

func (y *Yielder) suspectRival(start, end time.Duration) {
	// One long yield may be chance. It is a rival if they fill most of the time.
	if start-max(y.rivalSeen, y.rivalUntil) < end-start {
		y.rivalPeriod = min(max(2*y.rivalPeriod, shortestPeriod), longestPeriod)
		y.rivalUntil, y.rivalCPU = end+y.rivalPeriod, cpu.Current()
	} else {
		y.rivalPeriod = 0
	}
	y.rivalSeen = end
}

// sleepersMax is the most ranks for which sleeping beats a lost time slice: in a
// collective, each may be woken by every other.
const sleepersMax = 8

// mayHaveRival reports whether a long yield may have gone to a stranger. Among
// crowded ranks it usually went to one of them, and yielding remains the best.
func (e *Engine) mayHaveRival() bool {
	if !e.crowded || e.config.InProcess {
		return true
	}
	return e.seating().ranks <= sleepersMax && e.hasStrangers()
}

// hasStrangers reports whether more threads want a CPU than the host has ranks.
func (e *Engine) hasStrangers() bool { return cpu.Runnable() > e.seating().ranks }

// A seating is this rank's place among the ranks of its host.
type seating struct{ seat, ranks int }

func (e *Engine) findSeating() (s seating) {
	for proc := range group.Proc(e.Size()) {
		if proc == e.Self() {
			s.seat = s.ranks
		}
		if e.Node(proc) == e.Node(e.Self()) {
			s.ranks++
		}
	}
	return s
}
