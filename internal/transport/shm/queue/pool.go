package queue

import "math/bits"

// Each cell of a pool has a slot for its payload. A longer payload runs on through the
// slots of the next cells, which are taken with it.
//
// The common cells serve any peer, but one peer gets at most two thirds of those that the
// others leave. Each peer also has one cell of its own. So however many peers stop
// reading, every other can still be sent a frame of SlotSize bytes.
const (
	// SlotSize is the longest payload for which no other peer can take the room.
	SlotSize = 512

	maxCommon     = 1024
	maxCells      = maxCommon + MaxRanks
	slotsPerFrame = MaxFrame / SlotSize
)

// A pool is a sender's own account of its cells.
type pool struct {
	common    int
	available int      // common cells that are not taken
	taken     []uint64 // a bit for each cell
	frames    []frame  // by their first cells
}

type frame struct{ receiver, slots uint16 }

//direct:never
func (p *pool) init(common, cells int) {
	*p = pool{common: common, available: common, taken: make([]uint64, (cells+63)/64), frames: make([]frame, cells)}
}

func slotsFor(length int) uint { return uint(max(length-1, 0))/SlotSize + 1 }

func maskOf(cell, slots uint) uint64 { return (1<<slots - 1) << (cell % 64) }

// find returns the first of so many free cells in a row, within so many words of the bitmap, or -1.
func (p *pool) find(slots uint, words int) int {
	for i, taken := range p.taken[:words] {
		starts := ^taken
		for run := uint(1); run < slots; run += min(run, slots-run) {
			starts &= starts >> min(run, slots-run)
		}
		if starts != 0 {
			return 64*i + bits.TrailingZeros64(starts)
		}
	}
	return -1
}

// findCommon is find for a peer, which may have had its share.
func (e *End) findCommon(slots uint, words int) int {
	p := &e.set.pool
	if e.held > 2*(p.available-int(slots)) {
		return -1
	}
	return p.find(slots, words)
}

// takeCell returns the cell for a payload of some length, or -1.
func (e *End) takeCell(length int) int {
	p, slots := &e.set.pool, slotsFor(length)
	// Going past the first word only after a reclaim keeps to few pages and cache lines.
	cell := e.findCommon(slots, 1)
	if cell < 0 {
		e.set.reclaim()
		cell = e.findCommon(slots, p.common/64)
	}
	if cell >= 0 {
		p.available -= int(slots)
	} else if cell = p.common + e.Index; slots > 1 || p.frames[cell].slots != 0 {
		return -1
	}
	p.taken[uint(cell)/64] |= maskOf(uint(cell), slots)
	p.frames[cell] = frame{uint16(e.Index), uint16(slots)}
	e.held += int(slots)
	return cell
}

// Blocked reports whether other peers hold so much of the pool that the longest frame has no room.
func (e *End) Blocked() bool {
	if !e.usesPool() || e.out != 0 && e.produced == e.limit && !e.raiseLimit() {
		return false
	}
	e.set.reclaim()
	return e.held < slotsPerFrame && e.findCommon(slotsPerFrame, e.set.pool.common/64) < 0
}

// Congested reports whether other peers hold most of the pool, on a host where all long payloads need it.
func (e *End) Congested() bool {
	if e.hasChunks {
		return false
	}
	e.set.reclaim()
	return e.set.pool.available+e.held < e.set.pool.common/2
}

// returnCell gives a cell back to the peer, and reports whether the caller must wake the peer.
func (e *End) returnCell(cell uint) (wake bool) {
	e.peer.returned[cell/64].Or(1 << (cell % 64))
	return e.peer.wantCells.Load() != 0
}

// reclaim frees the cells that peers have returned.
func (s *Set) reclaim() {
	for i, taken := range s.pool.taken {
		if returned := &s.control.returned[i]; taken != 0 && returned.Load() != 0 {
			for cells := returned.Swap(0); cells != 0; cells &= cells - 1 {
				s.freeCell(uint(64*i + bits.TrailingZeros64(cells)))
			}
		}
	}
}

func (s *Set) freeCell(cell uint) {
	p := &s.pool
	f := &p.frames[cell]
	e := s.ends[f.receiver]
	if e.held -= int(f.slots); e.urgentCell == uint32(cell)+1 {
		e.urgentCell = 0
	}
	if int(cell) < p.common {
		p.available += int(f.slots)
	}
	p.taken[cell/64] &^= maskOf(cell, uint(f.slots))
	f.slots = 0
}

// reclaimAllOf frees the cells of a peer that will read no more.
//
//direct:never
func (s *Set) reclaimAllOf(e *End) {
	s.reclaim()
	for cell, f := range s.pool.frames {
		if f.slots != 0 && int(f.receiver) == e.Index {
			s.freeCell(uint(cell))
		}
	}
}
