package shm

import (
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/shmem"
	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/topology"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

// The shared file starts with the preamble and a control block for each rank. The queues and
// the pools follow, if there is room, so that one system call maps the queues, or the same piece
// of all pools. The rest is divided among the ranks.
const (
	page = 4 << 10
	// filePerRank sizes the file, unless that is limited. Only the pages that are touched exist.
	filePerRank = 1 << 44

	// MaxRanks is the most ranks that share one host's memory.
	MaxRanks = queue.MaxRanks
)

type preamble struct {
	ipc    atomic.Uint64               // the first rank's shmem.IPCNamespace
	queues atomic.Uint64               // their shmem.Ref, if they have no place in the layout
	quota  atomic.Int64                // in CPUs, as the first rank finds it
	cpus   [cpu.Max / 64]atomic.Uint64 // the union of the ranks' affinities
}

// A controlBlock is where other ranks find a rank.
type controlBlock struct {
	present  atomic.Uint32
	stopped  atomic.Bool
	location topology.Location
	process  shmem.Process
	segment  shmem.Ref
	room     int // its address space that was left when it joined
}

// layout has the sizes that depend on the number of ranks.
type layout struct {
	ranks      int
	headerSize int // of the preamble and the control blocks
	queues     queue.Layout
	queuesAt   int // 0 if they are in a segment
	// poolsAt and poolsSize locate the pools. The size is 0 if each is in a segment of its rank's.
	poolsAt, poolsSize int
	partSize           int
}

func newLayout(ranks, fileSize int) layout {
	l := layout{ranks: ranks, headerSize: page + ranks*int(unsafe.Sizeof(controlBlock{})), queues: queue.NewLayout(ranks)}
	if l.poolsAt = vm.RoundUp(l.headerSize, vm.PageSize); l.queues.Size() <= fileSize/4 {
		l.queuesAt, l.poolsAt = l.poolsAt, l.poolsAt+vm.RoundUp(l.queues.Size(), vm.PageSize)
	}
	if ranks*memory.PoolSize <= fileSize/8 {
		l.poolsSize = ranks * memory.PoolSize
	}
	l.partSize = (fileSize - l.poolsAt - l.poolsSize) / ranks
	return l
}

func (l *layout) partAt(rank int) int { return l.poolsAt + l.poolsSize + rank*l.partSize }

// at views shared memory as a T. The memory is mapped for as long as the
// transport lives, is aligned by the layout, and T holds no pointers.
func at[T any](memory []byte, offset int) *T {
	var t T
	return (*T)(unsafe.Pointer(&memory[offset:][:unsafe.Sizeof(t)][0]))
}

func controlIn(memory []byte, rank int) *controlBlock {
	return at[controlBlock](memory, page+rank*int(unsafe.Sizeof(controlBlock{})))
}
