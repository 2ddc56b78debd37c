package engine

import (
	"iter"
	"math"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A RequestKind says what a request does.
type RequestKind uint8

// The kinds of request. A finished or null request has the kind Null.
const (
	Null RequestKind = iota
	Sending
	Receiving
	Probing
	Running // a Task
	Custom
	Persistent
)

// An event is something that must still happen before a request is done.
type event uint8

const (
	eventEnvelope event = 1 << iota // the envelope leaves this rank
	eventPayload                    // the stream ends
	eventReply                      // the peer answers
	eventVerdict                    // the peer answers a cancel
	eventMatch                      // a message is matched
	eventEnd                        // the task or custom operation ends
	eventTransfer                   // its get or put ends
)

// A request is a slot in the table of requests. Slots are reused, never freed.
type request struct {
	engine     *Engine
	slot       uint32
	generation uint32 // changes when the caller's handle expires
	nextFree   *request
	others     []*waiter // beyond the first
	operation
}

// An operation is the part of a request that is cleared for each use.
type operation struct {
	kind     RequestKind
	awaits   event
	flags    uint8 // of a send's envelope
	early    bool  // a buffered send: ready although it is not done
	reported bool  // the caller has learnt that it is ready
	detached bool  // nobody will wait for it
	grow     bool
	streamed bool // the payload travels, or has travelled, as a stream

	entry  match.Entry // in the queue of posted receives, or of probes
	remote uint32      // the slot of the peer's request
	moved  int         // bytes of the stream so far
	length int         // bytes in the stream

	context *Context
	peer    *peer
	data    datatype.Buffer
	status  Status
	err     error
	waiter  *waiter
	*extras
}

// extras are what few requests need, kept apart so that the rest stay small.
type extras struct {
	consumer Consumer
	done     chan struct{}
	then     func(Locked, *Status, error)

	task         Task
	followers    *request // the tasks that rest until this is complete
	nextFollower *request

	cancel func()
	claim  **Message // where a matched probe puts its message

	start  func(Locked) Request
	active Request
	free   func() // may be nil

	copied    *parcel // a buffered send's data
	allowance *Allowance
	ticket    uint64 // of the allowance

	rendezvous

	audit  *audit // in check mode
	traced bool   // a receive that the trace has yet to hear of

	nextFree *extras
}

// ready reports whether a wait for r can return.
func (r *request) ready() bool {
	return r.awaits == 0 || r.early && r.awaits&eventVerdict == 0
}

func (r *request) handle() Request { return Request{r, r.generation} }

const requestChunk = 64

type requestTable struct {
	// chunks is replaced, never changed, so that Lookup needs no lock.
	chunks     atomic.Pointer[[]*[requestChunk]request]
	free       *request
	freeExtras *extras
}

func (t *requestTable) at(slot uint32) *request {
	if chunks := t.chunks.Load(); chunks != nil && int(slot/requestChunk) < len(*chunks) {
		return &(*chunks)[slot/requestChunk][slot%requestChunk]
	}
	return nil
}

// all yields the requests that are in use.
func (t *requestTable) all() iter.Seq[*request] {
	return func(yield func(*request) bool) {
		for slot := uint32(0); t.at(slot) != nil; slot++ {
			if r := t.at(slot); r.kind != Null && !yield(r) {
				return
			}
		}
	}
}

func (e *Engine) newRequest(c *Context, kind RequestKind, awaits event) *request {
	if e.requests.free == nil {
		e.addSlots()
	}
	return e.requests.take(c, kind, awaits)
}

// take is newRequest for a table that has a free slot.
func (t *requestTable) take(c *Context, kind RequestKind, awaits event) *request {
	r := t.free
	t.free = r.nextFree
	r.kind, r.context, r.awaits = kind, c, awaits
	return r
}

func (e *Engine) addSlots() {
	t := &e.requests
	var chunks []*[requestChunk]request
	if old := t.chunks.Load(); old != nil {
		chunks = *old
	}
	chunk := new([requestChunk]request)
	for i := requestChunk - 1; i >= 0; i-- {
		r := &chunk[i]
		r.engine, r.slot, r.generation = e, uint32(len(chunks)*requestChunk+i), 1
		if r.slot != 0 { // Slot 0 is the id of messages that have no request.
			r.nextFree, t.free = t.free, r
		}
	}
	chunks = append(chunks, chunk)
	t.chunks.Store(&chunks)
}

func (r *request) extend() *extras {
	if r.extras == nil {
		t := &r.engine.requests
		if r.extras = t.freeExtras; r.extras == nil {
			r.extras = new(extras)
		}
		t.freeExtras = r.extras.nextFree
	}
	return r.extras
}

// occur records that events have happened, and acts on what follows.
func (e *Engine) occur(r *request, events event) {
	if r.awaits &^= events; !r.ready() {
		return
	}
	e.finished++
	if r.waiter != nil {
		e.notifyWaiters(r)
	}
	if r.extras != nil {
		e.notifyExtras(r)
	}
	if r.detached && r.awaits == 0 {
		e.recycleDetached(r)
	}
}

func (e *Engine) notifyExtras(r *request) {
	e.deregister(r)
	e.closeDone(r)
	if r.awaits != 0 {
		return
	}
	if r.copied != nil {
		e.releaseBuffered(r)
	}
	if r.then != nil {
		e.callbacks.push(r)
	}
	e.wakeFollowers(r)
}

func (e *Engine) queueOf(r *request) *match.Receives[*request] {
	if r.kind == Probing {
		return &e.probing
	}
	return &e.posted
}

// fail ends r with an error. No peer may still be able to touch its buffer,
// and a get or put of its own delays the end.
func (e *Engine) fail(r *request, err error) {
	if r.entry != 0 {
		e.queueOf(r).Remove(r.entry)
		r.entry = 0
	}
	r.err = err
	e.occur(r, r.awaits&^eventTransfer)
}

// wornOut is the generation at which a slot is retired, since a program may keep an
// expired handle for ever. It leaves room for the few expiries of one use.
const wornOut = math.MaxUint32 - 16

func (r *request) expire() { r.generation++ }

// release expires the caller's handle. The slot is reused once r is done.
func (e *Engine) release(r *request) {
	if r.awaits == 0 {
		r.expire()
		e.recycle(r)
		return
	}
	if r.suspended() {
		return
	}
	r.expire()
	r.detached = true
	if r.waiter != nil {
		e.notifyWaiters(r)
	}
	if r.extras != nil {
		e.closeDone(r)
	}
}

func (e *Engine) recycleDetached(r *request) {
	if e.orphanErr == nil {
		e.orphanErr = r.unreported()
	}
	r.expire() // The engine may have taken a handle of its own since it was freed.
	e.recycle(r)
}

func (e *Engine) recycle(r *request) {
	t := &e.requests
	if x := r.extras; x != nil {
		e.auditor.release(x.audit)
		*x = extras{nextFree: t.freeExtras}
		t.freeExtras = x
	}
	if r.operation = (operation{}); r.generation < wornOut {
		r.nextFree, t.free = t.free, r
	}
}

// unreported returns r's error as it reads to somebody who has not waited for r.
func (r *request) unreported() error {
	class := errclass.Of(r.err)
	if r.err == nil || class == errclass.Cancelled || r.engine.survivable(class) || r.err == errClosed { //nolint:errorlint // It is never wrapped.
		return nil
	}
	return class.Errorf("a request that nobody waited for failed (peer %d, tag %d): %w", r.status.Source, r.status.Tag, r.err)
}

// Unreported returns the error of a request that nobody waited for, if any.
func (e *Engine) Unreported() error {
	e.lock()
	defer e.unlock()
	for r := range e.requests.all() {
		if err := r.unreported(); err != nil {
			return err
		}
	}
	return e.orphanErr
}
