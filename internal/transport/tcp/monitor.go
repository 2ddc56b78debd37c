package tcp

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/covey-mpi/covey/internal/group"
)

// While polls keep coming, the monitor's tick slows from minTick to maxTick.
const minTick, maxTick = time.Millisecond, 4 * time.Millisecond

// minBacklogAge is the age below which work is left to the program's next call.
const minBacklogAge = minTick / 4

// The states of a monitor. It ticks only in the first two.
const (
	polled   int32 = iota // there has been a poll since the last tick
	unpolled              // there has been none
	waiting               // the notifier is armed
	notified              // it has fired, and a poll has been asked for
	stopped
)

// A monitor asks for polls while the program computes or sleeps. A wake-up for every packet
// would slow a rank that polls anyway, so the monitor arms the notifier only after a whole
// tick without a poll.
type monitor struct {
	poller *poller
	wake   func()

	state    atomic.Int32 // changed under mu
	backlog  atomic.Int64 // when work arose that no socket event will report, or 0
	tickSoon atomic.Bool  // the next tick is at most minTick away

	mu        sync.Mutex
	timer     *time.Timer
	interval  time.Duration
	unwatched bool // the socket fd, of peer, is out of the poller
	fd        int
	peer      group.Proc
}

func newMonitor(p *poller, wake func()) *monitor {
	w := &monitor{poller: p, wake: wake, interval: minTick}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(minTick, w.tick)
	go p.runNotifier(w.notify)
	return w
}

// notePoll records a poll, and reports whether it is the first for a while.
func (w *monitor) notePoll() bool {
	if w.state.Load() == polled {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch w.state.Swap(polled) {
	case waiting:
		w.poller.armNotifier(false)
		w.scheduleTick()
	case notified:
		w.scheduleTick()
	}
	return true
}

// setBacklog says whether a poll is needed even if no packet comes.
func (w *monitor) setBacklog(backlog bool) {
	if backlog == (w.backlog.Load() != 0) {
		return
	}
	if !backlog {
		w.backlog.Store(0)
		return
	}
	w.backlog.Store(int64(clock()) | 1)
	if !w.tickSoon.Load() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.scheduleTick()
	}
}

func (w *monitor) scheduleTick() {
	w.interval = minTick
	if !w.tickSoon.Swap(true) {
		w.timer.Reset(minTick)
	}
}

// arm asks for a wake at the next event.
func (w *monitor) arm() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.armLocked()
}

func (w *monitor) armLocked() {
	w.rewatchLocked()
	if w.state.Swap(waiting) != waiting {
		w.poller.armNotifier(true)
	}
}

// unwatch takes a socket that every poll reads anyway out of the poller, which saves the
// kernel an event for each packet. Arming the monitor puts it back.
func (w *monitor) unwatch(fd int, peer group.Proc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.unwatched && w.state.Load() == polled {
		w.unwatched, w.fd, w.peer = true, fd, peer
		w.poller.suspend(fd)
	}
}

func (w *monitor) rewatch() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rewatchLocked()
}

func (w *monitor) rewatchLocked() {
	if w.unwatched {
		w.unwatched = false
		w.poller.resume(w.fd, w.peer)
	}
}

func (w *monitor) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tickSoon.Store(false)
	switch w.state.Load() {
	case stopped:
		return
	case polled:
		w.state.Store(unpolled)
		w.timer.Reset(w.interval)
		w.interval = min(2*w.interval, maxTick)
	case unpolled:
		w.armLocked()
	}
	switch since := time.Duration(w.backlog.Load()); {
	case since == 0:
	case clock()-since < minBacklogAge:
		w.scheduleTick()
	default:
		w.backlog.Store(0)
		w.wake()
	}
}

func (w *monitor) notify() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state.CompareAndSwap(waiting, notified) {
		w.wake()
	}
}

func (w *monitor) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state.Store(stopped)
	w.timer.Stop()
}
