package engine

import (
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/transport"
)

var (
	errCancelled      = errclass.Cancelled.Errorf("the request was cancelled")
	errNotCancellable = errclass.Request.Errorf("a request of this kind cannot be cancelled")
)

// Cancel tries to withdraw the operation. If it succeeds, the operation ends with
// an error of class Cancelled; otherwise it completes as usual. Either way a
// wait for it does not depend on what the other rank's program does.
func (r Request) Cancel() error {
	if r.slot == nil {
		return nil
	}
	e := r.slot.engine
	e.lock()
	if current := r.current(); current != nil && current.extras != nil && current.cancel != nil {
		cancel := current.cancel
		e.unlock()
		cancel()
		return nil
	}
	defer e.leave()
	err := Locked{e}.Cancel(r)
	// This rank judges its own messages, so the very next test can have the verdict.
	for s := r.current(); s != nil && s.awaits&eventVerdict != 0 && s.peer.proc == e.Self() && e.progress(); {
		s = r.current()
	}
	return err
}

// Cancel is [Request.Cancel], for all but custom requests.
func (l Locked) Cancel(handle Request) error {
	e, r := l.engine, handle.current()
	switch {
	case r == nil && handle.live():
		return errclass.Request.Errorf("an inactive persistent request cannot be cancelled")
	case r == nil:
	case r.kind == Sending:
		e.cancelSend(r)
	case r.kind == Receiving || r.kind == Probing:
		if r.entry != 0 {
			e.fail(r, errCancelled)
		}
	default:
		return errNotCancellable
	}
	return nil
}

func (e *Engine) cancelSend(r *request) {
	switch {
	case r.peer == nil || r.err != nil || r.reported || r.awaits&eventVerdict != 0 || e.unreachable(r.peer) != nil:
	case r.awaits == 0 && r.extras != nil && r.then != nil: // Its callback is due.
	case r.awaits&eventEnvelope != 0:
		e.fail(r, errCancelled)
	default:
		// Only the receiver knows whether the message has been matched.
		r.awaits |= eventVerdict
		e.tell(r.peer, r.envelope(opCancel, transport.Urgent))
	}
}

// judgeCancel withdraws a message if it is still unmatched, and tells its sender.
func (e *Engine) judgeCancel(p *peer, h *transport.Header) {
	verdict := transport.Header{Op: opVerdict, ID: h.ID}
	envelope := envelopeOf(h)
	if entry := e.unexpected.FindSend(envelope); entry != 0 {
		_, m := e.removeUnexpected(entry)
		e.drop(m.parcel)
		verdict.Flags = flagCancelled
	} else {
		e.relieveClaimed(envelope)
	}
	e.tell(p, verdict)
}

func (e *Engine) drop(held *parcel) {
	switch {
	case held == nil:
	case held.arriving:
		held.dropped = true
	default:
		e.parcels.put(held)
	}
}

func (e *Engine) takeVerdict(r *request, cancelled bool) {
	events := eventVerdict
	if cancelled {
		r.err = errCancelled
		events |= eventReply
	}
	e.occur(r, events)
}
