// Package progress keeps one rank's operations advancing. It has the lock, the requests,
// and the ways to wait for them. It knows nothing of messages: a [Device] moves those.
//
// Whoever waits does the polling (wait.go), at the pace that package policy sets
// (idle.go). A background goroutine stands in while the program computes (background.go).
// A wait ends early if it needs a process that has finished (stall.go), or its context is done (scope.go).
//
// One lock guards a worker and its device. Exported methods take it, except those of
// [Locked]; unexported ones expect it held.
package progress

import (
	"sync"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress/policy"
	"github.com/covey-mpi/covey/internal/progress/race"
)

// A Device moves a worker's messages. Its methods are called with the worker locked.
type Device interface {
	// Poll does all that can be done now, and reports whether there was anything.
	Poll() bool
	// Backlog reports whether work is left that no peer will ask for.
	Backlog() bool
	// Arm asks for a call of [Worker.Wake] when Poll has work. It reports false if
	// that cannot be promised. Disarm withdraws it.
	Arm() bool
	Disarm()
	// WakePeers wakes the peers that have left urgent frames unread.
	WakePeers()
	// WakePeer wakes a neighbour if it sleeps.
	WakePeer(group.Proc)

	// Programs reports false for a send, receive or probe of the library's own.
	Programs(*Operation) bool
	// Hopeless returns an error if an operation needs a process that has finished.
	Hopeless(*Operation) error
	// GiveUp has any operation end soon, since the wait for it is to end for a cause.
	GiveUp(op *Operation, cause error)

	// The rest concern its own operations: sends, receives and probes.

	// Adopt takes over one that a fast path began.
	Adopt(*Operation)
	// Cancel tries to withdraw one, which then ends with cause unless that is nil.
	Cancel(op *Operation, cause error)
	// Abort withdraws one that fails, and returns the events that it must still await.
	Abort(*Operation) Events
	// Finish lets go of the resources of one that is done, before its caller can learn that.
	Finish(*Operation)
	// Report precedes the program's look at its result.
	Report(*Operation)
	// Release precedes the reuse of its slot.
	Release(*Operation)
}

// A CallObserver sees the program's calls begin and end. Enter and Leave are called with the worker unlocked.
type CallObserver interface {
	// Enter reports whether it began a call, in which case Leave follows.
	Enter() bool
	// Futile says that the call is a test that has found nothing. The worker is locked.
	Futile()
	Leave()
}

// Config says how a worker is to wait.
type Config struct {
	policy.Host
	// LocalRank is the rank's place among those that share its CPUs.
	LocalRank int
	// ForeignThreads says that callers are C threads, for which yielding to
	// another goroutine costs two thread switches.
	ForeignThreads bool
	// Survive says that the program handles the failures of processes.
	Survive bool
	// Calls may be nil.
	Calls CallObserver
}

// A Worker is one rank's progress engine. It is safe from many goroutines.
type Worker struct {
	config Config
	device Device
	queue  sync.Mutex // of the goroutines that wait for the lock

	operations table
	tasks      []*Operation
	blocked    int // tasks that are not in that list
	callbacks  Queue[*Operation]
	finished   uint64 // counts operations that became ready
	unreported error  // the first error of an operation that nobody could wait for
	stopped    error

	waiting     waiting
	policy      policy.State
	background  background
	sleeps      sleeps
	stalls      stalls
	scopes      scopes
	tasksWrites race.Point

	core core.Core
}

// Start readies a zero Worker, and starts its background goroutine.
func (w *Worker) Start(config Config, device Device) {
	w.config, w.device, w.policy = config, device, policy.New(config.Host)
	w.reserve()
	w.background.init()
	w.stalls.timer = stoppedTimer()
	go w.runBackground()
}

// Core returns the state of the fast paths.
func (w *Worker) Core() *core.Core { return &w.core }

// Calls returns [Config.Calls].
func (w *Worker) Calls() CallObserver { return w.config.Calls }

// SharesCPU reports whether the rank seems to take turns with a peer on one CPU.
func (l Locked) SharesCPU() bool { return l.w.policy.SharesCPU }

// progress does all the work that can be done now, and reports whether there was any.
func (w *Worker) progress() bool {
	if w.stopped != nil {
		return w.failAll()
	}
	w.tasksWrites.Follow()
	w.wakeSleepers()
	moved := w.device.Poll()
	if !w.callbacks.Empty() {
		w.runCallbacks()
		moved = true
	}
	if len(w.tasks) > 0 && w.advanceTasks() {
		moved = true
	}
	w.background.polled = true
	if !moved {
		w.background.woken = false
	}
	return moved
}

// Poll polls once, and reports whether anything moved. A task must not call it.
func (l Locked) Poll() bool { return l.w.progress() }

// Drain handles what has arrived. A task must not call it.
func (l Locked) Drain() {
	const enough = 64 // polls, so that a stream of arrivals cannot hold up the caller
	for range enough {
		if !l.w.progress() {
			return
		}
	}
}

// WantsMore reports whether a poll should read on, given what Finished returned before the
// last frame. If that has finished a receive, its caller may be about to post the next one, and
// the next message is better left in place than copied aside. That is not worth a pass over many tasks.
func (l Locked) WantsMore(finished uint64) bool {
	return finished == l.w.finished || l.w.core.Posted.Len() > 0 && (len(l.w.tasks) == 0 || l.w.hasManyTasks())
}

// Finished returns a count that grows whenever an operation becomes ready.
func (l Locked) Finished() uint64 { return l.w.finished }

// Stopped returns the error that was given to Stop, or nil.
func (l Locked) Stopped() error { return l.w.stopped }

// Stop fails all operations, present and future, with err.
func (l Locked) Stop(err error) {
	l.w.stopped, l.w.core.Disabled = err, true
	l.w.failAll()
}

func (w *Worker) failAll() bool {
	w.tasks, w.blocked = nil, 0
	failed := false
	for op := range (Locked{w}).Operations() {
		if op.extras != nil {
			op.followers = nil // They fail too.
		}
		if op.Awaits != 0 {
			op.Fail(w.stopped)
			failed = true
		}
		op.endShowing()
	}
	w.callbacks = Queue[*Operation]{}
	return failed
}

// ErrClosed is the error of the operations that were pending when their rank finalised.
var ErrClosed = errclass.Other.Errorf("the rank has finalised")

// Close stops the background goroutine.
func (w *Worker) Close() { w.background.stop() }
