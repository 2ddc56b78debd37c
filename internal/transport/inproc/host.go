package inproc

import (
	"errors"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/heap"
	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/topology"
)

// Host returns the memory that the world's ranks share, which is Go's heap.
func (w *World) Host() memory.Host {
	w.heapOnce.Do(func() {
		w.heap = heap.New(collected)
		w.heap.AlwaysUnmap() // The collector keeps what a stale slice refers to.
	})
	return host{w}
}

// Alone returns the host of a process that shares memory with no other. Its heap is not
// Go's, which ends the process when it is full, and never gives address space back.
func Alone(self group.Proc, oversubscribed bool) memory.Host {
	w := NewWorld(self, 1, oversubscribed)
	w.heap = heap.New(heap.Private)
	return host{w}
}

// A host implements [memory.Host]. A Ref is simply an address.
type host struct{ *World }

const (
	// collectedMax refuses what Go's allocator would answer by ending the process.
	collectedMax = 1 << 36
	// discardMin spares smaller blocks the page faults of being used again.
	discardMin = 32 << 20
)

func aligned(n, align int) []byte {
	data := make([]byte, n+align)
	return data[-vm.Address(data)&(align-1):][:n:n]
}

// collected is a [heap.Source] in Go's heap.
func collected(length, align int) (heap.Mapping, error) {
	if length+align > collectedMax {
		return heap.Mapping{}, errors.New("that is too much for Go's heap")
	}
	return heap.Mapping{Data: aligned(length, max(align, vm.PageSize)), Discard: discard, Unmap: func() {}}, nil
}

// discard gives a large block's pages back to the kernel. The collector would let
// several such blocks pile up first.
func discard(pages []byte) (zeroed bool) {
	if len(pages) >= discardMin {
		_ = unix.Madvise(pages, unix.MADV_DONTNEED) // The collector frees them anyway.
	}
	return false
}

// alwaysMapped is the [memory.Mapping] of all memory here.
type alwaysMapped struct{}

func (alwaysMapped) Release() {}

func (h host) Shares(peer group.Proc) bool { return h.Transport(peer) != nil }

func (h host) Oversubscribed() bool { return h.oversubscribed }

func (h host) Location(group.Proc) topology.Location { return topology.Location{} }

func (host) Room() int { return vm.Unlimited }

func (host) LeastRoom() int { return vm.Unlimited }

func (h host) MapPool(peer group.Proc, offset, n int) ([]byte, memory.Mapping, error) {
	pool := &h.Transport(peer).pool
	piece, found := pool.Load(offset)
	if !found {
		piece, _ = pool.LoadOrStore(offset, aligned(n, vm.PageSize))
	}
	return piece.([]byte), alwaysMapped{}, nil
}

func (h host) Wake(peer group.Proc) { h.Transport(peer).wakeIfArmed() }

func (h host) Stopped(peer group.Proc) *atomic.Bool { return &h.Transport(peer).stopped }

func (h host) Alloc(n, align int) ([]byte, error) { return h.heap.Alloc(n, align) }

func (h host) AllocShared(n, align int) ([]byte, memory.Ref, error) {
	block, err := h.Alloc(n, align)
	return block, memory.Ref(vm.Address(block)), err
}

func (h host) Free(first *byte) error { return h.heap.Free(first) }

func (h host) ServeC(*atomic.Uintptr) { h.heap.AlwaysUnmap() }

func (h host) Locate(data []byte) memory.Ref {
	return memory.Ref(vm.Address(h.heap.At(vm.Address(data), len(data))))
}

func (h host) Map(ref memory.Ref, n int) ([]byte, memory.Mapping, error) {
	if data := h.heap.At(int(ref), n); data != nil {
		return data, alwaysMapped{}, nil
	}
	return nil, nil, errclass.Base.Errorf("the %d bytes at %#x are not allocated", n, ref)
}

func (h host) Attach(ref memory.Ref, n, _ int) ([]byte, memory.Mapping, error) {
	return h.Map(ref, n)
}

func (h host) Export(data []byte) memory.Ref { return h.Locate(data) }

// Domain does without the kernel, whose copies the race detector would not see.
func (h host) Domain(bool) memory.Domain { return memory.NewHostDomain(h, nil) }
