package progress

import (
	"cmp"
	"slices"
	"time"

	"github.com/covey-mpi/covey/internal/observe/place"
)

// This file shows a worker's waits to whoever looks for a deadlock.

type sleeps struct {
	count  uint64
	signal chan struct{} // nil until [Worker.Sleeps] is called
}

func (s *sleeps) note() {
	s.count++
	select {
	case s.signal <- struct{}{}:
	default:
	}
}

// Sleeps returns a channel that holds a value whenever the worker has gone to
// sleep on unfinished work since it was last read.
func (w *Worker) Sleeps() <-chan struct{} {
	w.lock()
	defer w.unlock()
	if w.sleeps.signal == nil {
		w.sleeps.signal = make(chan struct{}, 1)
	}
	return w.sleeps.signal
}

// NoteChange says that operations may have been affected other than by a poll. It has them
// polled, and makes a search for a deadlock start again.
func (l Locked) NoteChange() {
	l.w.sleeps.count++
	l.w.Wake()
}

// WithLock calls f with the worker locked, and leaves its work as it is. Unless wait is true,
// it does not disturb a worker that is locked, and reports false.
func (w *Worker) WithLock(wait bool, f func(Locked)) bool {
	if wait {
		w.lock()
	} else if !w.core.TryLock() {
		return false
	}
	defer w.unlock()
	f(Locked{w})
	return true
}

// PollIfUnattended handles what has arrived for a worker that nobody polls, and reports
// whether there was nothing.
func (w *Worker) PollIfUnattended() (quiet bool) {
	w.WithLock(false, func(l Locked) {
		if w.waiting.poller != nil || w.background.polling {
			return
		}
		w.GrowStack()
		if quiet = !l.AsBackground(w.progress); !quiet {
			w.sleeps.count++
			w.takeOver()
		}
	})
	return quiet
}

// An Activity is what a worker's goroutines are doing.
type Activity struct {
	// Waits has those that have lasted long enough to park, from the oldest on.
	Waits []Wait
	// Polling says that a goroutine of the program's polls.
	Polling bool
	// Stuck says that nothing will happen until a frame comes.
	Stuck bool
	// Watched says that Done channels are open.
	Watched bool
	// Moves changes whenever anything has happened.
	Moves uint64

	index map[*waiter]int
}

// A Wait is a goroutine that waits. Its Site is zero if it is the library's own.
type Wait struct {
	Site place.Site
	For  time.Duration
}

// Activity describes the worker.
func (l Locked) Activity() Activity {
	w := l.w
	a := Activity{
		Polling: w.waiting.poller != nil, Watched: w.background.channels > 0,
		Moves: w.finished + w.sleeps.count + uint64(w.core.FutileTests), index: map[*waiter]int{},
	}
	a.Stuck = !a.Polling && !w.background.polling && w.waiting.deadlines == 0 && w.stopped == nil && !w.device.Backlog()
	var waiters []*waiter
	if t := w.waiting.poller; t != nil && t.since != 0 && !t.parked {
		waiters = append(waiters, t)
	}
	for t := w.waiting.lastParked; t != nil; t = t.prev {
		waiters = append(waiters, t)
	}
	slices.SortFunc(waiters, func(a, b *waiter) int { return cmp.Compare(a.since, b.since) })
	for i, t := range waiters {
		if !t.located && t.parked {
			w.unpark(t) // It notes its site when it parks again.
			a.Stuck = false
		}
		a.index[t], a.Waits = i, append(a.Waits, Wait{t.site, now() - t.since})
	}
	return a
}

// WaitsFor returns the indexes of the Waits for an operation, and whether any goroutine
// at all waits for it.
func (a *Activity) WaitsFor(op *Operation) (indexes []int, awaited bool) {
	for _, t := range append([]*waiter{op.waiter}, op.others...) {
		if i, ok := a.index[t]; ok {
			indexes = append(indexes, i)
		}
	}
	return indexes, op.waiter != nil
}

// Watched reports whether the operation's Done channel is open.
func (op *Operation) Watched() bool { return op.extras != nil && op.done != nil }
