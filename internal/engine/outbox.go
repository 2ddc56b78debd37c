package engine

import (
	"slices"

	"github.com/covey-mpi/covey/internal/transport"
)

// An outbox holds what a peer's link had no room for. Envelopes keep their
// order, and so do streams; a long stream does not hold up the envelopes.
type outbox struct {
	controls  fifo[control]
	envelopes fifo[queued]
	streams   fifo[stream]
	isBusy    bool
}

// queued refers to a send, which may be cancelled and its slot reused meanwhile.
type queued struct {
	*request
	use uint32
}

type stream struct {
	*request
	op uint8
}

// slotUse marks r as queued, with a number that no earlier use of the slot had.
func (r *request) slotUse() uint32 {
	r.remote = r.generation
	return r.remote
}

func (q queued) stale() bool { return q.awaits&eventEnvelope == 0 || q.remote != q.use }

func (e *Engine) markBusy(p *peer) {
	if !p.isBusy {
		p.isBusy = true
		e.busy = append(e.busy, p)
	}
}

// tell sends a control frame, now or as soon as there is room.
func (e *Engine) tell(p *peer, h transport.Header, words ...uint64) {
	if p.lost != nil {
		return
	}
	if e.header = h; p.controls.empty() && p.link.Send(&e.header, e.encode(words...)) {
		if p.limits.Coalesces {
			p.link.Flush()
		}
		return
	}
	c := control{header: h, count: len(words)}
	copy(c.words[:], words)
	p.controls.push(c)
	e.markBusy(p)
}

// startStream sends the first length bytes of r's data.
func (e *Engine) startStream(p *peer, r *request, op uint8, length int) {
	r.awaits |= eventPayload
	r.length, r.streamed = length, true
	s := stream{r, op}
	if p.streams.empty() && p.controls.empty() {
		if e.pump(p, s); r.moved == length {
			r.awaits &^= eventPayload
			return
		}
	}
	p.streams.push(s)
	e.markBusy(p)
}

// packedFrame is the size in which scattered data are packed: small enough that
// the receiver unpacks one piece while the sender packs the next.
func packedFrame(p *peer) int {
	if p.neighbour {
		return min(p.limits.Frame, 8192)
	}
	return p.limits.Frame
}

// pump sends as much of a stream as the link has room for.
func (e *Engine) pump(p *peer, s stream) {
	e.header = transport.Header{Op: s.op, ID: s.remote}
	if s.flags&transport.Urgent != 0 {
		e.header.Flags = transport.Urgent
	}
	if s.data.Type == nil {
		s.moved += p.link.Stream(&e.header, s.data.Bytes()[s.moved:s.length])
		return
	}
	piece := min(max(packedFrame(p), s.length/16&^(transport.Grain-1)), p.limits.Frame)
	for s.moved < s.length {
		room := p.link.Reserve(min(piece, s.length-s.moved))
		if room == nil {
			return
		}
		s.moved += s.data.Gather(room, s.moved)
		p.link.Commit(&e.header)
	}
}

func (e *Engine) drainOutboxes() bool {
	moved := false
	for i := 0; i < len(e.busy); i++ {
		if e.drain(e.busy[i]) {
			moved = true
		}
	}
	e.busy = slices.DeleteFunc(e.busy, func(p *peer) bool {
		p.isBusy = !p.controls.empty() || !p.envelopes.empty() || !p.streams.empty()
		return !p.isBusy
	})
	return moved
}

func (e *Engine) drain(p *peer) (moved bool) {
	for !p.controls.empty() {
		c := p.controls.first()
		if !p.link.Send(&c.header, e.encode(c.words[:c.count]...)) {
			return moved
		}
		p.controls.pop()
		moved = true
	}
	for !p.envelopes.empty() {
		if q := p.envelopes.first(); !q.stale() && !e.sendEnvelope(p, q.request) {
			break
		}
		p.envelopes.pop()
		moved = true
	}
	for !p.streams.empty() {
		s := *p.streams.first()
		before := s.moved
		e.pump(p, s)
		if s.moved < s.length {
			moved = moved || s.moved > before
			break
		}
		p.streams.pop()
		e.occur(s.request, eventPayload)
		moved = true
	}
	if moved && p.limits.Coalesces {
		p.link.Flush()
	}
	return moved
}

// Drain waits until everything that was sent has left this process. Sends that
// wait for a receive are not waited for.
func (e *Engine) Drain() error {
	return (&Context{engine: e}).Run(draining{})
}

type draining struct{}

func (draining) Advance(l Locked) (moved, done bool, err error) {
	done = len(l.engine.busy) == 0
	for _, p := range l.engine.peers {
		if p != nil && p.lost == nil && !p.link.Flush() {
			done = false
		}
	}
	return false, done, nil
}
