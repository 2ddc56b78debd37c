package transport

import "github.com/covey-mpi/covey/internal/group"

// PoolSize is the size of each rank's pool for collectives. Only the pages that
// are touched take memory.
const PoolSize = 8 << 20

// A Ref names a place in a shared heap, in terms that every process on the host
// understands. Adding n to it names the place n bytes on. No place has Ref 0.
type Ref uint64

// A Host is the memory that a process shares with its neighbours. Its methods
// are safe from many goroutines.
type Host interface {
	// Shares reports whether peer is a neighbour. A process is its own.
	Shares(peer group.Proc) bool

	// Crowded reports whether the neighbours outnumber their usable CPUs. All
	// neighbours get the same answer.
	Crowded() bool

	// Pool returns a neighbour's PoolSize bytes, page-aligned and at first zero.
	Pool(peer group.Proc) []byte

	// Wake wakes a neighbour if it sleeps. It is cheap if it does not. Call it
	// after an atomic store to shared memory that the neighbour may wait for.
	Wake(peer group.Proc)

	// Alloc returns n zeroed bytes of the shared heap, aligned to a cache line.
	Alloc(n int) ([]byte, error)

	// Free takes back a result of Alloc, by its first byte. The memory stays mapped.
	Free(first *byte) error

	// Locate returns the Ref of data, or 0 if it is not in this process's heap.
	Locate(data []byte) Ref

	// Map returns the n bytes at ref.
	Map(ref Ref, n int) ([]byte, error)

	// Read has the kernel copy from address in a neighbour's private memory.
	// It may be refused at any time, having copied some or none of the bytes.
	Read(peer group.Proc, address uint64, dst []byte) error

	// Write is Read in the other direction.
	Write(peer group.Proc, address uint64, src []byte) error

	// Favour notes that a long message passes through private memory. Memory that
	// many do may be made quicker for Read and Write. It reports whether data has
	// been. Only the engine calls it.
	Favour(data []byte) bool
}
