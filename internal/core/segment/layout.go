package segment

import (
	"sync/atomic"
	"unsafe"
)

const (
	// MaxRanks is the most ranks that can share a segment.
	MaxRanks = 512
	// LineSize is the size of a cache line.
	LineSize = 64
	// InlineSize is the most data that a cell holds itself.
	InlineSize = cellSize - 32

	// A cell is two lines, since processors fetch lines in pairs.
	cellSize = 2 * LineSize
	pageSize = 4 << 10
	// rowCount is how many rounds can have their cells in use at once.
	rowCount = 32
)

// RoundUp returns the least multiple of a power of two that is at least n.
func RoundUp(n, power int) int { return (n + power - 1) &^ (power - 1) }

// A Cell is one rank's post in one round.
type Cell struct {
	round atomic.Uint64 // stored last, which publishes the rest
	// Header describes the writer's call, for readers to compare with their own.
	Header   uint64
	location uint64 // the offset of a slot in the writer's region, or a zero-copy reference
	lengths  uint32 // see HasLengths and RaggedStride
	storage  storage
	inline   [InlineSize]byte
}

// A storage is where the data of a post lies.
type storage uint32

const (
	inline storage = iota
	inShortSlot
	inLongSlot
	zeroCopy // in the writer's own buffer, which is in the shared heap
)

// HasLengths reports whether a post has the length hash that its reader expects. The hash
// covers any block lengths that the header does not, such as the counts of an Allgatherv.
func (c *Cell) HasLengths(hash uint32) bool { return c.lengths == hash }

// RaggedStride returns the distance between the parts of a ragged post. Its readers do not
// know all its lengths, so it carries this in place of their hash.
func (c *Cell) RaggedStride() int { return int(c.lengths) }

// Ref returns the zero-copy reference that c holds in place of data, or zero.
func (c *Cell) Ref() uint64 {
	if c.storage == zeroCopy {
		return c.location
	}
	return 0
}

// A Region is one rank's part of a segment, in three pieces. Each lies beside the same piece
// of the other regions, so that a rank which reads many short posts needs few page tables.
type Region struct {
	Head        *Head
	Short, Long []byte // slots
}

func (r *Region) slots(kind storage) []byte {
	if kind == inShortSlot {
		return r.Short
	}
	return r.Long
}

const (
	// HeadSize is the size of a [Head].
	HeadSize = 2 * pageSize
	// ShortSlotsSize is the size of [Region.Short].
	ShortSlotsSize = rowCount*tinySlot + smallSlots*smallSlot

	tinySlot              = 1 << 10
	smallSlots, smallSlot = 8, 8 << 10
)

// A Head is the part of a region that other ranks poll.
type Head struct {
	controlBlock
	_     [pageSize - unsafe.Sizeof(controlBlock{})]byte
	cells [rowCount]Cell
}

// An atomicRankSet is a [RankSet] in shared memory.
type atomicRankSet [len(RankSet{})]atomic.Uint64

type controlBlock struct {
	// users has the ranks that still use the region. It is not a count, so
	// that any number of survivors can remove a rank that has died.
	users atomicRankSet
	taken atomic.Bool // see TakeOnce
	_     [LineSize - 4]byte

	// ack is the last round that the owner has read.
	ack atomic.Uint64
	_   [cellSize - 8]byte
	// sleepers has the ranks that may be asleep, waiting for a post or an acknowledgement of the owner.
	sleepers atomicRankSet
	_        [LineSize]byte

	// The rest is used only in the region of rank 0, and serves the whole segment.

	// failures has the first round and the error header of recent collectives that failed.
	failures [rowCount]struct{ round, header atomic.Uint64 }
	// concurrentCaller is one more than a rank that has made two calls at once, or zero.
	concurrentCaller atomic.Int32
	_                [LineSize - 4]byte

	// cpus has one more than the CPU on which each rank was last seen waiting, if the host is oversubscribed.
	cpus [MaxRanks]atomic.Int32
}

// HeadAt views memory that starts on a page as a head, which holds no pointers.
func HeadAt(memory []byte) *Head { return (*Head)(unsafe.Pointer((*[HeadSize]byte)(memory))) }

// TakeOnce reports whether this is the first call on a head that started as zeros.
func (h *Head) TakeOnce() bool { return !h.taken.Swap(true) }

// InUse reports whether some rank has yet to release the region.
func (h *Head) InUse() bool {
	for i := range h.users {
		if h.users[i].Load() != 0 {
			return true
		}
	}
	return false
}

// Acquire clears the head for a new segment, and marks the region as used by all its ranks.
// Only the owner calls it, while the region is not in use.
func (h *Head) Acquire(ranks int) {
	for i, word := range FirstRanks(ranks) {
		h.users[i].Store(word)
	}
	clear((*[HeadSize]byte)(unsafe.Pointer(h))[cellSize:])
}

// Release ends one rank's use of the region. It may be repeated.
func (h *Head) Release(rank int) { h.users[rank/64].And(^bit(rank)) }

// The slot classes, from the smallest slots to the largest. Small posts keep to small
// slots, and so to few pages and cache lines.
const (
	tinyClass = iota
	smallClass
	pipelineClass // for the chunks of long data
	bulkClass     // two slots that take the rest of the long ones
	classCount
)

// A slotClass is slots of one size, which are used in rotation. Their count is a power of two.
type slotClass struct {
	storage             storage
	offset, size, count int
}

// A Layout is the geometry of a segment, which is all that algorithms need to know of it.
// It is the same on all ranks.
type Layout struct {
	Ranks int
	// Oversubscribed says that the host has more ranks than CPUs.
	Oversubscribed bool

	classes [classCount]slotClass
}

// NewLayout returns the layout of regions that have so many bytes of long slots.
func NewLayout(ranks, longSlotsSize int, oversubscribed bool) Layout {
	const deepPipelineFrom = 3 << 19
	pipeline := slotClass{inLongSlot, 0, 32 << 10, 4}
	if longSlotsSize >= deepPipelineFrom && !oversubscribed {
		pipeline = slotClass{inLongSlot, 0, 64 << 10, 16}
	}
	rest := pipeline.size * pipeline.count
	return Layout{Ranks: ranks, Oversubscribed: oversubscribed, classes: [...]slotClass{
		tinyClass:     {inShortSlot, 0, tinySlot, rowCount},
		smallClass:    {inShortSlot, rowCount * tinySlot, smallSlot, smallSlots},
		pipelineClass: pipeline,
		bulkClass:     {inLongSlot, rest, (longSlotsSize - rest) / 2 &^ (pageSize - 1), 2},
	}}
}

// PipelineSlot returns the size of the slots of which there are enough to keep a pipeline full.
func (l *Layout) PipelineSlot() int { return l.classes[pipelineClass].size }

// LargestSlot returns the most that one post can hold.
func (l *Layout) LargestSlot() int { return l.classes[bulkClass].size }
