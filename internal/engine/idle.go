package engine

import (
	"runtime"
	"time"

	"github.com/covey-mpi/covey/internal/cpu"
)

const (
	// nudgeAfter is long enough that a peer which is merely late is left alone.
	nudgeAfter = 150 * time.Microsecond
	// remindEvery makes the cost of waking a small part of a busy rank's time.
	remindEvery = 4 * time.Millisecond

	spinsPerClock = 32
	movesPerClock = 256
	// A yield to goroutines wakes an idle thread, so it is the rarer kind.
	yieldsPerGosched = 128

	companyWaits, companyYields = 1024, 64

	briefSpins    = 200
	testsPerYield = 256
	testsPerNudge = 1024
)

var epoch = time.Now()

// now returns the time since the process started. It is never zero.
func now() time.Duration { return time.Since(epoch) | 1 }

// renew starts afresh after a poll that found something.
func (e *Engine) renew(p *patience) {
	if *p = (patience{moves: p.moves + 1}); p.moves%movesPerClock == 0 {
		e.remind()
	}
}

// remind nudges now and then, for a rank that waits but is never idle for long.
func (e *Engine) remind() {
	if t := now(); t-e.waiting.reminded > remindEvery {
		e.waiting.reminded = t
		e.nudge()
	}
}

// idle passes a little time after a futile poll, and reports whether it is
// still worth polling. It may unlock the engine meanwhile.
func (e *Engine) idle(p *patience) bool {
	if e.waiting.company > 0 && p.courtesies < companyYields {
		// Another goroutine, which the peer may be waiting for, is likely to need this thread.
		p.courtesies++
		e.yield(true)
		return true
	}
	if p.spins++; p.yields == 0 && p.spins%spinsPerClock != 0 && !e.sharesCPU {
		cpu.Pause()
		return true
	}
	start := now()
	if p.since == 0 {
		p.since = start
	}
	waited := start - p.since
	if e.keepsSpinning(waited) {
		return true
	}
	if e.yielder.besideRival(start) {
		return false
	}
	if waited > nudgeAfter && !p.nudged && !e.crowded {
		p.nudged = true
		e.nudge()
	}
	e.yield(e.config.InProcess || (p.yields+1)%yieldsPerGosched == 0)
	end := now()
	e.yielder.observe(e, start, end)
	if waited >= sleepAfter && !p.asked && !e.crowded {
		p.asked, p.strangers = true, e.hasStrangers()
	}
	return e.staysAwake(p, waited, end-start)
}

const burstLength, burstPauses = 16, 40

// fallBehind lets a sender get ahead. A receiver that is on its heels takes each
// cache line just before it is written, so that every send waits for one.
func (e *Engine) fallBehind() {
	e.waiting.caughtUp = false
	for i := 0; i < burstPauses && !e.sharesCPU && e.waiting.company == 0; i++ {
		cpu.Pause()
	}
}

// yield offers the CPU to other goroutines, or else to other threads.
func (e *Engine) yield(toGoroutines bool) {
	e.unlock()
	if toGoroutines && !e.foreignThreads {
		runtime.Gosched()
	} else {
		cpu.Yield()
	}
	e.relock()
}

// giveWay lets in the goroutines that want the lock or were just woken.
func (e *Engine) giveWay() {
	e.waiting.wokeOther = false
	e.yield(true)
}

// Nudge wakes the peers that have left urgent messages unread, without the delay
// that a wait allows them.
func (e *Engine) Nudge() {
	e.lock()
	defer e.leave()
	e.nudge()
}

func (e *Engine) nudge() {
	for _, t := range e.transports {
		t.Nudge()
	}
}
