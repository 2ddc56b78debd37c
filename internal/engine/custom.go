package engine

import (
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// This file has the requests that stand for something other than one message.

// Persistent returns an inactive request. Each Start of it calls start, and it
// then stands for the request that start returned, until that is reported.
func (c *Context) Persistent(start func(Locked) Request) Request {
	return c.PersistentWithFree(start, nil)
}

// PersistentWithFree also calls free, with the engine locked, when the request is freed.
func (c *Context) PersistentWithFree(start func(Locked) Request, free func()) Request {
	e := c.engine
	e.lock()
	defer e.unlock()
	r := e.newRequest(c, Persistent, 0)
	x := r.extend()
	x.start, x.free = start, free
	return r.handle()
}

var errNotPersistent = errclass.Request.Errorf("the request is not persistent")

// Start activates a persistent request.
func (r Request) Start() error {
	if r.slot == nil {
		return errNotPersistent
	}
	e := r.slot.engine
	if e.Trace().Enter() {
		return trace.After(e.Trace(), r.Start())
	}
	e.lock()
	defer e.leave()
	switch {
	case r.Kind() != Persistent:
		return errNotPersistent
	case r.Active():
		return errclass.Request.Errorf("the persistent request is already active")
	}
	r.slot.active = r.slot.start(Locked{e})
	return nil
}

// Custom returns a request that its maker finishes with [Request.Complete].
// Cancel calls cancel without the engine's lock; nil makes cancelling an error.
func (c *Context) Custom(cancel func()) Request {
	e := c.engine
	e.lock()
	defer e.unlock()
	return Locked{e}.Custom(c, cancel)
}

// Custom is [Context.Custom].
func (l Locked) Custom(c *Context, cancel func()) Request {
	r := l.engine.newRequest(c, Custom, eventEnd)
	r.extend().cancel = cancel
	r.ticket = uint64(r.generation)
	return r.handle()
}

// Complete finishes a custom request, also one that has been freed.
func (r Request) Complete(status Status, err error) {
	e := r.slot.engine
	e.lock()
	defer e.leave()
	Locked{e}.Complete(r, status, err)
}

// Complete is [Request.Complete].
func (l Locked) Complete(r Request, status Status, err error) {
	if s := r.slot; s.kind == Custom && s.awaits != 0 && s.ticket == uint64(r.generation) {
		s.status, s.err = status, err
		l.engine.occur(s, eventEnd)
	}
}

// Finished returns a request that is already complete, with err as its result.
func (c *Context) Finished(status Status, err error) Request {
	e := c.engine
	e.lock()
	defer e.unlock()
	return e.finishedRequest(c, Custom, &status, err).handle()
}

func (e *Engine) finishedRequest(c *Context, kind RequestKind, status *Status, err error) *request {
	r := e.newRequest(c, kind, 0)
	r.status, r.err, r.reported = *status, err, false
	return r
}
