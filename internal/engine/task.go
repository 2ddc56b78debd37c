package engine

import (
	"slices"

	"github.com/covey-mpi/covey/internal/group"
)

// A Task is an operation of many steps, such as a collective.
type Task interface {
	// Advance does the steps that are possible now, and must not block. It runs
	// on whichever goroutine polls. It is not called again once it is done or
	// has returned an error, and by then none of its requests may be pending.
	Advance(l Locked) (moved, done bool, err error)
}

// Locked is proof that the engine's lock is held. It is valid only during the
// call that it was passed to, in which the engine's other methods must not be used.
type Locked struct{ engine *Engine }

// Do calls f with the engine locked.
func (e *Engine) Do(f func(Locked)) {
	e.lock()
	defer e.leave()
	f(Locked{e})
}

// Background reports whether the caller is the engine's own goroutine, and not
// one of the program's.
func (l Locked) Background() bool { return l.engine.background.advances }

// Armed reports whether the engine may sleep if this poll finds nothing. A task
// that watches shared memory must then see to it that a neighbour's store wakes the engine.
func (l Locked) Armed() bool { return l.engine.background.armed }

// Lost returns the error of a process that has failed, and otherwise nil.
func (l Locked) Lost(proc group.Proc) error {
	if !l.engine.anyLost {
		return nil
	}
	return l.engine.unreachable(l.engine.peer(proc))
}

// Bulky says that the caller waits for ranks that take turns at long copies, and
// so should stay awake for longer.
func (l Locked) Bulky() { l.engine.bulky = true }

// Test reports r if it is complete. Unlike [Request.Test] it does not poll.
func (l Locked) Test(r Request, status *Status) (bool, error) {
	current := r.current()
	if current != nil && !current.ready() {
		return false, nil
	}
	if err := l.engine.take(current, status); err != nil {
		return true, l.engine.giveUp(r, err)
	}
	return true, nil
}

// Then has f called once r is complete, during a poll. That reports r, so the
// caller must not wait for it, free it or use its handle after the call of f.
func (l Locked) Then(r Request, f func(Locked, *Status, error)) {
	current := r.current()
	current.extend().then = f
	if current.awaits == 0 {
		l.engine.callbacks.push(current)
	}
}

func (e *Engine) runCallbacks() {
	// Callbacks that these add wait for the next poll, so that a poll ends.
	for end := e.callbacks.tail; e.callbacks.head != end && !e.callbacks.empty(); {
		r := e.callbacks.pop()
		then := r.then
		r.then = nil
		then(Locked{e}, &r.status, r.err)
		e.release(r)
	}
}

// Run does a task and returns its error.
func (c *Context) Run(t Task) error {
	e := c.engine
	e.lock()
	defer e.leave()
	if e.broken != nil {
		return e.broken
	}
	if _, done, err := t.Advance(Locked{e}); done || err != nil {
		return err
	}
	return e.finish(e.addTask(c, t).handle(), nil)
}

// Launch starts a task, which advances also while the program computes.
func (c *Context) Launch(t Task) Request {
	e := c.engine
	e.lock()
	defer e.leave()
	return Locked{e}.Launch(c, t)
}

// Launch is [Context.Launch].
func (l Locked) Launch(c *Context, t Task) Request {
	e := l.engine
	if e.broken != nil {
		return e.finishedRequest(c, Running, &emptyStatus, e.broken).handle()
	}
	if _, done, err := t.Advance(l); done || err != nil {
		return e.finishedRequest(c, Running, &emptyStatus, err).handle()
	}
	return e.addTask(c, t).handle()
}

// LaunchAfter is Launch, but t is not advanced, and so costs polls nothing, until the
// task of earlier has ended. No other task may follow that one.
func (l Locked) LaunchAfter(earlier Request, c *Context, t Task) Request {
	if earlier.ready() {
		return l.Launch(c, t)
	}
	earlier.slot.follower = l.engine.newTask(c, t)
	return earlier.slot.follower.handle()
}

func (e *Engine) newTask(c *Context, t Task) *request {
	r := e.newRequest(c, Running, eventEnd)
	r.status = emptyStatus
	r.extend().task = t
	return r
}

func (e *Engine) addTask(c *Context, t Task) *request {
	r := e.newTask(c, t)
	e.tasks = append(e.tasks, r)
	return r
}

func (e *Engine) advanceTasks() bool {
	anyMoved := false
	for i := 0; i < len(e.tasks); i++ {
		r := e.tasks[i]
		moved, done, err := r.task.Advance(Locked{e})
		if done || err != nil {
			e.tasks = slices.Delete(e.tasks, i, i+1)
			i--
			if r.follower != nil {
				e.tasks = append(e.tasks, r.follower)
			}
			r.err, moved = err, true
			e.occur(r, eventEnd)
		}
		anyMoved = anyMoved || moved
	}
	return anyMoved
}
