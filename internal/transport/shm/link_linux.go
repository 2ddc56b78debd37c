package shm

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A link is this rank's end of a pair.
type link struct {
	out, in *lane
	desk    *desk // the peer's
	owner   *Transport

	fence    atomic.Uint32
	produced uint32 // cells written to out
	limit    uint32 // produced may reach this without asking the receiver
	consumed uint32 // cells read from in
	urgent   uint32 // the position after the last urgent cell

	proc    group.Proc
	index   int  // the peer's, on this host
	refused bool // out had no room at the last try, and no nudge has followed
	noted   bool // it is in owner.stalled
	watched bool

	reserved uint32 // the word of the frame that Reserve began
	stocks   [chunkClasses]stock
}

const (
	// pushMax bounds what a receiver may have to copy twice.
	pushMax = 256 << 10
	// claimAhead is how many cells are fetched for writing after each send. The
	// receiver's prefetcher keeps taking them, and so they come back all at once.
	claimAhead = 8
)

func (l *link) Limits() transport.Limits {
	return transport.Limits{Frame: largeChunk, Push: pushMax, Direct: true}
}

func (l *link) Send(h *transport.Header, payload []byte) bool {
	if len(payload) <= inlineMax && l.produced != l.limit {
		c := &l.out.cells[l.produced%ringCells]
		if len(payload) == 8 { // One number: not worth a call.
			*(*[8]byte)(c.payload[:]) = [8]byte(payload)
		} else {
			copy(c.payload[:], payload)
		}
		l.publish(c, h, uint32(len(payload)))
		return true
	}
	room := l.Reserve(len(payload))
	if room == nil {
		return false
	}
	cpu.Overwrite(room, payload)
	l.Commit(h)
	if len(room) > inlineMax && len(room) <= smallChunk {
		l.stocks[0].prepare(len(room))
	}
	return true
}

func (l *link) Reserve(n int) []byte {
	if l.produced == l.limit {
		if l.limit = l.out.consumed.Load() + ringCells; l.produced == l.limit {
			return l.refuse()
		}
	}
	l.reserved = uint32(n)
	if n <= inlineMax {
		l.refused = false
		return l.out.cells[l.produced%ringCells].payload[:n]
	}
	s := &l.stocks[classOf(n)]
	if !s.ready() {
		return l.refuse()
	}
	chunk := s.take()
	l.reserved |= uint32(chunk) << chunkShift
	l.refused = false
	return s.bytes(chunk, n)
}

func (l *link) refuse() []byte {
	l.refused = true
	l.note()
	if l.owner.armed && l.out.wantRoom.Swap(1) == 0 {
		// Room that was made just before this went unannounced, so look again.
		l.owner.receiver.Wake()
	}
	return nil
}

// note remembers that the peer may have to be nudged.
func (l *link) note() {
	if !l.noted {
		l.noted = true
		l.owner.stalled = append(l.owner.stalled, l)
	}
}

func (l *link) Commit(h *transport.Header) {
	l.publish(&l.out.cells[l.produced%ringCells], h, l.reserved)
}

func (l *link) publish(c *cell, h *transport.Header, word uint32) {
	c.setHeader(h)
	// A locked store would come late enough for the receiver to take the line back first.
	cpu.Release32(&c.word, word|lapOf(l.produced))
	ahead := (l.produced + 2) % ringCells
	cpu.Claim(&l.out.cells[ahead].header[0], int(min(claimAhead, ringCells-ahead))*line)
	l.produced++
	if h.Flags&transport.Urgent != 0 {
		l.urgent = l.produced
		l.note()
	}
	// The fence puts the cell before these loads, and the receiver stores these flags
	// before it polls for the last time. So one side always sees the other.
	l.fence.Store(0)
	if l.out.watched.Load() == 0 {
		l.knock()
	}
	if l.desk.armed.Load() != 0 {
		l.owner.wake(l.index)
	}
}

func (l *link) knock() {
	self := l.owner.self
	l.desk.knocks[self/64].Or(1 << (self % 64))
	l.desk.knocked.Store(1)
}

func (l *link) Stream(h *transport.Header, data []byte) int {
	piece := largeChunk
	if l.stocks[classOf(bulkChunk)].keep > 0 {
		piece = min(max(len(data)/fewestPieces&^(largeChunk-1), largeChunk), bulkChunk)
	}
	return transport.StreamFrames(l, h, data, piece)
}

func (l *link) Flush() bool { return true }

func (l *link) Tally() (sent, delivered uint32) { return l.produced, l.consumed }
