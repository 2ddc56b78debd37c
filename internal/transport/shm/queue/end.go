package queue

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// An End is one rank's end of its pair with another. It hides which route their frames take.
type End struct {
	out  ringRef // zero while frames go to the peer's inbox
	in   *ring   // noRing while they come in this rank's
	peer *control

	fence    atomic.Uint32
	produced uint32 // cells written to out
	limit    uint32 // produced may reach this without asking the receiver
	consumed uint32 // cells read from in
	reserved uint32 // the word of the frame that Reserve began

	// Proc is the process at the other end.
	Proc group.Proc
	// HasPeer says that the engine has a peer for it, so package core may read it.
	HasPeer      bool
	hasChunks    bool
	urgentInRing bool
	// Index is the peer's, on this host.
	Index int

	set                 *Set
	ownCells, peerCells uint32 // the first of each pool
	ownSlots, peerSlots []byte
	held                int    // the slots of this rank's pool that the peer has yet to return
	sent, received      uint32 // frames through the inbox, or through an earlier ring
	urgentCell          uint32 // one more than the cell of the last urgent frame in the inbox, until it is returned
	urgentPosition      uint32 // produced, after the last urgent frame in out

	peerRings *ring
	outIndex  int // among peerRings
	grantee

	chunks [chunkClasses]chunkPool
}

// Send sends a frame if there is room. If wake is true, the caller must wake the peer.
func (e *End) Send(h *transport.Header, payload []byte) (sent, wake bool) {
	if len(payload) > ringInline || e.produced == e.limit {
		return e.sendReserved(h, payload)
	}
	e.reserved = uint32(len(payload))
	cpu.Overwrite(e.out.get().cells[e.produced%ringCells].payload[:], payload)
	return true, e.commitToRing(h)
}

func (e *End) sendReserved(h *transport.Header, payload []byte) (sent, wake bool) {
	room := e.Reserve(len(payload))
	if room == nil {
		return false, false
	}
	cpu.Overwrite(room, payload)
	if wake = e.Commit(h); len(room) > ringInline && len(room) <= smallChunk {
		e.chunks[0].prefetch(len(room))
	}
	return true, wake
}

// Reserve returns room for the payload of the next frame, or nil.
func (e *End) Reserve(n int) []byte {
	if e.out != 0 {
		if e.produced == e.limit && !e.raiseLimit() {
			return nil
		}
		if e.reserved = uint32(n); n <= ringInline {
			return e.out.get().cells[e.produced%ringCells].payload[:n]
		}
		if e.hasChunks {
			return e.reserveChunk(n)
		}
	}
	cell := e.takeCell(n)
	if cell < 0 {
		return nil
	}
	if e.reserved = uint32(n | cell<<placeShift); n <= inboxInline {
		return e.set.cell(e.ownCells + uint32(cell)).payload[:n]
	}
	return e.ownSlots[cell*SlotSize:][:n]
}

// Commit sends the reserved frame, and reports whether the caller must wake the peer.
func (e *End) Commit(h *transport.Header) (wake bool) {
	if e.out == 0 {
		return e.commitToInbox(h)
	}
	return e.commitToRing(h)
}

// Peek returns the frame of an end that [Set.Arrived], [Set.InInbox] or [End.InRing] has
// found. It stays next, and valid, until Consume.
//
// The ring goes first, since the peer turns to the inbox only after its last frame in the ring.
func (e *End) Peek() (*transport.Header, []byte) {
	c := &e.in.cells[e.consumed%ringCells]
	if word := c.word.Load(); word&lapBit == lapOf(e.consumed) {
		return c.header.view(), e.ringPayload(c, word)
	}
	return e.peekInbox()
}

// Consume frees the frame of Peek, and reports whether the caller must wake the peer.
func (e *End) Consume() (wake bool) {
	c := &e.in.cells[e.consumed%ringCells]
	word := c.word.Load()
	if word&lapBit != lapOf(e.consumed) {
		return e.consumeInbox()
	}
	e.consumed++
	if lengthOf(word) > ringInline || c.header.view().Flags&transport.Urgent != 0 || e.consumed%announceEvery == 0 {
		return e.makeRoom(c)
	}
	return false
}

// usesPool reports whether the next frame's payload would lie in this rank's pool.
func (e *End) usesPool() bool { return e.out == 0 || !e.hasChunks }

// FragmentSize returns the size of the frames in which so many bytes are best sent.
func (e *End) FragmentSize(length int) int {
	if e.usesPool() || e.chunks[classOf(bulkChunk)].keep == 0 {
		return largeChunk
	}
	return min(max(length/fewestFragments&^(largeChunk-1), largeChunk), bulkChunk)
}

// WantRoom asks to be woken when there may be room again, and reports whether the request is new.
func (e *End) WantRoom() (fresh bool) {
	if wantCells := &e.set.control.wantCells; e.usesPool() && wantCells.Load() == 0 {
		wantCells.Store(1)
		fresh = true
	}
	return e.out != 0 && e.out.get().wantRoom.Swap(1) == 0 || fresh
}

// Counts returns how many frames have been sent and received. Both wrap.
func (e *End) Counts() (sent, received uint32) { return e.sent + e.produced, e.received + e.consumed }

// NoteUrgent says that the frame which was just committed is urgent.
func (e *End) NoteUrgent() {
	if e.reserved&toInbox != 0 {
		e.urgentCell = uint32(placeOf(e.reserved)) + 1
	} else {
		e.urgentPosition, e.urgentInRing = e.produced, true
	}
}

// UrgentUnread reports whether the peer has yet to read an urgent frame.
func (e *End) UrgentUnread() bool {
	if e.urgentCell != 0 {
		e.set.reclaim()
	}
	return e.urgentCell != 0 || e.urgentUnreadInRing()
}

// Abandon takes back the cells of a peer that has ended, and reports whether it held any.
// [Set.Maintain] then frees its ring, once that is empty.
//
//direct:never
func (e *End) Abandon() (held bool) {
	held = e.held > 0
	e.set.reclaimAllOf(e)
	e.urgentInRing, e.ended, e.set.due = false, true, true
	return held
}
