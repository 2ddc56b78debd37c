package engine

import (
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// receiver is the engine as its transports see it.
type receiver Engine

// An inflow is where a pushed payload goes: into a receive, or into a parcel.
type inflow struct {
	request *request
	parcel  *parcel
}

func (rx *receiver) Deliver(from group.Proc, h *transport.Header, payload []byte) bool {
	e := (*Engine)(rx)
	p, finished := e.peer(from), e.finished
	if p.lost != nil {
		return true
	}
	switch h.Op {
	case opEager, opPush, opRTS:
		e.arrive(p, h, payload)
	case opPushed, opData:
		e.flow(p, h, payload, len(payload))
	default:
		e.obey(p, h, payload)
	}
	return finished == e.finished || e.wantsMore()
}

// wantsMore reports whether to read on after a request has finished. If its
// caller is about to post the next receive, the next message is better left
// where it is than copied aside. But that is not worth a pass over many tasks.
func (e *Engine) wantsMore() bool {
	return e.posted.Len() > 0 && (len(e.tasks) == 0 || e.hasManyTasks())
}

func (rx *receiver) Place(from group.Proc, h *transport.Header) []byte {
	e := (*Engine)(rx)
	if h.Op != opPushed && h.Op != opData {
		return nil
	}
	switch in := e.inflowOf(e.peer(from), h); {
	case in.parcel != nil:
		return in.parcel.bytes[in.parcel.filled:]
	case in.request != nil && in.request.contiguous() && in.request.length <= in.request.status.Size:
		return in.request.data.Bytes()[in.request.moved:in.request.length]
	}
	return nil
}

func (rx *receiver) Placed(from group.Proc, h *transport.Header, n int) bool {
	e := (*Engine)(rx)
	finished := e.finished
	e.flow(e.peer(from), h, nil, n)
	return finished == e.finished || e.wantsMore()
}

func (rx *receiver) Lost(proc group.Proc, cause error) {
	Locked{(*Engine)(rx)}.Lose(proc, cause)
}

func (rx *receiver) Wake() { rx.background.ring() }

// arrive handles an envelope.
func (e *Engine) arrive(p *peer, h *transport.Header, payload []byte) {
	envelope := envelopeOf(h)
	r := e.posted.Take(envelope)
	if r != nil && h.Op == opEager && h.Flags == 0 && r.extras == nil && len(payload) <= r.data.Size && datatype.Kind(h.Kind) == r.data.Kind {
		// The path of most messages.
		fill(r.data, payload)
		r.entry = 0
		r.status.whole(h, len(payload))
		e.received.count(len(payload))
		e.occur(r, eventMatch)
		return
	}
	m := message{size: len(payload), stamp: h.Stamp, from: p.proc, kind: datatype.Kind(h.Kind), op: h.Op, flags: h.Flags}
	if h.Op != opEager {
		m.size = int(word(payload, 0))
	}
	if h.Op == opRTS {
		m.key = keyIn(payload)
	}
	if r == nil {
		e.hold(p, envelope, &m, payload)
		return
	}
	e.accept(r, p, envelope, &m)
	switch h.Op {
	case opEager:
		r.absorb(payload)
		e.occur(r, eventMatch)
	case opPush:
		r.awaits, r.length = eventPayload, m.size
		p.pushes.push(inflow{request: r})
	default:
		e.onRTS(r, p, h.ID, &m)
	}
}

// hold keeps a message that no receive asks for yet.
func (e *Engine) hold(p *peer, envelope match.Key, m *message, payload []byte) {
	if m.op != opRTS && m.size > 0 {
		m.parcel = e.parcels.get(m.size)
		if m.op == opEager {
			copy(m.parcel.bytes, payload)
		} else {
			m.parcel.arriving = true
			p.pushes.push(inflow{parcel: m.parcel})
		}
	}
	*e.unexpected.Add(envelope) = *m
	if e.charge(p, m); e.anyLost && e.screenArrival(envelope) {
		return
	}
	if e.probing.Len() > 0 {
		e.answerProbes(envelope)
	}
}

func (e *Engine) removeUnexpected(entry match.Entry) (match.Key, message) {
	envelope, m := e.unexpected.Key(entry), *e.unexpected.Value(entry)
	e.unexpected.Remove(entry)
	e.refund(&m)
	return envelope, m
}

// inflowOf returns where a piece of a stream belongs: nowhere, if its peer is lost.
func (e *Engine) inflowOf(p *peer, h *transport.Header) inflow {
	switch {
	case p.lost != nil:
		return inflow{}
	case h.Op == opData:
		return inflow{request: e.requests.at(h.ID)}
	}
	return *p.pushes.first()
}

// flow accounts for n more bytes of a stream. They are in piece, or already placed.
func (e *Engine) flow(p *peer, h *transport.Header, piece []byte, n int) {
	in := e.inflowOf(p, h)
	if held := in.parcel; held != nil {
		copy(held.bytes[held.filled:], piece)
		if held.filled += n; held.filled == len(held.bytes) {
			p.pushes.pop()
			e.arrived(held)
		}
		return
	}
	r := in.request
	if r == nil {
		return
	}
	if piece == nil {
		r.moved += n
	} else {
		r.absorb(piece)
	}
	if r.moved == r.length {
		if h.Op == opPushed {
			p.pushes.pop()
		}
		e.occur(r, eventPayload)
	}
}

// arrived acts on what became of a parcel's message while it was arriving.
func (e *Engine) arrived(held *parcel) {
	held.arriving = false
	if held.heir != nil {
		e.unpack(held.heir, held)
	} else if held.dropped {
		e.parcels.put(held)
	}
}

// obey handles a control frame.
func (e *Engine) obey(p *peer, h *transport.Header, payload []byte) {
	switch h.Op {
	case opFIN:
		e.occur(e.requests.at(h.ID), eventReply)
	case opCTS:
		e.onCTS(e.requests.at(h.ID), h, payload)
	case opPutCTS:
		e.onPutCTS(e.requests.at(h.ID), h, payload)
	case opPutFIN:
		e.onPutFIN(e.requests.at(h.ID), h)
	case opCancel:
		e.judgeCancel(p, h)
	case opVerdict:
		e.takeVerdict(e.requests.at(h.ID), h.Flags&flagCancelled != 0)
	case opSite:
		e.auditor.hear(p.proc, h.ID, payload)
	case opRefused, opRevoke, opObituary, opAgree, opCause, opDecline, opAbandon:
		e.obeyRecovery(p, h, payload)
	case opThrottle:
		p.eager, e.budget.wasThrottled = -1, true
	case opResume:
		p.eager = p.limits.Frame
	case opAskCredit:
		e.tell(p, transport.Header{Op: opCredit, Stamp: h.Stamp})
	case opCredit:
		p.credits.available += int(h.Stamp)
	default:
		Locked{e}.Lose(p.proc, errclass.Intern.Errorf("it sent a frame of the unknown kind %d", h.Op))
	}
}
