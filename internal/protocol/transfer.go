package protocol

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/progress"
)

// What a transfer may await.
const (
	eventMatch    = progress.End << iota // a message is matched
	eventEnvelope                        // the envelope leaves this rank
	eventPayload                         // the stream ends
	eventReply                           // the peer answers
	eventCancel                          // the peer answers a cancel
	eventCopy                            // its get or put ends
)

// A Transfer is a send, a receive or a probe on the general path. Until it is matched, its
// status has the rank and tag that it names. Its methods expect the engine locked.
type Transfer struct {
	*progress.Operation
	Context *Context
	// Peer is nil until a receive is matched.
	Peer *Peer
	Data datatype.Buffer
	Mode Mode

	flags    uint8 // of a send's envelope
	grow     bool  // see [Incoming.Grow]
	streamed bool  // the payload travels, or has travelled, as a stream
	served   bool  // see [Incoming.Served]
	consumer Consumer

	cancelCause error

	queuedAs uint32 // the generation with which it joined its peer's outbox, which a Free does not change
	remote   uint32 // the index of the peer's request
	moved    int    // bytes of the stream so far
	length   int    // bytes in the stream

	rendezvous
	buffered
	inflow inflow // of a receive that an eager message in fragments found posted

	take  bool // it is a matched probe
	taken *Message
}

func (c *Context) newTransfer(kind core.Kind, rank, tag int, awaits progress.Events) *Transfer {
	op := c.engine.locked.New(&c.core, kind, awaits)
	op.Status.Source, op.Status.Tag = rank, tag
	return c.engine.transferIn(op, c)
}

// transferIn makes an operation a transfer.
func (e *Engine) transferIn(op *progress.Operation, c *Context) *Transfer {
	for int(op.Index) >= len(e.transfers) {
		e.transfers = append(e.transfers, nil)
	}
	t := e.transfers[op.Index]
	if t == nil {
		t = &Transfer{Operation: op}
		e.transfers[op.Index] = t
	}
	t.Context = c
	return t
}

// transferOf returns nil if an operation is no transfer.
func (e *Engine) transferOf(op *progress.Operation) *Transfer {
	if op.Kind > core.Probing {
		return nil
	}
	return e.transfers[op.Index]
}

// transferAt returns the transfer that a frame or a queue names.
func (e *Engine) transferAt(index uint32) *Transfer {
	return e.transfers[e.locked.Operation(index).Index]
}

func (t *Transfer) engine() *Engine { return t.Context.engine }

func (t *Transfer) pattern() match.Key { return t.Context.core.Pattern(t.Status.Source, t.Status.Tag) }

// Unmatched reports whether t is a receive or probe that waits for a message.
func (t *Transfer) Unmatched() bool { return t.Awaits&eventMatch != 0 }
