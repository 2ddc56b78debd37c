package engine

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// A Status describes a finished operation. For a send, Source is its destination.
type Status struct {
	Source, Tag int
	// Size is the number of bytes received, and Sent the number sent.
	Size, Sent int
	Stamp      uint64
	Kind       datatype.Kind
	// Grown holds the message if [Incoming.Grow] had to allocate for it.
	Grown []byte
}

var (
	emptyStatus    = Status{Source: AnySource, Tag: AnyTag}
	procNullStatus = Status{Source: ProcNull, Tag: AnyTag}
)

// A Request is a handle on an operation. It expires when a wait or test reports
// the operation, unless that is persistent. An expired handle, an inactive
// persistent one and the zero value all count as complete, with an empty status.
//
// Wherever a *Status is taken, it may be nil.
type Request struct {
	slot       *request
	generation uint32
}

// Handle returns r as a number for [Engine.Lookup]. It is at least 1<<32,
// unless r is the zero value.
func (r Request) Handle() uint64 {
	if r.slot == nil {
		return 0
	}
	return uint64(r.generation)<<32 | uint64(r.slot.slot)
}

// Lookup returns the request with a handle, and whether it has not expired.
func (e *Engine) Lookup(handle uint64) (Request, bool) {
	r := Request{e.requests.at(uint32(handle)), uint32(handle >> 32)}
	if r.Kind() == Null {
		return Request{}, false
	}
	return r, true
}

// Kind returns what r does. Like Context and Active it takes no lock, so no
// other goroutine may be completing, starting or freeing r meanwhile.
func (r Request) Kind() RequestKind {
	if !r.live() {
		return Null
	}
	return r.slot.kind
}

// Context returns the context of r, or nil if it has expired.
func (r Request) Context() *Context {
	if !r.live() {
		return nil
	}
	return r.slot.context
}

// Active reports whether r has an operation to report.
func (r Request) Active() bool { return r.current() != nil }

func (r Request) live() bool { return r.slot != nil && r.slot.generation == r.generation }

// current returns the operation that a wait for r would report, or nil.
func (r Request) current() *request {
	if !r.live() {
		return nil
	}
	if r.slot.kind == Persistent {
		if r = r.slot.active; !r.live() {
			return nil
		}
	}
	return r.slot
}

// result copies out the outcome of a ready operation, which may be nil.
func (r *request) result(status *Status) error {
	if r == nil {
		setStatus(status, &emptyStatus)
		return nil
	}
	if r.extras != nil {
		r.engine.observeResult(r)
	}
	setStatus(status, &r.status)
	r.reported = true
	return r.err
}

func setStatus(to, from *Status) {
	if to != nil {
		*to = *from
	}
}

// take reports a ready operation, which may be nil, and releases it.
func (e *Engine) take(r *request, status *Status) error {
	err := r.result(status)
	if r != nil {
		e.release(r)
	}
	return err
}

// Wait waits for the operation and reports it.
func (r Request) Wait(status *Status) error {
	if r.slot == nil {
		return (*request)(nil).result(status)
	}
	e := r.slot.engine
	if e.Trace().Enter() {
		return trace.After(e.Trace(), r.Wait(status))
	}
	e.lock()
	err := e.finish(r, status)
	e.leave()
	return err
}

func (e *Engine) finish(handle Request, status *Status) error {
	for {
		r := handle.current()
		if r == nil || r.ready() {
			return e.take(r, status)
		}
		w := e.newWaiter(1)
		r.addWaiter(w)
		e.wait(w, nil)
		e.freeWaiter(w)
	}
}

// Test reports the operation if it is complete.
func (r Request) Test(status *Status) (bool, error) { return r.probe(status, true) }

// Peek is Test, but leaves the handle as it is.
func (r Request) Peek(status *Status) (bool, error) { return r.probe(status, false) }

// Expect is [Request.Test] for an answer that is due at once. It polls for about
// as long as a round trip takes, without the clock and the lock between polls.
func (r Request) Expect() (bool, error) {
	if r.slot == nil {
		return true, nil
	}
	e := r.slot.engine
	e.lock()
	defer e.leave()
	if e.spinBriefly(r.ready); !e.glance(r.ready) {
		return false, nil
	}
	return true, e.take(r.current(), nil)
}

func (r Request) probe(status *Status, take bool) (bool, error) {
	if r.slot == nil {
		return true, (*request)(nil).result(status)
	}
	e := r.slot.engine
	if e.Trace().Enter() {
		defer e.Trace().Leave()
	}
	e.lock()
	defer e.leave()
	if !e.glance(r.ready) {
		return false, nil
	}
	if take {
		return true, e.take(r.current(), status)
	}
	return true, r.current().result(status)
}

func (r Request) ready() bool {
	current := r.current()
	return current == nil || current.ready()
}

// Free expires the handle. An operation that is under way still finishes.
func (r Request) Free() {
	if r.slot == nil {
		return
	}
	e := r.slot.engine
	e.lock()
	defer e.leave()
	if !r.ready() {
		e.heed() // A program that frees all its requests makes no other call that polls.
	}
	Locked{e}.Free(r)
}

// Free is [Request.Free].
func (l Locked) Free(r Request) {
	if !r.live() {
		return
	}
	e := l.engine
	if r.slot.kind == Persistent {
		l.Free(r.slot.active)
		if r.slot.free != nil {
			r.slot.free()
		}
	}
	if !r.slot.reported && e.orphanErr == nil {
		e.orphanErr = r.slot.unreported()
	}
	r.slot.resume()
	e.release(r.slot)
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Done returns a channel that is closed when the operation is complete.
func (r Request) Done() <-chan struct{} {
	if r.slot == nil {
		return closed
	}
	e := r.slot.engine
	e.lock()
	defer e.leave()
	if !r.ready() {
		e.spinBriefly(r.ready)
	}
	current := r.current()
	if current == nil {
		return closed
	}
	if current.ready() {
		current.reported = true
		return closed
	}
	if x := current.extend(); x.done == nil {
		x.done = make(chan struct{})
		e.background.watchers++
	}
	e.summon()
	return current.done
}

func (e *Engine) closeDone(r *request) {
	if r.done != nil {
		close(r.done)
		r.done, r.reported = nil, true
		e.background.watchers--
		e.waiting.wokeOther = true
	}
}
