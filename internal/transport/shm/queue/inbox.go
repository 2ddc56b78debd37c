package queue

import "github.com/covey-mpi/covey/internal/transport"

// An inbox is a list of cells, from the newest to the oldest. A sender adds one by a
// compare-and-swap. The receiver takes the whole list by a swap, and then reverses it.

const inboxInline = 24

// An inboxCell is one cache line of its sender's pool. Its number is its offset in lines.
type inboxCell struct {
	header         header
	next           uint32
	length, sender uint16
	// last says that the sender's next frames are in the ring that it was granted.
	last    bool
	_       [3]byte
	payload [inboxInline]byte
}

func (s *Set) cell(number uint32) *inboxCell { return at[inboxCell](s.memory, int(number)*line) }

func (e *End) commitToInbox(h *transport.Header) (wake bool) {
	number := e.ownCells + uint32(placeOf(e.reserved))
	c := e.set.cell(number)
	c.header.set(h)
	c.length, c.sender, c.last = uint16(lengthOf(e.reserved)), uint16(e.set.self), e.acceptGrant()
	for {
		if c.next = e.peer.inbox.Load(); e.peer.inbox.CompareAndSwap(c.next, number) {
			break
		}
	}
	e.sent, e.reserved = e.sent+1, e.reserved|toInbox
	return e.peer.armed.Load() != 0
}

// nextSender returns the index of the rank whose frame is next in the inbox, which is not empty.
func (s *Set) nextSender() int {
	if s.oldest == 0 {
		for number := s.control.inbox.Swap(0); number != 0; {
			c := s.cell(number)
			older := c.next
			if older != s.oldest { // A lone cell need not be written.
				c.next = s.oldest
			}
			s.oldest, number = number, older
		}
	}
	return int(s.cell(s.oldest).sender)
}

func (e *End) peekInbox() (*transport.Header, []byte) {
	c := e.set.cell(e.set.oldest)
	if c.length <= inboxInline {
		return c.header.view(), c.payload[:c.length]
	}
	return c.header.view(), e.peerSlots[int(e.set.oldest-e.peerCells)*SlotSize:][:c.length]
}

func (e *End) consumeInbox() (wake bool) {
	s, number := e.set, e.set.oldest
	c := s.cell(number)
	s.oldest = c.next
	e.received++
	e.observe(c)
	return e.returnCell(uint(number - e.peerCells))
}
