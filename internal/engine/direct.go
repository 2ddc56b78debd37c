package engine

import (
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/transport"
)

// An offered payload is copied once, straight between the two buffers, if the
// sender's is in the shared heap or the kernel will do it. Otherwise it streams.
const (
	// heapMin is the size from which a single copy pays for its round trip.
	heapMin = 4 << 10
	// shareMin is the size from which it pays for both sides to copy a part.
	shareMin = 32 << 10
	// kernelMin is the size from which the kernel's copy beats a stream.
	kernelMin = 64 << 10
	// partAlign keeps the two sides off each other's pages.
	partAlign = 4 << 10
)

// placeOf returns where a neighbour finds data: a Ref, with flagHeap, or else
// an address. Zero means that it cannot.
func (e *Engine) placeOf(p *peer, data datatype.Buffer) (place uint64, flags uint8) {
	if !p.neighbour || data.Type != nil || data.Size < heapMin {
		return 0, 0
	}
	if ref := e.config.Host.Locate(data.Bytes()); ref != 0 {
		return uint64(ref), flagHeap
	}
	// The request keeps the buffer alive until the peer is done with it, and
	// Go's heap does not move.
	return uint64(uintptr(data.Base)), 0
}

// fetch gets the payload of an offer that r has accepted.
func (e *Engine) fetch(r *request, p *peer, sendID uint32, m *message) {
	if p.lost != nil {
		e.fail(r, p.lost)
		return
	}
	r.awaits, r.length = eventPayload, r.status.Size
	taken := transport.Header{Op: opTaken, ID: sendID}
	if r.length == 0 {
		e.tell(p, taken)
		e.occur(r, eventPayload)
		return
	}
	if e.reachable(r, p, m) {
		own := e.share(r, p, sendID, m)
		if e.read(r, p, m, own) {
			e.tell(p, taken)
			if own == r.length {
				e.occur(r, eventPayload)
			}
			return
		}
	}
	r.streamed = true
	e.tell(p, transport.Header{Op: opClear, Flags: transport.Urgent, ID: sendID}, uint64(r.slot), uint64(r.length))
}

// reachable reports whether to copy from the sender's buffer.
func (e *Engine) reachable(r *request, p *peer, m *message) bool {
	if m.flags&flagHeap != 0 {
		return true
	}
	return m.place != 0 && p.kernelCopy && r.contiguous() && r.length >= kernelMin && e.crowded
}

// share asks a waiting sender to copy the later part of the payload, if that
// pays. It returns the length of the part that is left to the receiver.
func (e *Engine) share(r *request, p *peer, sendID uint32, m *message) int {
	if m.flags&flagAttended == 0 || e.crowded || r.length < shareMin || !r.contiguous() {
		return r.length
	}
	place, heap := e.placeOf(p, r.data)
	if heap != m.flags&flagHeap {
		return r.length
	}
	own := r.length / 2 &^ (partAlign - 1)
	e.tell(p, transport.Header{Op: opShare, Flags: heap | transport.Urgent, ID: sendID},
		uint64(r.slot), uint64(r.length), uint64(own), place)
	return own
}

// read copies the first n bytes of an offer, and reports whether it could.
func (e *Engine) read(r *request, p *peer, m *message, n int) bool {
	if m.flags&flagHeap == 0 {
		p.kernelCopy = e.config.Host.Read(p.proc, m.place, r.data.Bytes()[:n]) == nil
		return p.kernelCopy
	}
	source, err := e.config.Host.Map(transport.Ref(m.place), n)
	if err != nil {
		return false
	}
	r.absorb(source)
	r.moved = 0 // A sender that fails at its part streams from the start.
	return true
}

// writeShare copies the sender's part, or streams the whole payload if it cannot.
func (e *Engine) writeShare(p *peer, r *request, flags uint8, words []byte) {
	start := word(words, 2)
	part, place := r.data.Bytes()[start:word(words, 1)], word(words, 3)+start
	written := false
	if flags&flagHeap != 0 {
		target, err := e.config.Host.Map(transport.Ref(place), len(part))
		cpu.Overwrite(target, part)
		written = err == nil
	} else if p.kernelCopy {
		p.kernelCopy = e.config.Host.Write(p.proc, place, part) == nil
		written = p.kernelCopy
	}
	if written {
		e.tell(p, transport.Header{Op: opWritten, ID: uint32(word(words, 0))})
	} else {
		e.streamCleared(p, r, words)
	}
}

// streamCleared streams an offered payload, unless that has begun already. The
// words are the receiver's slot and the length that it wants.
func (e *Engine) streamCleared(p *peer, r *request, words []byte) {
	if !r.streamed {
		r.remote = uint32(word(words, 0))
		e.startStream(p, r, opData, int(word(words, 1)))
	}
}
