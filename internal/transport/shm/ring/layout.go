// Package ring is the data path between two ranks of a host. Package shm sets it up,
// and package core uses it directly, so its methods keep to the rules of that package.
//
// Each pair of ranks has a ring of cells in each direction. A cell is one cache line: a
// flag, a header and a small payload. Larger payloads lie in chunks, which the two ranks
// pass back and forth (chunks.go). A rank polls only the rings that were busy lately, and
// other senders set their bit in its pending bitmap (set.go).
//
// Every shared word has a single writer or is changed by one atomic instruction,
// so a rank that is killed leaves nothing locked.
package ring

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
)

// A Control block is the shared memory by which other ranks get a rank's attention.
type Control struct {
	// Armed says that the rank may be asleep, until its doorbell rings.
	Armed atomic.Uint32
	_     [linePair - 4]byte

	anyPending atomic.Uint64
	pending    [MaxRanks / 64]atomic.Uint64 // the senders with frames in rings that are not polled
	_          [linePair - 8]byte
}

const (
	ringCells = 256
	inlineMax = 32
)

// A cell's word is written last. It holds the lap of the ring, so that a cell
// from the lap before does not look new; the payload's length; and its chunk.
type cell struct {
	header  [headerSize]byte
	word    atomic.Uint32
	payload [inlineMax]byte
}

// headerSize leaves out the padding at the end of a Header.
const headerSize = unsafe.Offsetof(transport.Header{}.Flags) + 1

const (
	lengthBits = 20
	chunkShift = lengthBits
	lapBit     = 1 << 31
)

// lapOf returns the lap bit of the cell at a position. The first lap sets it.
func lapOf(position uint32) uint32 { return ^(position / ringCells) << 31 }

func lengthOf(word uint32) int { return int(word % (1 << lengthBits)) }

// A ring is one direction of a pair.
type ring struct {
	consumed atomic.Uint32 // brought up to date now and then
	_        [linePair - 4]byte

	// These change seldom, so reading them costs nothing.
	polled   atomic.Uint32 // the receiver polls this ring
	wantRoom atomic.Uint32 // the sender may be asleep until there is room
	_        [linePair - 8]byte

	cells [ringCells]cell
}

// A pair is what two ranks share, apart from the chunks that follow it.
type pair struct {
	spare [chunkClasses]atomic.Uint64 // the chunks that neither rank holds
	_     [linePair - 8*chunkClasses]byte
	rings [2]ring // to the lower rank, and from it
}

// chunksAt is the offset of a pair's chunks in its block.
const chunksAt = (int(unsafe.Sizeof(pair{})) + page - 1) &^ (page - 1)

// BlockSize returns the size of the memory that two of so many ranks share.
func BlockSize(ranks int) int {
	size := chunksAt
	for class, count := range chunkCounts(ranks) {
		size += count * chunkSizes[class]
	}
	return size
}

// pairIn views the start of a block, which is page-aligned.
func pairIn(block []byte) *pair { return (*pair)(unsafe.Pointer(&block[:chunksAt][0])) }

// setHeader copies each field in a statement of its own, which the compiler does not
// merge. The caller has just written them, and a wider load would wait for those stores.
func (c *cell) setHeader(h *transport.Header) {
	to := c.view()
	to.Stamp = h.Stamp
	to.Context = h.Context
	to.Source = h.Source
	to.Tag = h.Tag
	to.ID = h.ID
	to.Kind = h.Kind
	to.Op = h.Op
	to.Flags = h.Flags
}

// view returns the cell's header in place. The word lies in its padding.
func (c *cell) view() *transport.Header { return (*transport.Header)(unsafe.Pointer(c)) }
