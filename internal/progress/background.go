package progress

import (
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/progress/policy"
)

// Work that a call leaves behind is first left to the program's next call, which
// is usually near. Only if a tick passes with no poll does the background
// goroutine take it up, so a busy program does not pay for wake-ups.
const (
	firstTick = 500 * time.Microsecond
	lastTick  = 4 * time.Millisecond
	// backgroundSpins, some 15 µs, is how long the background goroutine polls for more
	// of the same. It does not yield meanwhile: the program's own thread would take
	// the CPU for a whole time slice, which a wake-up cannot cut short.
	backgroundSpins = 600
)

// background is the state of the goroutine that stands in for the program.
type background struct {
	wake    chan struct{}
	quit    chan struct{}
	stopped sync.WaitGroup
	once    sync.Once

	timer    *time.Timer
	tick     time.Duration // zero while the timer is off
	wanted   bool          // work was left behind since the last tick
	polled   bool          // somebody polled since the last tick
	woken    bool          // Wake was called, and no poll has come up empty since
	armed    bool          // the device will call Wake
	polling  bool
	inPoll   bool // it is the background goroutine that holds the lock
	channels int  // open Done channels
}

func (b *background) init() {
	b.wake, b.quit = make(chan struct{}, 1), make(chan struct{})
	b.timer = stoppedTimer()
	b.stopped.Add(1)
}

func stoppedTimer() *time.Timer {
	t := time.NewTimer(time.Hour)
	t.Stop()
	return t
}

func (b *background) stop() {
	b.once.Do(func() { close(b.quit) })
	b.stopped.Wait()
}

// Wake asks for a poll soon. It takes no lock, and never blocks.
func (w *Worker) Wake() {
	select {
	case w.background.wake <- struct{}{}:
	default:
	}
}

// Background reports whether the caller is the worker's own goroutine, and not
// one of the program's.
func (l Locked) Background() bool { return l.w.background.inPoll }

// Armed reports whether the worker may sleep if this poll finds nothing. A task
// that watches shared memory must then see to it that a neighbour's store wakes the worker.
func (l Locked) Armed() bool { return l.w.background.armed }

// unfinished reports whether something needs polling that no peer would ask for.
func (w *Worker) unfinished() bool {
	b := &w.background
	return len(w.tasks)|w.blocked|b.channels != 0 || w.waiting.lastParked != nil || b.woken || !w.callbacks.Empty() || w.device.Backlog()
}

// handOver finds somebody to poll for the unfinished work.
func (w *Worker) handOver() {
	if t := w.waiting.lastParked; t != nil && !w.background.armed && now()-t.since < policy.SleepAfter {
		w.unpark(t)
		return
	}
	Locked{w}.StartTimer()
}

// StartTimer has the background goroutine step in if the program stops polling.
func (l Locked) StartTimer() {
	b := &l.w.background
	if b.wanted = true; b.tick == 0 {
		b.tick, b.polled = firstTick, false
		b.timer.Reset(b.tick)
	}
}

// arm prepares for a sleep, and reports false if there is work after all.
func (w *Worker) arm() bool {
	if !w.device.Arm() {
		return false
	}
	w.sleeps.note()
	if w.background.armed = true; w.progress() {
		w.disarm() // More may be waiting, for which no wake-up would come.
		return false
	}
	w.device.WakePeers()
	return true
}

func (w *Worker) disarm() {
	if w.background.armed {
		w.background.armed = false
		w.device.Disarm()
	}
}

// GrowStack readies a new goroutine for touching the program's buffers. A C program may
// handle a fault on one, and its handler then runs on that goroutine's stack.
func (w *Worker) GrowStack() {
	if w.config.ForeignThreads {
		cpu.GrowStack()
	}
}

func (w *Worker) runBackground() {
	b := &w.background
	defer b.stopped.Done()
	w.GrowStack()
	for {
		select {
		case <-b.quit:
			return
		case <-b.wake:
			w.lock()
			b.woken = true
			w.takeOver()
		case <-b.timer.C:
			w.lock()
			w.onTick()
		case <-w.stalls.timer.C:
			w.lock()
			w.onStallTimer()
		}
		w.unlock()
	}
}

func (w *Worker) onTick() {
	b := &w.background
	if b.polled && (b.wanted || w.unfinished()) && (b.wanted || !b.armed) {
		if w.waiting.lastParked != nil || b.channels > 0 {
			w.wakePeersPeriodically() // Those who poll in their stead may never wait for long.
		}
		b.polled, b.wanted = false, false
		b.tick = min(2*b.tick, lastTick)
		b.timer.Reset(b.tick)
		return
	}
	b.tick, b.wanted = 0, false
	if w.unfinished() {
		w.takeOver()
	} else {
		w.device.WakePeers() // An RTS may lie unread with a peer that computes too.
	}
}

// takeOver sees that somebody polls: a waiter if there is one, since a C callback
// may have to run on its thread.
func (w *Worker) takeOver() {
	if w.waiting.poller != nil {
		return
	}
	w.disarm()
	if t := w.waiting.lastParked; t != nil {
		w.unpark(t)
		return
	}
	w.background.polling = true
	w.pollInBackground()
	w.background.polling = false
}

// pollInBackground polls until the work runs out or a waiter takes over.
func (w *Worker) pollInBackground() {
	b, l := &w.background, Locked{w}
	var p polling
	for w.waiting.poller == nil && w.stopped == nil {
		watched := b.channels > 0
		if l.AsBackground(w.progress) {
			w.moved(&p)
		} else if !w.idleInBackground(&p, watched) && w.waiting.poller == nil && l.AsBackground(w.prepareToSleep) {
			return
		}
		if watched && b.channels == 0 && !w.unfinished() {
			return // Leave the thread to the goroutine that was watching.
		}
		w.giveWay()
	}
}

func (w *Worker) idleInBackground(p *polling, watched bool) bool {
	if watched {
		return w.idle(p)
	}
	cpu.Pause()
	p.spins++
	return p.spins < backgroundSpins && !w.config.Oversubscribed
}

// prepareToSleep reports false if there is work after all.
func (w *Worker) prepareToSleep() bool {
	if w.unfinished() {
		return w.arm()
	}
	w.device.WakePeers()
	return true
}

// AsBackground runs a step that polls, for a goroutine that is not the program's.
func (l Locked) AsBackground(step func() bool) bool {
	l.w.background.inPoll = true
	result := step()
	l.w.background.inPoll = false
	return result
}
