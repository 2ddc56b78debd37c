package ring

import (
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/transport"
)

// announceEvery is how many cells are read before the sender is told.
const announceEvery = ringCells / 4

// Arrived reports whether there is a frame to read.
func (e *End) Arrived() bool {
	return e.in.cells[e.consumed%ringCells].word.Load()&lapBit == lapOf(e.consumed)
}

// Peek returns the frame that has arrived. It stays next, and valid, until Consume.
func (e *End) Peek() (*transport.Header, []byte) {
	c := &e.in.cells[e.consumed%ringCells]
	return c.view(), e.payload(c, c.word.Load())
}

func (e *End) payload(c *cell, word uint32) []byte {
	length := lengthOf(word)
	if length <= inlineMax {
		return c.payload[:length]
	}
	return e.chunks[classOf(length)].bytes(uint8(word>>chunkShift), length)
}

// Consume frees the frame that has arrived, and reports whether the caller must wake the peer.
func (e *End) Consume() (wake bool) {
	c := &e.in.cells[e.consumed%ringCells]
	e.consumed++
	if lengthOf(c.word.Load()) > inlineMax || c.view().Flags&transport.Urgent != 0 || e.consumed%announceEvery == 0 {
		return e.makeRoom(c)
	}
	return false
}

// makeRoom tells the sender what it may use again.
func (e *End) makeRoom(c *cell) (wake bool) {
	freed := false
	if word := c.word.Load(); lengthOf(word) > inlineMax {
		pool := &e.chunks[classOf(lengthOf(word))]
		pool.put(uint8(word >> chunkShift))
		freed = pool.giveBack()
	}
	if c.view().Flags&transport.Urgent != 0 || e.consumed%announceEvery == 0 {
		e.in.consumed.Store(e.consumed)
		freed = true
	}
	if wake = freed && e.in.wantRoom.Load() != 0; wake {
		e.in.wantRoom.Store(0)
	}
	return wake
}

// Prefetch starts fetching a short payload that is a few cells further on. It is for
// a caller that reads several frames in a row, of which the present one has a length.
func (e *End) Prefetch(length int) {
	if length > inlineMax {
		e.prefetch()
	}
}

func (e *End) prefetch() {
	c := &e.in.cells[(e.consumed+lookAhead)%ringCells]
	if word := c.word.Load(); word&lapBit == lapOf(e.consumed+lookAhead) {
		if payload := e.payload(c, word); len(payload) > inlineMax && len(payload) <= smallChunk {
			cpu.PrefetchWrite(&payload[0], len(payload))
		}
	}
}
