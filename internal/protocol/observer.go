package protocol

import (
	"iter"
	"slices"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/transport"
)

// An Observer attaches tracing, checking or failure handling to an engine. Its methods
// are called with the engine locked.
type Observer interface {
	// Reserved, Made and Freed follow the life of a context's id.
	Reserved(ContextID)
	Made(*Context)
	Freed(ContextID)
	// GivenUp says that a wait of the library's own, in a context, is to end for a cause.
	GivenUp(c *Context, cause error)
	// Frame handles a control frame of the observer's own, and reports whether it was one.
	Frame(from *Peer, h *transport.Header, words Words) bool

	// The rest are called only once the observer is active.

	// Closed returns the reason why nothing can be sent or received in a context, or nil.
	Closed(*Context) error
	// Starting sees a send before its envelope leaves, and a receive before it is matched.
	Starting(*Transfer)
	// Unmatched sees a receive or probe that has found no message. It may fail or suspend it.
	Unmatched(*Transfer)
	// Unexpected sees a message that has found no receive, and reports whether it has refused it.
	Unexpected(match.Entry) bool
	// Reporting precedes the program's look at a result, and Releasing the end of a request.
	Reporting(*progress.Operation)
	Releasing(*progress.Operation)
}

// NopObserver is an [Observer] that does nothing, for others to embed.
type NopObserver struct{}

//revive:disable:exported The interface explains them.

func (NopObserver) Reserved(ContextID)                         {}
func (NopObserver) Made(*Context)                              {}
func (NopObserver) Freed(ContextID)                            {}
func (NopObserver) GivenUp(*Context, error)                    {}
func (NopObserver) Frame(*Peer, *transport.Header, Words) bool { return false }
func (NopObserver) Closed(*Context) error                      { return nil }
func (NopObserver) Starting(*Transfer)                         {}
func (NopObserver) Unmatched(*Transfer)                        {}
func (NopObserver) Unexpected(match.Entry) bool                { return false }
func (NopObserver) Reporting(*progress.Operation)              {}
func (NopObserver) Releasing(*progress.Operation)              {}

//revive:enable:exported

// ObserverOf returns the engine's observer of type T, or the zero value.
func ObserverOf[T Observer](e *Engine) (found T) {
	for _, o := range e.observers {
		if found, ok := o.(T); ok {
			return found
		}
	}
	return found
}

func (e *Engine) starting(t *Transfer) {
	for _, o := range e.active {
		o.Starting(t)
	}
}

// Locked is what an observer may do with its engine. It may keep it, for use whenever the engine is locked.
type Locked struct {
	progress.Locked
	e *Engine
}

// Locked extends the proof that the engine is locked.
func (e *Engine) Locked(l progress.Locked) Locked { return Locked{l, e} }

// Engine returns the engine.
func (l Locked) Engine() *Engine { return l.e }

// Attach adds an observer. It is only for the functions that are given to [New].
func (l Locked) Attach(o Observer) { l.e.observers = append(l.e.observers, o) }

// Activate shows an observer every transfer from now on, so all fast paths miss.
func (l Locked) Activate(o Observer) {
	if !slices.Contains(l.e.active, o) {
		l.e.active, l.e.core.Disabled = append(l.e.active, o), true
	}
}

// Peer returns the state of a process.
func (l Locked) Peer(proc group.Proc) *Peer { return l.e.peer(proc) }

// Peers yields the processes that have been used and are not lost.
func (l Locked) Peers() iter.Seq[*Peer] {
	return func(yield func(*Peer) bool) {
		for _, p := range l.e.peers {
			if p != nil && p.Lost == nil && !yield(p) {
				return
			}
		}
	}
}

// Contexts returns subcontext 0 of each context by its id, and nil for an id that is only
// reserved. The caller must not change the map.
func (l Locked) Contexts() map[ContextID]*Context { return l.e.contexts }

// Transfer returns nil unless an operation is a send, a receive or a probe.
func (l Locked) Transfer(op *progress.Operation) *Transfer { return l.e.transferOf(op) }

// Unexpected returns the queue of unexpected messages, which the caller must not change.
func (l Locked) Unexpected() *match.Messages { return &l.e.core.Unexpected }

// Discard removes an unexpected message. It returns its sender, if that waits for an answer.
func (l Locked) Discard(entry match.Entry) (waiting *Peer) {
	_, m := l.e.removeUnexpected(entry)
	if l.e.dropBuffer(m.Buffer); senderWaits(&m) {
		return l.e.peer(m.From)
	}
	return nil
}

// Refused ends the wait of a send for its answer, since the receiver has discarded the message.
// The send fails with the error that why returns.
func (l Locked) Refused(index uint32, why func(*Context) error) {
	t := l.e.transferAt(index)
	t.Err = why(t.Context)
	t.Signal(eventReply)
}

// CancelReceives cancels all posted receives that accept an envelope.
func (l Locked) CancelReceives(envelope match.Key) {
	for posted := &l.e.core.Posted; posted.Find(envelope) != 0; {
		l.e.transferAt(posted.Request(posted.Find(envelope))).cancel(nil)
	}
}
