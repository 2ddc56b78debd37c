package protocol

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// receiver is the engine as its transports see it. It implements [transport.Receiver].
type receiver Engine

func (rx *receiver) Deliver(from group.Proc, h *transport.Header, payload []byte) bool {
	p, finished := (*Engine)(rx).peer(from), rx.locked.Finished()
	if p.Lost != nil {
		return true
	}
	switch h.Op {
	case opEager, opEagerFirst, opRTS:
		p.onEnvelope(h, payload)
	case opEagerNext, opData:
		p.onFragment(h, payload, len(payload))
	default:
		p.onControl(h, payload)
	}
	return rx.locked.WantsMore(finished)
}

func (rx *receiver) Place(from group.Proc, h *transport.Header) []byte {
	p := (*Engine)(rx).peer(from)
	if h.Op != opEagerNext && h.Op != opData || p.Lost != nil {
		return nil
	}
	switch t, in := p.destination(h); {
	case in != nil:
		return rx.core.Buffers.Bytes(in.buffer)[in.filled:in.size]
	case t.contiguous() && t.length <= t.Status.Size:
		return t.Data.Bytes()[t.moved:t.length]
	}
	return nil
}

func (rx *receiver) Placed(from group.Proc, h *transport.Header, n int) bool {
	p, finished := (*Engine)(rx).peer(from), rx.locked.Finished()
	if p.Lost == nil {
		p.onFragment(h, nil, n)
	}
	return rx.locked.WantsMore(finished)
}

func (rx *receiver) Lost(proc group.Proc, cause error) { (*Engine)(rx).peer(proc).Lose(cause) }

// onEnvelope handles the first frame of a message.
func (p *Peer) onEnvelope(h *transport.Header, payload []byte) {
	e, envelope := p.engine, core.EnvelopeOf(h)
	index := e.core.Posted.Take(envelope)
	if index != 0 && e.core.Slot(index).Accepts(h, len(payload)) {
		e.core.Deliver(e.core.Slot(index), h, payload)
		e.locked.Delivered()
		return
	}
	size := len(payload)
	if h.Op != opEager {
		size = int(Words(payload).At(0))
	}
	if index == 0 {
		p.addUnexpected(h, size, payload)
		return
	}
	var m match.Message
	core.Describe(&m, p.Proc, h, size)
	t := e.transferAt(index)
	switch t.match(envelope, &m); h.Op {
	case opEager:
		t.receiveWhole(payload)
	case opEagerFirst:
		t.Awaits, t.length = eventPayload, m.Size
		t.inflow = inflow{receive: t}
		p.inflows.Push(&t.inflow)
	default:
		t.onRTS(h.ID, h.Flags, payload)
	}
}

// addUnexpected keeps a message that no receive asks for yet.
func (p *Peer) addUnexpected(h *transport.Header, size int, payload []byte) {
	e := p.engine
	var buffer uint32
	if h.Op == opEagerFirst {
		buffer = e.core.Buffers.Get(size)
		e.arriving[buffer] = &inflow{buffer: buffer, size: size}
		p.inflows.Push(e.arriving[buffer])
	} else {
		buffer = e.core.Buffers.Get(len(payload))
		copy(e.core.Buffers.Bytes(buffer), payload)
	}
	e.core.Unexpected.Reserve()
	entry := e.core.AddUnexpected(p.Proc, h, size, buffer)
	p.throttleIfOver()
	for _, o := range e.active {
		if o.Unexpected(entry) {
			return
		}
	}
	e.answerProbes(core.EnvelopeOf(h))
}

// removeUnexpected takes a message out of the queue. Its buffer is then the caller's.
func (e *Engine) removeUnexpected(entry match.Entry) (match.Key, match.Message) {
	envelope, m := e.core.Unexpected.Key(entry), *e.core.Unexpected.Message(entry)
	e.core.RemoveUnexpected(entry)
	e.resumeIfUnder()
	return envelope, m
}

// senderWaits reports whether the send of a message completes only once it is answered.
func senderWaits(m *match.Message) bool { return m.Op == opRTS || m.Flags&flagSynchronous != 0 }

// An inflow is where the fragments of an eager message go: into a receive, or else into an unexpected buffer.
type inflow struct {
	receive      *Transfer
	buffer       uint32
	filled, size int
	matched      *Transfer // gets the buffer once it is full
	dropped      bool      // the buffer is to be freed once it has ended
	ended        bool      // no more fragments will come
}

// dropBuffer frees an unexpected buffer, as soon as no more fragments will come into it.
func (e *Engine) dropBuffer(buffer uint32) {
	if in := e.arriving[buffer]; in != nil && !in.ended {
		in.dropped = true
		return
	}
	delete(e.arriving, buffer)
	e.core.Buffers.Put(buffer)
}

// endInflow follows the last fragment of an unexpected message, or the loss of its sender.
func (e *Engine) endInflow(in *inflow) {
	if in.ended = true; in.filled == in.size {
		if delete(e.arriving, in.buffer); in.matched != nil {
			in.matched.receiveWhole(e.core.Buffers.Bytes(in.buffer)[:in.size])
		}
	}
	if in.dropped {
		e.dropBuffer(in.buffer)
	}
}

// destination returns the receive that a fragment belongs to, or else its unexpected message.
func (p *Peer) destination(h *transport.Header) (*Transfer, *inflow) {
	if h.Op == opData {
		return p.engine.transferAt(h.ID), nil
	}
	in := *p.inflows.First()
	if in.receive != nil {
		return in.receive, nil
	}
	return nil, in
}

// onFragment accounts for n more bytes of a stream. They are in fragment, or already placed.
func (p *Peer) onFragment(h *transport.Header, fragment []byte, n int) {
	e := p.engine
	t, in := p.destination(h)
	if in != nil {
		copy(e.core.Buffers.Bytes(in.buffer)[in.filled:], fragment)
		if in.filled += n; in.filled == in.size {
			e.endInflow(p.inflows.Pop())
		}
		return
	}
	if fragment == nil {
		t.moved += n
	} else {
		t.append(fragment)
	}
	if t.moved == t.length {
		if h.Op == opEagerNext {
			p.inflows.Pop()
		}
		t.Signal(eventPayload)
	}
}

func (p *Peer) onControl(h *transport.Header, words Words) {
	switch e := p.engine; h.Op {
	case opFIN:
		e.transferAt(h.ID).Signal(eventReply)
	case opCTS:
		e.transferAt(h.ID).onCTS(h, words)
	case opPutCTS:
		e.transferAt(h.ID).onPutCTS(h, words)
	case opPutFIN:
		e.transferAt(h.ID).onPutFIN(h)
	case opCancel:
		p.onCancel(h)
	case opCancelReply:
		e.transferAt(h.ID).onCancelReply(h)
	case opThrottle:
		p.EagerLimit = -1
	case opResume:
		p.EagerLimit = p.limits.Frame
	case opAskCredit:
		p.SendControl(transport.Header{Op: opCredit, Stamp: h.Stamp})
	case opCredit:
		p.Credits += int(h.Stamp)
	case opAskFinished:
		p.asker = true
		p.answerFinish()
		e.locked.WakePeers()
	case opFinished:
		p.onFinished(h)
	case opText:
		p.onText(words)
	default:
		for _, o := range e.observers {
			if o.Frame(p, h, words) {
				return
			}
		}
		p.Lose(errclass.Intern.Errorf("it sent a frame of the unknown kind %d", h.Op))
	}
}
