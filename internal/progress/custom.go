package progress

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress/race"
)

// Persistent returns an inactive request. Each Start of it calls start, and it then stands
// for the request that start returned, until that is reported. If free is not nil, it is
// called when the request is freed.
func (l Locked) Persistent(c *core.Context, start func(Locked) Request, free func()) Request {
	op := l.New(c, core.Persistent, 0)
	x := op.extend()
	x.start, x.free = start, free
	return op.Request()
}

// Prepare is [core.Slot.Prepare] for a new persistent request.
func (Locked) Prepare(r Request, kind core.Kind, data datatype.Buffer, rank, tag int) {
	r.op.Prepare(kind, r.op.context, data, rank, tag)
}

// active returns the request that a persistent one was last started as. At first it is one that has expired.
func (op *Operation) active() Request {
	index, generation := op.Active()
	return Request{op.worker.operations.at(index), generation}
}

var errNotPersistent = errclass.Request.Errorf("the request is not persistent")

// Start activates a persistent request.
func (r Request) Start() (err error) {
	if r.op == nil {
		return errNotPersistent
	}
	if race.Enabled {
		defer func() {
			if err == nil {
				r.showStart()
			}
		}()
	}
	if w := r.op.worker; w.core.TryEnter() {
		started := r.live() && w.core.Start(&r.op.Slot)
		if w.LeaveCore(); started {
			return nil
		}
	}
	call := r.op.worker.Enter()
	defer call.Leave()
	switch {
	case r.Kind() != core.Persistent:
		return errNotPersistent
	case r.Active():
		return errclass.Request.Errorf("the persistent request is already active")
	}
	if active := r.op.start(call.Locked); active.live() {
		r.op.SetActive(&active.op.Slot)
	}
	return nil
}

// Custom returns a request that its maker finishes with [Request.Complete].
// Cancel calls cancel without the lock; nil makes cancelling an error.
func (l Locked) Custom(c *core.Context, cancel func()) Request {
	op := l.New(c, core.Custom, End)
	x := op.extend()
	x.cancel, x.customAs = cancel, op.Generation
	return op.Request()
}

// Complete finishes a custom request, also one that has been freed.
func (r Request) Complete(status Status, err error) {
	r.op.worker.Do(func(l Locked) { l.Complete(r, status, err) })
}

// Complete is [Request.Complete].
func (Locked) Complete(r Request, status Status, err error) {
	if op := r.op; op.Kind == core.Custom && op.Awaits != 0 && op.customAs == r.generation {
		op.Status, op.Err = status, err
		op.Signal(End)
	}
}

// Completed returns a custom request that is already complete, with err as its result.
func (l Locked) Completed(c *core.Context, status Status, err error) Request {
	return l.completed(c, core.Custom, status, err)
}

func (l Locked) completed(c *core.Context, kind core.Kind, status Status, err error) Request {
	op := l.New(c, kind, 0)
	op.Status, op.Err = status, err
	return op.Request()
}
