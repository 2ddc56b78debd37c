package protocol

import (
	"slices"

	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/transport"
)

// An outbox holds what a peer's link had no room for. Envelopes keep their
// order, and so do streams; a long stream does not hold up the envelopes.
type outbox struct {
	controls  progress.Queue[control]
	envelopes progress.Queue[queued]
	streams   progress.Queue[stream]
}

// A control is a frame that carries a few numbers and no user data.
type control struct {
	header transport.Header
	words  [MaxWords]uint64
	count  int
}

// queued refers to a send, which may be cancelled and its slot reused meanwhile.
type queued struct {
	*Transfer
	generation uint32
}

func (q queued) stale() bool { return q.Awaits&eventEnvelope == 0 || q.queuedAs != q.generation }

// queue has t's envelope sent when there is room.
func (p *Peer) queue(t *Transfer) {
	t.queuedAs = t.Generation
	p.envelopes.Push(queued{t, t.queuedAs})
	p.markBacklog()
}

type stream struct {
	*Transfer
	op uint8
}

func (p *Peer) markBacklog() {
	if !p.Backlog {
		p.Backlog = true
		p.engine.backlog = append(p.engine.backlog, p)
	}
}

// flush sends what the link holds back to share a system call.
func (p *Peer) flush() {
	if p != nil && p.limits.Coalesces {
		p.link.Flush()
	}
}

// SendControl sends a control frame, now or as soon as there is room.
func (p *Peer) SendControl(h transport.Header, words ...uint64) {
	if p.Lost != nil {
		return
	}
	e := p.engine
	if e.header = h; p.controls.Empty() && p.link.Send(&e.header, e.encode(words...)) {
		p.flush()
		return
	}
	c := control{header: h, count: len(words)}
	copy(c.words[:], words)
	p.controls.Push(c)
	p.markBacklog()
}

// startStream sends the first length bytes of t's data.
func (t *Transfer) startStream(op uint8, length int) {
	t.length, t.streamed = length, true
	p, s := t.Peer, stream{t, op}
	if p.streams.Empty() && p.controls.Empty() {
		if p.sendFragments(s); t.moved == length {
			return
		}
	}
	t.Awaits |= eventPayload
	p.streams.Push(s)
	p.markBacklog()
}

// packedFrame is the size in which scattered data are packed: small enough that
// the receiver unpacks one fragment while the sender packs the next.
func (p *Peer) packedFrame() int {
	if p.neighbour {
		return min(p.limits.Frame, 8192)
	}
	return p.limits.Frame
}

// sendFragments sends as much of a stream as the link has room for.
func (p *Peer) sendFragments(s stream) {
	h := &p.engine.header
	*h = transport.Header{Op: s.op, ID: s.remote, Flags: s.flags & transport.Urgent}
	if s.Data.Type == nil {
		s.moved += p.link.Stream(h, s.Data.Bytes()[s.moved:s.length])
		return
	}
	fragment := min(max(p.packedFrame(), s.length/16&^(transport.Grain-1)), p.frame())
	for s.moved < s.length {
		room := p.link.Reserve(min(fragment, s.length-s.moved))
		if room == nil {
			return
		}
		s.moved += s.Data.Gather(room, s.moved)
		p.link.Commit(h)
	}
}

func (e *Engine) sendBacklog() (moved bool) {
	for i := 0; i < len(e.backlog); i++ {
		if p := e.backlog[i]; p.sendBacklog() {
			p.flush()
			moved = true
		}
	}
	e.backlog = slices.DeleteFunc(e.backlog, func(p *Peer) bool {
		p.Backlog = !p.controls.Empty() || !p.envelopes.Empty() || !p.streams.Empty()
		return !p.Backlog
	})
	return moved
}

func (p *Peer) sendBacklog() (moved bool) {
	for ; !p.controls.Empty(); moved = true {
		if c := p.controls.First(); !p.link.Send(&c.header, p.engine.encode(c.words[:c.count]...)) {
			return moved
		}
		p.controls.Pop()
	}
	for ; !p.envelopes.Empty(); moved = true {
		if q := p.envelopes.First(); !q.stale() && !q.sendEnvelope() {
			break
		}
		p.envelopes.Pop()
	}
	p.answerFinish()
	for ; !p.streams.Empty(); moved = true {
		s := *p.streams.First()
		before := s.moved
		if p.sendFragments(s); s.moved < s.length {
			return moved || s.moved > before
		}
		p.streams.Pop()
		s.Signal(eventPayload)
	}
	return moved
}

// WaitSent waits until everything that was sent has left this process. Sends that
// wait for a receive are not waited for.
func (e *Engine) WaitSent() error { return e.Run(nil, flushing{e}) }

type flushing struct{ *Engine }

func (f flushing) Advance(l progress.Locked) (moved, done bool, err error) {
	done = len(f.backlog) == 0
	for p := range f.Locked(l).Peers() {
		if !p.link.Flush() {
			done = false
		}
	}
	return false, done, nil
}
