package engine

import (
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/cpu"
)

// Work that a call leaves behind is first left to the program's next call, which
// is usually near. Only if a tick passes with no poll does the background
// goroutine take it up, so a busy program does not pay for wake-ups.
const (
	firstTick = 500 * time.Microsecond
	lastTick  = 4 * time.Millisecond
	// lingerSpins, some 15 µs, is how long the background goroutine polls for more
	// of the same. It does not yield meanwhile: the program's own thread would take
	// the CPU for a whole time slice, which a ring of the bell cannot cut short.
	lingerSpins = 600
)

// background is the state of the goroutine that stands in for the program.
type background struct {
	bell    chan struct{}
	quit    chan struct{}
	stopped sync.WaitGroup
	once    sync.Once

	timer    *time.Timer
	tick     time.Duration // zero while the timer is off
	wanted   bool          // work was left behind since the last tick
	polled   bool          // somebody polled since the last tick
	rung     bool          // the bell rang, and no poll has come up empty since
	armed    bool          // the transports will ring the bell
	serving  bool
	advances bool // it is the background goroutine that holds the lock
	watchers int  // open Done channels
}

func (b *background) init() {
	b.bell, b.quit = make(chan struct{}, 1), make(chan struct{})
	b.timer = time.NewTimer(time.Hour)
	b.timer.Stop()
	b.stopped.Add(1)
}

func (b *background) ring() {
	select {
	case b.bell <- struct{}{}:
	default:
	}
}

func (b *background) stop() {
	b.once.Do(func() { close(b.quit) })
	b.stopped.Wait()
}

// unfinished reports whether something needs polling that no peer would ask for.
func (e *Engine) unfinished() bool {
	b := &e.background
	return len(e.busy)|len(e.transfers)|len(e.tasks)|e.resting|b.watchers != 0 || e.waiting.lastParked != nil || b.rung || !e.callbacks.empty()
}

// handOver finds somebody to poll for the unfinished work.
func (e *Engine) handOver() {
	b := &e.background
	if w := e.waiting.lastParked; w != nil && !b.armed && now()-w.since < sleepAfter {
		e.unpark(w)
		return
	}
	b.wind()
}

// wind has the timer run until the program stops polling.
func (b *background) wind() {
	b.wanted = true
	if b.tick == 0 {
		b.tick, b.polled = firstTick, false
		b.timer.Reset(b.tick)
	}
}

// summon has the background goroutine poll at once, unless somebody does already.
func (e *Engine) summon() {
	if e.waiting.poller == nil && !e.background.serving {
		e.background.ring()
	}
}

// arm prepares for a sleep, and reports false if there is work after all.
func (e *Engine) arm() bool {
	if len(e.transfers) > 0 {
		return false // No bell rings when one ends.
	}
	e.watch.noteSleep()
	e.background.armed = true
	for _, t := range e.transports {
		t.Arm()
	}
	if e.progress() {
		e.disarm() // More may be waiting, for which no bell would ring.
		return false
	}
	e.nudge()
	return true
}

func (e *Engine) disarm() {
	if e.background.armed {
		e.background.armed = false
		for _, t := range e.transports {
			t.Disarm()
		}
	}
}

// GrowStack readies a new goroutine for touching the program's buffers. A C program may
// handle a fault on one, and its handler then runs on that goroutine's stack.
func (e *Engine) GrowStack() {
	if e.config.ForeignThreads {
		cpu.GrowStack()
	}
}

// standBy is the background goroutine.
func (e *Engine) standBy() {
	b := &e.background
	defer b.stopped.Done()
	e.GrowStack()
	for {
		select {
		case <-b.quit:
			return
		case <-b.bell:
			e.lock()
			b.rung = true
			e.takeOver()
		case <-b.timer.C:
			e.lock()
			e.onTick()
		}
		e.unlock()
	}
}

func (e *Engine) onTick() {
	b := &e.background
	if b.polled && (b.wanted || e.unfinished()) && (b.wanted || !b.armed) {
		if e.waiting.lastParked != nil || b.watchers > 0 {
			e.remind() // Those who poll in their stead may never wait long enough to nudge.
		}
		b.polled, b.wanted = false, false
		b.tick = min(2*b.tick, lastTick)
		b.timer.Reset(b.tick)
		return
	}
	b.tick, b.wanted = 0, false
	if e.unfinished() {
		e.takeOver()
	} else {
		e.nudge() // An offer may lie unread with a peer that computes too.
	}
}

// takeOver sees that somebody polls: a waiter if there is one, since a C callback
// may have to run on its thread.
func (e *Engine) takeOver() {
	if e.waiting.poller != nil {
		return
	}
	e.disarm()
	if w := e.waiting.lastParked; w != nil {
		e.unpark(w)
		return
	}
	e.background.serving = true
	e.serve()
	e.background.serving = false
}

// serve polls until the work runs out or a waiter takes over.
func (e *Engine) serve() {
	b := &e.background
	var p patience
	for e.waiting.poller == nil && e.broken == nil {
		watched := b.watchers > 0
		if e.inBackground(e.progress) {
			e.renew(&p)
		} else if !e.linger(&p, watched) && e.waiting.poller == nil && e.inBackground(e.rest) {
			return
		}
		if watched && b.watchers == 0 && !e.unfinished() {
			return // Leave the thread to the goroutine that was watching.
		}
		if e.wanted() || e.waiting.wokeOther {
			e.giveWay()
		}
	}
}

func (e *Engine) linger(p *patience, watched bool) bool {
	if watched {
		return e.idle(p)
	}
	cpu.Pause()
	p.spins++
	return p.spins < lingerSpins && !e.crowded
}

// rest ends a spell of serving, and reports false if there is work after all.
func (e *Engine) rest() bool {
	if e.unfinished() {
		return e.arm()
	}
	e.nudge()
	return true
}

func (e *Engine) inBackground(step func() bool) bool {
	e.background.advances = true
	result := step()
	e.background.advances = false
	return result
}
