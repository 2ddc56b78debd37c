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

	// A cell is two lines, since processors fetch lines in pairs.
	cellSize   = 2 * LineSize
	inlineSize = cellSize - 32
	pageSize   = 4 << 10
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
	inline   [inlineSize]byte
}

// A storage is where the data of a post lies.
type storage uint32

const (
	inline storage = iota
	inSlot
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

// A Region is one rank's part of a segment: a control block of one page, then rows of
// cells, then slots. It starts on a page.
//
// A row has the cells of all ranks for one round, so that reading them touches few
// pages. The rows go round the regions, and one more row holds the acknowledgements.
type Region []byte

const rowsAt = pageSize

func rowsEnd(ranks int) int { return RoundUp(rowsAt+(rowCount/ranks+1)*ranks*cellSize, pageSize) }

const sleepersPerWord = 32

// A controlBlock is the head of a region. What follows its first cell is used only
// in the region of rank 0, and serves the whole segment.
type controlBlock struct {
	// users has a bit for each rank that still uses the region. It is not a count, so
	// that any number of survivors can remove a rank that has died.
	users [MaxRanks / 64]atomic.Uint64
	taken atomic.Bool // see TakeOnce
	_     [cellSize - MaxRanks/8 - 4]byte

	// sleepers has a bit for each rank that may be asleep, waiting for the segment to change.
	sleepers [MaxRanks / sleepersPerWord]struct {
		ranks atomic.Uint32
		_     [LineSize - 4]byte
	}
	// failures has the first round and the error header of recent collectives that failed.
	failures [rowCount]struct{ round, header atomic.Uint64 }
	// concurrentCaller is one more than a rank that has made two calls at once, or zero.
	concurrentCaller atomic.Int32
	_                [LineSize - 4]byte

	// cpus has one more than the CPU on which each rank was last seen waiting, if the host is oversubscribed.
	cpus [MaxRanks]atomic.Int32
}

// view returns shared memory as n values of T, which holds no pointers and is aligned
// by the layout above.
func view[T any](memory []byte, n int) []T {
	var zero T
	memory = memory[:n*int(unsafe.Sizeof(zero))]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), n)
}

func (r Region) control() *controlBlock { return &view[controlBlock](r, 1)[0] }

// TakeOnce reports whether this is the first call on a region that started as zeros.
func (r Region) TakeOnce() bool { return !r.control().taken.Swap(true) }

// InUse reports whether some rank has yet to release the region.
func (r Region) InUse() bool {
	users := &r.control().users
	for i := range users {
		if users[i].Load() != 0 {
			return true
		}
	}
	return false
}

// Acquire clears the region for a new segment, and marks it as used by all its ranks.
// Only the owner calls it, while the region is not in use.
func (r Region) Acquire(ranks int) {
	users := &r.control().users
	for i := range users {
		users[i].Store(1<<max(ranks-64*i, 0) - 1)
	}
	clear(r[cellSize:rowsEnd(ranks)])
}

// Release ends one rank's use of the region. It may be repeated.
func (r Region) Release(rank int) { r.control().users[rank/64].And(^(1 << (rank % 64))) }

// The slot classes, from the smallest slots to the largest. Small posts keep to small
// slots, and so to few pages and cache lines.
const (
	tinyClass = iota
	smallClass
	pipelineClass // for the chunks of long data
	bulkClass     // two slots that take the rest of the region
	classCount
)

// A slotClass is slots of one size, which are used in rotation. Their count is a power of two.
type slotClass struct{ offset, size, count int }

// A Layout is the geometry of a segment, which is all that algorithms need to know of it.
// It is the same on all ranks.
type Layout struct {
	Ranks int
	// Oversubscribed says that the host has more ranks than CPUs.
	Oversubscribed bool

	classes [classCount]slotClass
}

// NewLayout returns the layout of regions of the given size.
func NewLayout(ranks, regionSize int, oversubscribed bool) Layout {
	const deepPipelineFrom = 2 << 20
	l, offset := Layout{Ranks: ranks, Oversubscribed: oversubscribed}, rowsEnd(ranks)
	add := func(class, count, size int) {
		l.classes[class] = slotClass{offset, size, count}
		offset += count * size
	}
	add(tinyClass, rowCount, 1<<10)
	add(smallClass, 8, 8<<10)
	if regionSize >= deepPipelineFrom && !oversubscribed {
		add(pipelineClass, 16, 64<<10)
	} else {
		add(pipelineClass, 4, 32<<10)
	}
	add(bulkClass, 2, (regionSize-offset)/2&^(pageSize-1))
	return l
}

// PipelineSlot returns the size of the slots of which there are enough to keep a pipeline full.
func (l *Layout) PipelineSlot() int { return l.classes[pipelineClass].size }

// LargestSlot returns the most that one post can hold.
func (l *Layout) LargestSlot() int { return l.classes[bulkClass].size }
