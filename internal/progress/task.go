package progress

import "github.com/covey-mpi/covey/internal/core"

// A Task is an operation of many steps, such as a collective.
type Task interface {
	// Advance does the steps that are possible now, and must not block. It runs
	// on whichever goroutine polls. It is not called again once it is done or
	// has returned an error, and by then none of its requests may be pending.
	Advance(l Locked) (moved, done bool, err error)
}

// A Follower is a task that can tell when advancing it would be in vain. Among many
// tasks it is then blocked, since a pass over all for each message takes quadratic time.
type Follower interface {
	// Awaited is called after an Advance that did not move. It returns a request that
	// must complete before the task can, or the zero value.
	Awaited() Request
}

// manyTasks is more than it pays to advance in every poll.
const manyTasks = 64

func (w *Worker) hasManyTasks() bool { return len(w.tasks)+w.blocked > manyTasks }

// PendingTasks returns the tasks that are not done.
func (l Locked) PendingTasks() (all []Request) {
	for op := range l.w.inUse() {
		if op.Kind == core.Running && op.Awaits != 0 {
			all = append(all, op.Request())
		}
	}
	return all
}

// Then has f called once r is complete, during a poll. That reports r, so the
// caller must not wait for it, free it or use its handle after the call of f.
func (l Locked) Then(r Request, f func(Locked, *Status, error)) {
	op := r.current()
	if op.extend().then = f; op.Awaits == 0 {
		l.w.callbacks.Push(op)
	}
}

// Forget is [Locked.Then] for an operation whose outcome does not matter.
func (l Locked) Forget(r Request) { l.Then(r, func(Locked, *Status, error) {}) }

func (w *Worker) runCallbacks() {
	// Callbacks that these add wait for the next poll, so that a poll ends.
	for end := w.callbacks.tail; w.callbacks.head != end && !w.callbacks.Empty(); {
		op := w.callbacks.Pop()
		then := op.then
		op.then = nil
		then(Locked{w}, &op.Status, op.Err)
		op.release()
	}
}

// Run does a task in a context, which may be nil, and returns its error.
func (w *Worker) Run(c *core.Context, t Task) error {
	w.lock()
	defer w.leave()
	if done, err := w.begin(t); done {
		return err
	}
	return w.finish(w.addTask(c, t).Request(), nil)
}

// begin advances a task for the first time.
func (w *Worker) begin(t Task) (done bool, err error) {
	if err = w.stopped; err == nil {
		_, done, err = t.Advance(Locked{w})
	}
	return done || err != nil, err
}

// Launch starts a task, which advances also while the program computes.
func (l Locked) Launch(c *core.Context, t Task) Request {
	if done, err := l.w.begin(t); done {
		return l.completed(c, core.Running, emptyStatus, err)
	}
	return l.w.addTask(c, t).Request()
}

// LaunchAfter is Launch, but t is not advanced, and so costs polls nothing, until
// earlier is complete.
func (l Locked) LaunchAfter(earlier Request, c *core.Context, t Task) Request {
	if earlier.ready() {
		return l.Launch(c, t)
	}
	op := l.w.newTask(c, t)
	l.w.follow(op, earlier.current())
	return op.Request()
}

// follow keeps a task out of polls until awaited is complete.
func (w *Worker) follow(task, awaited *Operation) {
	x := awaited.extend()
	task.nextFollower, x.followers = x.followers, task
	w.blocked++
}

func (w *Worker) unblockFollowers(op *Operation) {
	for ; op.followers != nil; op.followers = op.followers.nextFollower {
		w.tasks = append(w.tasks, op.followers)
		w.blocked--
	}
}

// tryBlock reports whether it has blocked a task that did not move.
func (w *Worker) tryBlock(op *Operation) bool {
	f, ok := op.task.(Follower)
	if !ok {
		return false
	}
	awaited := f.Awaited()
	if awaited.ready() {
		return false
	}
	w.follow(op, awaited.current())
	return true
}

func (w *Worker) newTask(c *core.Context, t Task) *Operation {
	op := Locked{w}.New(c, core.Running, End)
	op.Status = emptyStatus
	op.extend().task = t
	return op
}

func (w *Worker) addTask(c *core.Context, t Task) *Operation {
	op := w.newTask(c, t)
	w.tasks = append(w.tasks, op)
	return op
}

func (w *Worker) advanceTasks() bool {
	anyMoved, many, kept := false, w.hasManyTasks(), 0
	for i := 0; i < len(w.tasks); i++ { // Tasks may add others.
		op := w.tasks[i]
		moved, done, err := op.task.Advance(Locked{w})
		if done || err != nil {
			op.Err, moved = err, true
			op.Signal(End)
		} else if moved || !many || !w.tryBlock(op) {
			w.tasks[kept] = op
			kept++
		}
		anyMoved = anyMoved || moved
	}
	w.tasks = w.tasks[:kept]
	return anyMoved
}
