package queue

import (
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/transport"
)

// Words that different ranks write are kept a line pair apart, since lines are fetched in twos.
const (
	line     = 64
	linePair = 2 * line
	page     = 4 << 10

	// MaxRanks is the most ranks that share one host's memory.
	MaxRanks = 4096
	// MaxFrame is the longest payload that every End takes.
	MaxFrame = largeChunk
)

// A control block is the shared memory by which other ranks get a rank's attention.
type control struct {
	// armed is not zero if the rank may be asleep. Each sleep has a number of its own.
	armed atomic.Uint32
	_     [linePair - 4]byte

	inbox atomic.Uint32 // the newest cell, or zero
	_     [linePair - 4]byte

	// These change seldom, so reading them costs nothing.
	grants    [maxRings]atomic.Uint32
	recalled  atomic.Uint32 // some receiver wants its ring back
	wantCells atomic.Uint32 // the rank may be asleep until a cell is returned
	_         [linePair - 4*maxRings - 8]byte

	returned [maxCells / 64]atomic.Uint64 // the cells of the rank's pool that have been read
}

// A Layout says where the queues of a host lie in their memory. The pools come first and
// side by side, since a rank may touch them all, and page tables grow with their span.
//
//	for each rank   its control block, and the cells and slots of its pool
//	for each rank   its rings
//	for each pair   its chunks
type Layout struct {
	ranks  int
	rings  int               // of each rank
	common int               // how many cells of a pool serve any peer: a multiple of 64
	chunks [chunkClasses]int // of each pair
}

// NewLayout returns the layout for so many ranks.
func NewLayout(ranks int) Layout {
	l := Layout{ranks: ranks, rings: min(ranks-1, maxRings)}
	if l.rings == ranks-1 {
		l.chunks = chunkCounts(ranks)
	}
	switch {
	case ranks <= 32:
		l.common = maxCommon
	case ranks <= 128:
		l.common = maxCommon / 2
	default:
		l.common = maxCommon / 4
	}
	return l
}

func roundUp(n int) int { return (n + page - 1) &^ (page - 1) }

const cellsAt = (int(unsafe.Sizeof(control{})) + linePair - 1) &^ (linePair - 1)

func (l *Layout) cells() int          { return l.common + l.ranks }
func (l *Layout) slotsAt() int        { return roundUp(cellsAt + l.cells()*line) }
func (l *Layout) poolAt(rank int) int { return rank * roundUp(l.slotsAt()+l.cells()*SlotSize) }

func (l *Layout) ringsAt(rank int) int {
	return l.poolAt(l.ranks) + rank*roundUp(l.rings*int(unsafe.Sizeof(ring{}))+page)
}

// firstRingAt differs within a page from rank to rank. A pair's two rings advance in step, and a
// load waits for an earlier store whose address has the same place in its page.
func (l *Layout) firstRingAt(rank int) int { return l.ringsAt(rank) + rank*13*linePair%page }

func (l *Layout) chunksAt(a, b int) int {
	low, high := min(a, b), max(a, b)
	return l.ringsAt(l.ranks) + (high*(high-1)/2+low)*chunkBlockSize(l.chunks)
}

// Size returns how much memory the queues span. Only the pages that are touched need exist.
func (l *Layout) Size() int { return l.chunksAt(0, l.ranks) }

// at views the queues' memory as a T, which holds no pointers and is aligned by the layout.
func at[T any](memory []byte, offset int) *T { return (*T)(unsafe.Pointer(&memory[offset])) }

// A header is a [transport.Header] without the padding at its end.
type header [unsafe.Offsetof(transport.Header{}.Flags) + 1]byte

// view returns h in place. What follows it lies in the padding.
func (h *header) view() *transport.Header { return (*transport.Header)(unsafe.Pointer(h)) }

// set copies each field in a statement of its own, which the compiler does not merge.
// The caller has just written them, and a wider load would wait for those stores.
func (h *header) set(from *transport.Header) {
	to := h.view()
	to.Stamp = from.Stamp
	to.Context = from.Context
	to.Source = from.Source
	to.Tag = from.Tag
	to.ID = from.ID
	to.Kind = from.Kind
	to.Op = from.Op
	to.Flags = from.Flags
}

// A ringRef is a pointer to a ring that a fast path may store, since no ring is in Go's heap.
type ringRef uintptr

func (r *ringRef) set(to *ring) { *r = ringRef(unsafe.Pointer(to)) }
func (r *ringRef) get() *ring   { return *(**ring)(unsafe.Pointer(r)) }

// nth returns one of a rank's rings, given its first.
func (r *ring) nth(n int) *ring {
	return (*ring)(unsafe.Add(unsafe.Pointer(r), n*int(unsafe.Sizeof(*r))))
}
