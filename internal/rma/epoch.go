package rma

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// epochs records which synchronisation calls are in force. Window.mu guards it.
type epochs struct {
	// A fence only allows an epoch, which begins with the first access after it.
	fenced, fenceUsed bool

	locks     int
	lockedAll bool

	started bool
	targets []int

	posted   bool
	exposure []engine.Request

	freed bool
}

// inTheWay names the access epoch that is open, or is empty.
func (e *epochs) inTheWay() string {
	switch {
	case e.locks > 0:
		return "a rank is locked"
	case e.lockedAll:
		return "all ranks are locked"
	case e.started:
		return "an epoch is started and not completed"
	}
	return ""
}

func (e *epochs) refuse(action, reason string) error {
	switch {
	case e.freed:
		return errFreed
	case reason != "":
		return errclass.RMASync.Errorf("cannot %s while %s", action, reason)
	}
	return nil
}

// needNone refuses an action unless no epoch is open, other than a fence's.
func (e *epochs) needNone(action string) error {
	if e.posted {
		return e.refuse(action, "an epoch is posted and not waited for")
	}
	return e.refuse(action, e.inTheWay())
}

// beginAccess refuses an action if an access epoch is open, and otherwise takes
// the place of the epoch that the last fence allowed.
func (e *epochs) beginAccess(action string) error {
	if e.fenceUsed {
		return e.refuse(action, "accesses await the next fence")
	}
	e.fenced = false
	return e.refuse(action, e.inTheWay())
}

// admit returns an error unless an epoch allows access to t.
func (w *Window) admit(t *target) error {
	if w.open.Load() || t.admitted.Load() {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	e := &w.epochs
	switch {
	case e.freed:
		return errFreed
	case !e.fenced:
		return errclass.RMASync.Errorf("access to rank %d is outside an epoch: no fence, lock or start allows it", t.rank)
	}
	e.fenceUsed = true
	w.open.Store(true)
	return nil
}

// Fence completes all accesses, and allows more unless it is the last. It is collective.
func (w *Window) Fence(last bool) error {
	if w.trace.Enter() {
		return trace.After(w.trace, w.Fence(last))
	}
	w.mu.Lock()
	err := w.epochs.needNone("fence")
	if err == nil {
		w.epochs.fenced, w.epochs.fenceUsed = !last, false
		w.open.Store(false)
	}
	w.mu.Unlock()
	if err != nil {
		w.comm.Refuse(err)
		return err
	}
	return cmp.Or(w.settleAll(remotely), w.barrier())
}

// ranksOf appends the ranks in the window of a group's processes.
func (w *Window) ranksOf(ranks []int, g *group.Group) ([]int, error) {
	for i, proc := range g.All() {
		rank := w.Group().Rank(proc)
		if rank == group.Undefined {
			return nil, errclass.Group.Errorf("member %d of the group is not in the window", i)
		}
		ranks = append(ranks, rank)
	}
	return ranks, nil
}

// Post opens this rank's memory to some origins, until [Window.Wait].
func (w *Window) Post(origins *group.Group) error {
	if w.trace.Enter() {
		return trace.After(w.trace, w.Post(origins))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	e := &w.epochs
	if e.posted || e.freed {
		return e.needNone("post")
	}
	var few [8]int
	ranks, err := w.ranksOf(few[:0], origins)
	if err != nil {
		return err
	}
	e.posted, e.exposure = true, e.exposure[:0]
	for _, rank := range ranks {
		e.exposure = append(e.exposure,
			w.signals.Isend(&engine.Outgoing{Dest: rank, Tag: tagPost}),
			w.signals.Irecv(&engine.Incoming{Source: rank, Tag: tagComplete}))
	}
	return nil
}

// Start allows access to some targets, once each has posted.
func (w *Window) Start(targets *group.Group) error {
	if w.trace.Enter() {
		return trace.After(w.trace, w.Start(targets))
	}
	ranks, err := w.beginStart(targets)
	for _, rank := range ranks {
		err = cmp.Or(err, w.signals.Recv(&engine.Incoming{Source: rank, Tag: tagPost}, nil))
		w.targets[rank].admitted.Store(true)
	}
	return err
}

func (w *Window) beginStart(targets *group.Group) (ranks []int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	e := &w.epochs
	if err := e.beginAccess("start an epoch"); err != nil {
		return nil, err
	}
	e.targets, err = w.ranksOf(e.targets[:0], targets)
	e.started = err == nil
	return e.targets, err
}

// Complete finishes the accesses since [Window.Start], and tells their targets.
func (w *Window) Complete() error {
	if w.trace.Enter() {
		return trace.After(w.trace, w.Complete())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	e := &w.epochs
	if !e.started {
		return e.refuse("complete", "no epoch is started")
	}
	e.started = false
	err := w.settleAll(remotely)
	for _, rank := range e.targets {
		w.targets[rank].admitted.Store(false)
		err = cmp.Or(err, w.signals.Send(&engine.Outgoing{Dest: rank, Tag: tagComplete}))
	}
	return err
}

// Wait waits until every origin of [Window.Post] has completed.
func (w *Window) Wait() error {
	_, err := w.endExposure(func(requests []engine.Request, report engine.Report) bool {
		engine.WaitAll(requests, report)
		return true
	})
	return err
}

// Test is [Window.Wait] if that would not block, and reports whether it was.
func (w *Window) Test() (bool, error) { return w.endExposure(engine.TestAll) }

func (w *Window) endExposure(await func([]engine.Request, engine.Report) bool) (done bool, err error) {
	w.mu.Lock()
	e := &w.epochs
	if !e.posted {
		defer w.mu.Unlock()
		return false, e.refuse("wait", "no epoch is posted")
	}
	requests := e.exposure
	w.mu.Unlock()
	if done = await(requests, func(_ int, _ *engine.Status, cause error) { err = cmp.Or(err, cause) }); done {
		w.mu.Lock()
		e.posted = false
		w.mu.Unlock()
	}
	return done, err
}
