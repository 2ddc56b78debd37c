package memory

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/topology"
)

const (
	// PoolSize is the size of each rank's pool for collectives. Only the pages that
	// are touched take memory.
	PoolSize = 8 << 20
	// PoolHead is the length of a pool's first piece. Neighbours poll it, so its owner
	// touches it as it joins, which puts the pages on the owner's NUMA node.
	PoolHead = 8 << 10
)

// A Ref names a place in a shared heap, in terms that every process on the host
// understands. No place has Ref 0.
type Ref uint64

// A Mapping keeps a neighbour's memory mapped. Nothing may touch that after Release.
type Mapping interface{ Release() }

// A Host is the memory that a process shares with its neighbours, the processes on
// the same machine. It is safe from many goroutines.
type Host interface {
	// Shares reports whether peer is a neighbour. A process is its own.
	Shares(peer group.Proc) bool

	// Oversubscribed reports whether the neighbours outnumber their usable CPUs.
	// All neighbours get the same answer.
	Oversubscribed() bool

	// Location returns where a neighbour was allowed to run when it joined. All neighbours
	// get the same answer.
	Location(peer group.Proc) topology.Location

	// Room returns how many more bytes this process may map, or math.MaxInt if there is no limit.
	Room() int

	// LeastRoom returns the least Room that a neighbour had when it joined. All
	// neighbours get the same answer.
	LeastRoom() int

	// MapPool returns a piece of a neighbour's pool: the n bytes at offset, which start as
	// zeros. The same piece of all pools lies side by side, so that reading many takes one
	// mapping and few page tables. All callers must therefore cut a pool at the same places.
	MapPool(peer group.Proc, offset, n int) ([]byte, Mapping, error)

	// Wake wakes a neighbour if it sleeps. It is cheap if it does not. Call it
	// after an atomic store to shared memory that the neighbour may wait for.
	Wake(peer group.Proc)

	// Stopped returns a flag that a neighbour sets before it takes back all its buffers without
	// waiting for their readers, as when the job has failed.
	Stopped(peer group.Proc) *atomic.Bool

	// Alloc returns n zeroed bytes at a multiple of align, which is zero or a power of two,
	// and of a cache line. They are in the shared heap unless a limit prevents that.
	Alloc(n, align int) ([]byte, error)

	// AllocShared is Alloc of memory that all neighbours can map, and that a forked
	// child shares too.
	AllocShared(n, align int) ([]byte, Ref, error)

	// Free takes back a result of Alloc or AllocShared, by its first byte. The memory
	// stays mapped, unless address space is limited or ServeC has been called.
	Free(first *byte) error

	// ServeC is called before a C program's first allocation. From then on forkTable
	// holds the address of the table that capi/loader/shell/fork.c reads, or 0.
	ServeC(forkTable *atomic.Uintptr)

	// Locate returns the Ref of data, or 0 if it is not in this process's shared heap.
	// Adding n to that Ref names the place n bytes on.
	Locate(data []byte) Ref

	// Map returns the n bytes at ref, for one copy. Under a limit on address space it
	// refuses more than a few megabytes.
	Map(ref Ref, n int) ([]byte, Mapping, error)

	// Domain returns the way to the neighbours' registered memory, with or without the kernel's help.
	Domain(kernelCopy bool) Domain
}
