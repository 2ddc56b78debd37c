package progress

import (
	"context"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/cpu"
)

// A scope is a call of [Worker.WithContext]. It belongs to a goroutine, so the calls within it
// need pass nothing down, and pay nothing until they wait.
type scope struct {
	outer  *scope
	timed  bool
	cause  error   // set once the context is done
	waiter *waiter // the wait under way
}

// scopes has the innermost scope of each goroutine.
type scopes struct {
	of        map[uint64]*scope
	cancelled int
}

// A Detachable is a task that can leave its request and go on without it, as it has no buffers.
type Detachable interface {
	// Detach has the request end with cause.
	Detach(cause error)
}

// WithContext calls f. Once ctx is done, the caller's waits within f give up their operations.
func (w *Worker) WithContext(ctx context.Context, f func() error) error {
	caller, s, open := cpu.Goroutine(), new(scope), true
	_, s.timed = ctx.Deadline()
	cancel := func(Locked) {
		if open && s.cause == nil && ctx.Err() != nil {
			s.cause = context.Cause(ctx)
			if w.scopes.cancelled++; s.waiter != nil {
				w.giveUp(s.waiter, s.cause)
			}
		}
	}
	w.Do(func(l Locked) {
		if w.scopes.of == nil {
			w.scopes.of = map[uint64]*scope{}
		}
		s.outer, w.scopes.of[caller] = w.scopes.of[caller], s
		cancel(l)
	})
	stop := context.AfterFunc(ctx, func() { w.Do(cancel) })
	defer w.Do(func(Locked) {
		stop()
		if open = false; s.cause != nil {
			w.scopes.cancelled--
		}
		if w.scopes.of[caller] = s.outer; s.outer == nil {
			delete(w.scopes.of, caller)
		}
	})
	return f()
}

// enterScopes makes t the wait of the caller's scopes, and returns what undoes that.
func (w *Worker) enterScopes(t *waiter) (leave func()) {
	innermost, timed := w.scopes.of[cpu.Goroutine()], 0
	var cause error
	for s := innermost; s != nil; s = s.outer {
		if s.waiter = t; s.timed {
			timed = 1
		}
		if s.cause != nil {
			cause = s.cause
		}
	}
	if w.waiting.deadlines += timed; cause != nil {
		w.giveUp(t, cause)
	}
	return func() {
		w.waiting.deadlines -= timed
		for s := innermost; s != nil; s = s.outer {
			s.waiter = nil
		}
	}
}

// giveUp has the operations of a wait end as soon as no peer can touch their buffers.
func (w *Worker) giveUp(t *waiter, cause error) {
	for _, op := range t.pending() {
		if op.Kind == core.Null || op.Ready() { // Giving up another has ended it.
			continue
		}
		if task, ok := op.extend().task.(Detachable); ok {
			task.Detach(cause)
		} else {
			w.device.GiveUp(op, cause)
		}
	}
	Locked{w}.NoteChange()
}
