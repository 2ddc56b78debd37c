package shm

import (
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/transport"
)

const (
	// receiveBatch lets other lanes, and this rank's own sends, have their turn.
	receiveBatch = 64
	publishEvery = ringCells / 4
)

// next returns the cell that is to be read next, and its word if it has arrived.
func (l *link) next() (c *cell, word uint32, arrived bool) {
	c = &l.in.cells[l.consumed%ringCells]
	word = c.word.Load()
	return c, word, word&lapBit == lapOf(l.consumed)
}

func (l *link) hasMail() bool {
	_, _, arrived := l.next()
	return arrived
}

func (l *link) payload(c *cell, word uint32) []byte {
	length := int(word % (1 << lengthBits))
	if length <= inlineMax {
		return c.payload[:length]
	}
	return l.stocks[classOf(length)].bytes(uint8(word>>chunkShift), length)
}

// receive delivers the cells that have arrived, and reports whether the receiver
// wants more.
func (l *link) receive(r transport.Receiver) bool {
	for i := range receiveBatch {
		c, word, arrived := l.next()
		if !arrived {
			break
		}
		if i > 0 && word%(1<<lengthBits) > inlineMax {
			l.fetchAhead()
		}
		more := r.Deliver(l.proc, c.view(), l.payload(c, word))
		if l.consume(c, word); !more {
			return false
		}
	}
	return true
}

// fetchAhead starts fetching a short payload that is a few cells further in a burst.
func (l *link) fetchAhead() {
	c := &l.in.cells[(l.consumed+lookAhead)%ringCells]
	if word := c.word.Load(); word&lapBit == lapOf(l.consumed+lookAhead) {
		if payload := l.payload(c, word); len(payload) > inlineMax && len(payload) <= smallChunk {
			cpu.Claim(&payload[0], len(payload))
		}
	}
}

func (l *link) Peek(tries int) (*transport.Header, []byte) {
	l.owner.watch(l)
	for ; tries > 0; tries-- {
		if c, word, arrived := l.next(); arrived {
			return c.view(), l.payload(c, word)
		}
		cpu.Pause()
	}
	return nil, nil
}

func (l *link) Skip() {
	c, word, _ := l.next()
	l.consume(c, word)
}

func (l *link) consume(c *cell, word uint32) {
	l.consumed++
	if word%(1<<lengthBits) > inlineMax || c.view().Flags&transport.Urgent != 0 || l.consumed%publishEvery == 0 {
		l.makeRoom(c, word)
	}
}

// makeRoom tells the sender what it may use again.
func (l *link) makeRoom(c *cell, word uint32) {
	freed := false
	if length := int(word % (1 << lengthBits)); length > inlineMax {
		s := &l.stocks[classOf(length)]
		s.put(uint8(word >> chunkShift))
		freed = s.shed()
	}
	if c.view().Flags&transport.Urgent != 0 || l.consumed%publishEvery == 0 {
		l.in.consumed.Store(l.consumed)
		freed = true
	}
	if freed && l.in.wantRoom.Load() != 0 {
		l.in.wantRoom.Store(0)
		l.owner.wake(l.index)
	}
}
