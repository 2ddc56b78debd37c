package ring

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// An End is one rank's end of a pair of rings.
type End struct {
	out, in *ring
	peer    *Control

	fence    atomic.Uint32
	produced uint32 // cells written to out
	limit    uint32 // produced may reach this without asking the receiver
	consumed uint32 // cells read from in
	reserved uint32 // the word of the frame that Reserve began

	// Proc is the process at the other end.
	Proc group.Proc
	// HasPeer says that the engine has a peer for it, so package core may read it.
	HasPeer bool
	self    uint32 // this rank's index on the host
	polled  bool

	chunks [chunkClasses]chunkPool
}

// MaxFrame is the longest payload that every End takes.
const MaxFrame = largeChunk

// prefetchCells is how many cells are fetched for writing after each send. The
// receiver's prefetcher keeps taking them, and so they come back all at once.
const prefetchCells = 8

// Send sends a frame if there is room. If wake is true, the caller must wake the peer.
func (e *End) Send(h *transport.Header, payload []byte) (sent, wake bool) {
	if len(payload) > inlineMax || e.produced == e.limit {
		return e.sendReserved(h, payload)
	}
	e.reserved = uint32(len(payload))
	cpu.Overwrite(e.out.cells[e.produced%ringCells].payload[:], payload)
	return true, e.Commit(h)
}

func (e *End) sendReserved(h *transport.Header, payload []byte) (sent, wake bool) {
	room := e.Reserve(len(payload))
	if room == nil {
		return false, false
	}
	cpu.Overwrite(room, payload)
	if wake = e.Commit(h); len(room) > inlineMax && len(room) <= smallChunk {
		e.chunks[0].prefetch(len(room))
	}
	return true, wake
}

// Reserve returns room for the payload of the next frame, or nil.
func (e *End) Reserve(n int) []byte {
	if e.produced == e.limit {
		if e.limit = e.out.consumed.Load() + ringCells; e.produced == e.limit {
			return nil
		}
	}
	e.reserved = uint32(n)
	if n <= inlineMax {
		return e.out.cells[e.produced%ringCells].payload[:n]
	}
	pool := &e.chunks[classOf(n)]
	if !pool.ready() {
		return nil
	}
	chunk := pool.take()
	e.reserved |= uint32(chunk) << chunkShift
	return pool.bytes(chunk, n)
}

// Commit sends the reserved frame, and reports whether the caller must wake the peer.
func (e *End) Commit(h *transport.Header) (wake bool) {
	c := &e.out.cells[e.produced%ringCells]
	c.setHeader(h)
	// A locked store would come late enough for the receiver to take the line back first.
	cpu.Release32(&c.word, e.reserved|lapOf(e.produced))
	ahead := (e.produced + 2) % ringCells
	cpu.PrefetchWrite(&e.out.cells[ahead].header[0], int(min(prefetchCells, ringCells-ahead))*line)
	e.produced++
	// The fence puts the cell before these loads, and the receiver stores these flags
	// before it polls for the last time. So one side always sees the other.
	e.fence.Store(0)
	if e.out.polled.Load() == 0 {
		e.peer.pending[e.self/64].Or(1 << (e.self % 64))
		e.peer.anyPending.Store(1)
	}
	return e.peer.Armed.Load() != 0
}

// FragmentSize returns the size of the frames in which so many bytes are best sent.
func (e *End) FragmentSize(length int) int {
	if e.chunks[classOf(bulkChunk)].keep == 0 {
		return largeChunk
	}
	return min(max(length/fewestFragments&^(largeChunk-1), largeChunk), bulkChunk)
}

// WantRoom asks the peer to wake this rank when it makes room, and reports whether the request is new.
func (e *End) WantRoom() bool { return e.out.wantRoom.Swap(1) == 0 }

// Counts returns how many frames have been sent and received. Both wrap.
func (e *End) Counts() (sent, received uint32) { return e.produced, e.consumed }

// Unread reports whether the peer may have yet to read the nth frame that was sent.
// It is exact for an urgent one.
func (e *End) Unread(n uint32) bool { return e.produced-n < e.produced-e.out.consumed.Load() }
