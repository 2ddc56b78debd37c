package inproc

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// Host returns the memory that the world's ranks share, which is Go's heap.
func (w *World) Host() transport.Host { return host{w} }

// Alone returns the host of a process that shares memory with no other.
func Alone(self group.Proc, crowded bool) transport.Host { return NewWorld(self, 1, crowded).Host() }

type host struct{ *World }

// A heap records what was allocated. A Ref is simply an address.
type heap struct {
	mu     sync.RWMutex
	blocks [][]byte // by address
}

const (
	// allocMax refuses what Go's allocator would answer by ending the process.
	allocMax = 1 << 36
	// discardMin spares smaller blocks the page faults of being used again.
	discardMin = 32 << 20
	line       = 64
	page       = 4 << 10
)

func address(data []byte) transport.Ref {
	return transport.Ref(uintptr(unsafe.Pointer(unsafe.SliceData(data))))
}

func aligned(n, alignment int) []byte {
	data := make([]byte, n+alignment)
	return data[-address(data)%transport.Ref(alignment):][:n:n]
}

// find returns the index of the last block that starts at or before ref, or -1.
func (h *heap) find(ref transport.Ref) int {
	i, exact := slices.BinarySearchFunc(h.blocks, ref, func(b []byte, ref transport.Ref) int { return cmp.Compare(address(b), ref) })
	if exact {
		return i
	}
	return i - 1
}

func (h host) Shares(peer group.Proc) bool { return h.Transport(peer) != nil }

func (h host) Crowded() bool { return h.crowded }

func (h host) Pool(peer group.Proc) []byte {
	t := h.Transport(peer)
	t.poolOnce.Do(func() { t.pool = aligned(transport.PoolSize, page) })
	return t.pool
}

func (h host) Wake(peer group.Proc) { h.Transport(peer).wakeIfArmed() }

func (h host) Alloc(n int) ([]byte, error) {
	if n < 0 || n > allocMax {
		return nil, errclass.NoMem.Errorf("cannot allocate %d bytes", n)
	}
	block := aligned(max(n, 1), line)
	h.heap.mu.Lock()
	defer h.heap.mu.Unlock()
	h.heap.blocks = slices.Insert(h.heap.blocks, h.heap.find(address(block))+1, block)
	return block[:n], nil
}

func (h host) Free(first *byte) error {
	h.heap.mu.Lock()
	defer h.heap.mu.Unlock()
	i := h.heap.find(address(unsafe.Slice(first, 0)))
	if i < 0 || &h.heap.blocks[i][0] != first {
		return errclass.Base.Errorf("the memory at %p is not allocated, or is freed already", first)
	}
	discard(h.heap.blocks[i])
	h.heap.blocks = slices.Delete(h.heap.blocks, i, i+1)
	return nil
}

// discard gives a large block's pages back to the kernel. The collector would let
// several such blocks pile up first. A stale slice of it still never faults.
func discard(block []byte) {
	if size := os.Getpagesize(); len(block) >= discardMin {
		pages := block[-address(block)%transport.Ref(size):]
		_ = unix.Madvise(pages[:len(pages)-len(pages)%size], unix.MADV_DONTNEED) // The collector frees them anyway.
	}
}

func (h host) Locate(data []byte) transport.Ref {
	if _, found := h.heap.slice(address(data), len(data)); found {
		return address(data)
	}
	return 0
}

func (h host) Map(ref transport.Ref, n int) ([]byte, error) {
	if data, found := h.heap.slice(ref, n); found {
		return data, nil
	}
	return nil, errclass.Base.Errorf("the %d bytes at %#x are not allocated", n, ref)
}

func (h *heap) slice(ref transport.Ref, n int) ([]byte, bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	i := h.find(ref)
	if i < 0 || int(ref-address(h.blocks[i]))+n > len(h.blocks[i]) {
		return nil, false
	}
	return h.blocks[i][ref-address(h.blocks[i]):][:n:n], true
}

// Read is refused, because the race detector would not see the kernel's copy.
func (host) Read(group.Proc, uint64, []byte) error { return errors.ErrUnsupported }

func (host) Write(group.Proc, uint64, []byte) error { return errors.ErrUnsupported }

func (host) Favour([]byte) bool { return false }
