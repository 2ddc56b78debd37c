package protocol

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/transport"
)

var errCancelled = errclass.Cancelled.Errorf("the request was cancelled")

// CancelledFor returns the error of an operation that was cancelled because its context ended with cause.
func CancelledFor(cause error) error {
	return errclass.Cancelled.Errorf("%w, so the operation was cancelled", cause)
}

// cancel tries to withdraw t, which then ends with cause unless that is nil.
func (t *Transfer) cancel(cause error) {
	cause = cmp.Or(cause, errCancelled)
	switch {
	case t.Entry != 0 || t.Awaits&eventEnvelope != 0 && !t.Reported():
		t.Fail(cause)
	case t.Kind != core.Sending || t.Peer == nil || t.Peer.Lost != nil:
	case t.Err != nil || t.Reported() || t.Awaits&eventCancel != 0:
	default:
		// Only the receiver knows whether the message has been matched.
		t.Awaits, t.ReadyEarly, t.cancelCause = t.Awaits|eventCancel, false, cause
		t.Peer.SendControl(t.envelope(opCancel, transport.Urgent))
	}
}

// onCancel withdraws a message if it is still unmatched, and tells its sender.
func (p *Peer) onCancel(h *transport.Header) {
	e, envelope := p.engine, core.EnvelopeOf(h)
	reply := transport.Header{Op: opCancelReply, ID: h.ID}
	if entry := e.core.Unexpected.FindSend(envelope); entry != 0 {
		e.Locked(e.locked).Discard(entry)
		reply.Flags = flagCancelled
	} else if m := e.probed[envelope]; m != nil {
		m.receiveToTemporary()
	}
	p.SendControl(reply)
}

func (t *Transfer) onCancelReply(h *transport.Header) {
	events := eventCancel
	if h.Flags&flagCancelled != 0 {
		t.Err = t.cancelCause
		events |= eventReply
	}
	t.ReadyEarly = t.Mode == Buffered
	t.Signal(events)
}
