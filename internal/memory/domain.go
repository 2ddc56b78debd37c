package memory

import (
	"errors"

	"github.com/covey-mpi/covey/internal/group"
)

// A Key names a registered region. It is plain data, so it can travel in a message.
// No region has the zero Key.
type Key struct {
	Address uint64 // of the region's first byte, in its owner
	Ref     Ref    // of that byte in the shared heap, or 0
	Token   uint64 // a network's remote key, or 0
}

// Shared reports whether the owner's neighbours may be able to map the region.
func (k Key) Shared() bool { return k.Ref != 0 }

// A Remote is a place in a peer's registered region.
type Remote struct {
	Peer   group.Proc
	Key    Key
	Offset int
}

// A region may be registered for every process, or for those on its host.
const (
	AllPeers   group.Proc = -1
	Neighbours group.Proc = -2
)

// ErrUnreachable says that a domain has no way to do an operation.
var ErrUnreachable = errors.New("the peer's memory is out of reach")

// A Network reaches the memory of peers without their help. It is safe from many goroutines.
//
// Get, Put and the atomics return a nil [Pending] if they have completed or failed at once.
// Operations complete in any order. Any of them may fail, and its caller then falls back on
// messages. A failed Get or Put may have copied some of the bytes. An atomic that fails
// at once has changed nothing.
type Network interface {
	// ZeroCopy reports whether a peer's Get or Put of all of data beats sending it in frames.
	ZeroCopy(peer group.Proc, data []byte) bool

	// Offloads reports whether an adapter does gets and puts without the peer's CPU. Even short
	// ones are then better than messages.
	Offloads(peer group.Proc) bool

	// Register opens data, which is not empty, to one peer, to [Neighbours] or to [AllPeers].
	// The caller keeps data alive until Deregister.
	Register(peer group.Proc, data []byte) (Key, error)

	// Deregister closes a region. Once it returns, no network touches the region. A
	// neighbour cannot be stopped, so it must have finished or died.
	Deregister(key Key)

	// Get copies from a peer's region into dst.
	Get(dst []byte, from Remote) (Pending, error)

	// Put copies src into a peer's region. It is complete when the peer can see the bytes.
	Put(to Remote, src []byte) (Pending, error)

	// FetchAdd adds to an aligned 64-bit word, and stores the word's previous value in old.
	// It is atomic also with respect to the CPUs of the word's host.
	FetchAdd(at Remote, addend uint64, old *uint64) (Pending, error)

	// CompareAndSwap is like FetchAdd, but replaces the word with value if it equals compare.
	CompareAndSwap(at Remote, compare, value uint64, old *uint64) (Pending, error)
}

// A Domain is a [Network] that can also map the memory of neighbours.
type Domain interface {
	Network

	// Map returns n bytes of a peer's region for direct loads and stores, during one copy.
	// It fails unless the peer is a neighbour and the key is shared.
	Map(at Remote, n int) ([]byte, Mapping, error)

	// Attach is Map of a region's first n bytes, for as long as a window lasts. If they were
	// allocated at a multiple of align, they are at one here too.
	Attach(peer group.Proc, key Key, n, align int) ([]byte, Mapping, error)
}

// A Pending is an operation in flight. Its local buffer is in use until it is done.
type Pending interface {
	// Test advances the domain, and reports the operation once it is done. Every operation
	// ends, with an error if its peer dies. Nothing signals that, so the caller must poll.
	Test() (done bool, err error)
}
