package tcp

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/covey-mpi/covey/internal/group"
)

// The watcher's ticks slow from the first to the second while polls keep coming.
const minTick, maxTick = time.Millisecond, 4 * time.Millisecond

// ripeBacklog is the age below which work is left to the program's next call.
const ripeBacklog = minTick / 4

// The states of a watcher. It ticks only in the first two.
const (
	polled    int32 = iota // there has been a poll since the last tick
	unpolled               // there has been none
	listening              // the bell will ring at the next event
	rung                   // it has, and a poll has been asked for
	stopped
)

// A watcher asks for polls while the program computes or sleeps. Hearing of
// every packet would cost a spinning poller dearly, so it first waits for a
// whole tick without a poll, and only then has the kernel ring the bell.
type watcher struct {
	poller *poller
	wake   func()

	state   atomic.Int32 // changed under mu
	backlog atomic.Int64 // since when there is work of which the kernel does not know, or 0
	hurried atomic.Bool  // the next tick is at most minTick away

	mu       sync.Mutex
	timer    *time.Timer
	interval time.Duration
	exempted bool // the poller does not watch this socket, of this peer
	fd       int
	peer     group.Proc
}

func newWatcher(p *poller, wake func()) *watcher {
	w := &watcher{poller: p, wake: wake, interval: minTick}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(minTick, w.tick)
	go p.attendBell(w.ring)
	return w
}

// notePoll records a poll, and reports whether it is the first for a while.
func (w *watcher) notePoll() bool {
	if w.state.Load() == polled {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch w.state.Swap(polled) {
	case listening:
		w.poller.setBell(false)
		w.hurry()
	case rung:
		w.hurry()
	}
	return true
}

// setBacklog says whether a poll is needed even if no packet comes.
func (w *watcher) setBacklog(backlog bool) {
	if backlog == (w.backlog.Load() != 0) {
		return
	}
	if !backlog {
		w.backlog.Store(0)
		return
	}
	w.backlog.Store(int64(clock()) | 1)
	if !w.hurried.Load() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.hurry()
	}
}

func (w *watcher) hurry() {
	w.interval = minTick
	if !w.hurried.Swap(true) {
		w.timer.Reset(minTick)
	}
}

// listen asks for a wake at the next event.
func (w *watcher) listen() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.startListening()
}

func (w *watcher) startListening() {
	w.readmit()
	if w.state.Swap(listening) != listening {
		w.poller.setBell(true)
	}
}

// exempt takes from the poller a socket that every poll reads anyway, which
// saves the kernel a notice for each packet. It lasts while polls keep coming.
func (w *watcher) exempt(fd int, peer group.Proc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.exempted && w.state.Load() == polled {
		w.exempted, w.fd, w.peer = true, fd, peer
		w.poller.suspend(fd)
	}
}

func (w *watcher) endExemption() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readmit()
}

func (w *watcher) readmit() {
	if w.exempted {
		w.exempted = false
		w.poller.resume(w.fd, w.peer)
	}
}

func (w *watcher) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hurried.Store(false)
	switch w.state.Load() {
	case stopped:
		return
	case polled:
		w.state.Store(unpolled)
		w.timer.Reset(w.interval)
		w.interval = min(2*w.interval, maxTick)
	case unpolled:
		w.startListening()
	}
	switch since := time.Duration(w.backlog.Load()); {
	case since == 0:
	case clock()-since < ripeBacklog:
		w.hurry()
	default:
		w.backlog.Store(0)
		w.wake()
	}
}

func (w *watcher) ring() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state.CompareAndSwap(listening, rung) {
		w.wake()
	}
}

func (w *watcher) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state.Store(stopped)
	w.timer.Stop()
}
