package shm

import (
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/shmem"
	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/transport"
)

// The shared file starts with the preamble and a desk for each rank. The heads of all
// pools follow, if there is room, so that one system call maps them. The rest is
// divided among the ranks. Each rank makes a segment that holds its pool, and then a
// block for its pair with each lower rank. Words that different ranks write are kept
// a line pair apart, since lines are fetched in twos.
const (
	line     = 64
	linePair = 2 * line
	page     = 4 << 10
	// filePerRank sizes the file, unless that is limited. Only the pages that are touched exist.
	filePerRank = 1 << 44

	// MaxRanks is the most ranks that share one host's memory.
	MaxRanks = 4096
	maxCPUs  = 1024
)

type preamble struct {
	ipc   atomic.Uint64               // the first rank's shmem.IPCNamespace
	quota atomic.Int64                // in CPUs, as the first rank finds it
	cpus  [maxCPUs / 64]atomic.Uint64 // the union of the ranks' affinities
}

// A desk is where other ranks find a rank, and get its attention.
type desk struct {
	armed   atomic.Uint32
	present atomic.Uint32
	process shmem.Process
	segment shmem.Ref
	room    int // its address space that was left when it joined
	_       [linePair - 24 - unsafe.Sizeof(shmem.Process{})]byte

	knocked atomic.Uint64 // some bit of knocks may be set
	knocks  [MaxRanks / 64]atomic.Uint64
	_       [linePair - 8]byte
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

// A lane is one direction of a pair.
type lane struct {
	consumed atomic.Uint32 // brought up to date now and then
	_        [linePair - 4]byte

	// These change seldom, so reading them costs nothing.
	watched  atomic.Uint32 // the receiver polls this lane
	wantRoom atomic.Uint32 // the sender may be asleep until there is room
	_        [linePair - 8]byte

	cells [ringCells]cell
}

// A pair is what two ranks share, apart from the chunks that follow it.
type pair struct {
	spare [chunkClasses]atomic.Uint64 // the chunks that neither rank holds
	_     [linePair - 8*chunkClasses]byte
	lanes [2]lane // to the lower rank, and from it
}

// layout has the sizes that depend on the number of ranks.
type layout struct {
	ranks      int
	chunks     [chunkClasses]int // of each class, for a pair
	headerSize int               // of the preamble and the desks
	pairSize   int
	// headsAt and headsSize locate the heads of the pools. The size is 0 if each is in its segment.
	headsAt, headsSize int
	partSize           int
}

// chunksAt is the offset of a pair's chunks in its block.
const chunksAt = (int(unsafe.Sizeof(pair{})) + page - 1) &^ (page - 1)

func newLayout(ranks, fileSize int) layout {
	l := layout{ranks: ranks, chunks: chunkCounts(ranks), headerSize: page + ranks*int(unsafe.Sizeof(desk{})), pairSize: chunksAt}
	for class, size := range chunkSizes {
		l.pairSize += l.chunks[class] * size
	}
	if l.headsAt = vm.RoundUp(l.headerSize, vm.PageSize); ranks*memory.PoolHead <= fileSize/8 {
		l.headsSize = ranks * memory.PoolHead
	}
	l.partSize = (fileSize - l.headsAt - l.headsSize) / ranks
	return l
}

func (l *layout) partAt(rank int) int { return l.headsAt + l.headsSize + rank*l.partSize }

// pairAt returns the offset, in a higher rank's segment, of its pair with a rank. For
// that rank itself it is the length of the segment.
func (l *layout) pairAt(rank int) int { return memory.PoolSize + rank*l.pairSize }

// at views shared memory as a T. The memory is mapped for as long as the
// transport lives, is aligned by the layout, and T holds no pointers.
func at[T any](memory []byte, offset int) *T {
	var t T
	return (*T)(unsafe.Pointer(&memory[offset:][:unsafe.Sizeof(t)][0]))
}

func deskIn(memory []byte, rank int) *desk {
	return at[desk](memory, page+rank*int(unsafe.Sizeof(desk{})))
}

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
