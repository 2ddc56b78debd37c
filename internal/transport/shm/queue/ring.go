package queue

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/transport"
)

const (
	ringCells  = 256
	ringInline = 32
	// announceEvery is how many cells are read before the sender is told.
	announceEvery = ringCells / 4
	// prefetchCells is how many cells are fetched for writing after each send. The
	// receiver's prefetcher keeps taking them, and so they come back all at once.
	prefetchCells = 8
)

// A ring carries the frames of one sender. It lies in the receiver's memory.
type ring struct {
	consumed atomic.Uint32 // brought up to date now and then
	_        [linePair - 4]byte

	wantRoom atomic.Uint32 // the sender may be asleep until there is room
	_        [linePair - 4]byte

	cells [ringCells]ringCell
}

// noRing stays empty. It spares the polls of an end a test for nil.
var noRing ring

// A ringCell is one cache line. Its word is written last.
type ringCell struct {
	header  header
	word    atomic.Uint32
	payload [ringInline]byte
}

// A word holds the length of a payload, and its place: a chunk, or a cell of the sender's
// pool. In a ring it also holds the lap, so that a cell from the lap before does not look new.
const (
	placeShift = 17
	toInbox    = 1 << 30 // only in End.reserved
	lapBit     = 1 << 31
)

func lengthOf(word uint32) int { return int(word % (1 << placeShift)) }
func placeOf(word uint32) int  { return int(word % toInbox >> placeShift) }

// lapOf returns the lap bit of the cell at a position. The first lap sets it.
func lapOf(position uint32) uint32 { return ^(position / ringCells) << 31 }

// raiseLimit reports whether the receiver has made room in a ring that was full.
func (e *End) raiseLimit() bool {
	e.limit = e.out.get().consumed.Load() + ringCells
	return e.produced != e.limit
}

func (e *End) commitToRing(h *transport.Header) (wake bool) {
	out := e.out.get()
	c := &out.cells[e.produced%ringCells]
	c.header.set(h)
	// A locked store would come late enough for the receiver to take the line back first.
	cpu.Release32(&c.word, e.reserved|lapOf(e.produced))
	ahead := (e.produced + 2) % ringCells
	cpu.PrefetchWrite(&out.cells[ahead].header[0], int(min(prefetchCells, ringCells-ahead))*line)
	e.produced++
	// The fence puts the cell before this load, and the receiver arms before it polls
	// for the last time. So one side always sees the other.
	e.fence.Store(0)
	return e.peer.armed.Load() != 0
}

func (e *End) urgentUnreadInRing() bool {
	e.urgentInRing = e.urgentInRing && e.produced-e.urgentPosition < e.produced-e.out.get().consumed.Load()
	return e.urgentInRing
}

// InRing reports whether the peer's ring has a frame to read.
func (e *End) InRing() bool {
	return e.in.cells[e.consumed%ringCells].word.Load()&lapBit == lapOf(e.consumed)
}

func (e *End) ringPayload(c *ringCell, word uint32) []byte {
	length := lengthOf(word)
	switch {
	case length <= ringInline:
		return c.payload[:length]
	case e.hasChunks:
		return e.chunks[classOf(length)].bytes(uint8(placeOf(word)), length)
	}
	return e.peerSlots[placeOf(word)*SlotSize:][:length]
}

// makeRoom tells the sender what it may use again, after c has been read.
func (e *End) makeRoom(c *ringCell) (wake bool) {
	freed := false
	switch word := c.word.Load(); {
	case lengthOf(word) <= ringInline:
	case e.hasChunks:
		pool := &e.chunks[classOf(lengthOf(word))]
		pool.put(uint8(placeOf(word)))
		freed = pool.giveBack()
	default:
		wake = e.returnCell(uint(placeOf(word)))
	}
	if c.header.view().Flags&transport.Urgent != 0 || e.consumed%announceEvery == 0 {
		e.in.consumed.Store(e.consumed)
		freed = true
	}
	if freed && e.in.wantRoom.Load() != 0 {
		e.in.wantRoom.Store(0)
		return true
	}
	return wake
}

// Prefetch starts fetching a short payload that is a few cells further on. It is for
// a caller that reads several frames in a row, of which the present one has a length.
func (e *End) Prefetch(length int) {
	if length > ringInline {
		e.prefetch()
	}
}

func (e *End) prefetch() {
	c := &e.in.cells[(e.consumed+lookAhead)%ringCells]
	if word := c.word.Load(); word&lapBit == lapOf(e.consumed+lookAhead) {
		if payload := e.ringPayload(c, word); len(payload) > ringInline && len(payload) <= smallChunk {
			cpu.PrefetchWrite(&payload[0], len(payload))
		}
	}
}
