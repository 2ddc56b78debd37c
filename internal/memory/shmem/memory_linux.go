package shmem

import (
	"errors"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/memory/heap"
	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/topology"
)

// Memory is one process's share of a host's memory, and its mappings of the others'.
// It is safe from many goroutines.
type Memory struct {
	views
	// A forked child gets a copy of the ordinary heap, which may also hold private
	// memory. The shared heap stays shared.
	ordinary, shared *heap.Heap

	mu      sync.Mutex
	offsets heap.Ranges // this process's part of the file
	forks   forkTable
}

// NewMemory returns the memory of the process that owns length bytes at offset in file.
func NewMemory(file *File, offset, length int) *Memory {
	m := &Memory{}
	m.initViews(file)
	if start := vm.RoundUp(offset, vm.PageSize); offset+length-start >= vm.PageSize {
		m.offsets.Add(start, (offset+length-start)&^(vm.PageSize-1))
	}
	m.ordinary, m.shared = heap.New(m.ordinaryArena), heap.New(m.sharedArena)
	return m
}

// ServeC adapts the memory to a C program, before its first allocation: what is freed is
// always unmapped, and table gets the address of a struct covey_fork_table whenever that changes.
func (m *Memory) ServeC(table *atomic.Uintptr) {
	m.ordinary.AlwaysUnmap()
	m.shared.AlwaysUnmap()
	m.alwaysUnmap.Store(true)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forks.published = table
}

// Alloc is [heap.Heap.Alloc] of memory that is shared if the file has room for it.
func (m *Memory) Alloc(n, align int) ([]byte, error) { return m.allocIn(m.ordinary, n, align) }

// AllocShared is [heap.Heap.Alloc] of memory that is always shared.
func (m *Memory) AllocShared(n, align int) ([]byte, Ref, error) {
	block, err := m.allocIn(m.shared, n, align)
	if err != nil {
		return nil, 0, err
	}
	arena, offset := m.shared.Locate(block)
	return block, Ref(arena).Add(offset), nil
}

func (m *Memory) allocIn(h *heap.Heap, n, align int) ([]byte, error) {
	if block, err := h.Alloc(n, align); err == nil {
		return block, nil
	}
	m.emptyCache()
	return h.Alloc(n, align)
}

// Free takes back the block that starts at first.
func (m *Memory) Free(first *byte) error {
	if arena, _ := m.shared.Locate(unsafe.Slice(first, 0)); arena != 0 {
		return m.shared.Free(first)
	}
	return m.ordinary.Free(first)
}

// Locate returns the Ref of data, or 0 if they are not in this process's part of the file.
func (m *Memory) Locate(data []byte) Ref {
	if ref := m.Export(data); !ref.InSystemV() {
		return ref
	}
	return 0
}

// Export is Locate, but also finds data that start a cache line in a System V segment.
func (m *Memory) Export(data []byte) Ref {
	arena, offset := m.ordinary.Locate(data)
	if arena == 0 {
		arena, offset = m.shared.Locate(data)
	}
	if arena == 0 || Ref(arena).InSystemV() && offset%heap.MinAlign != 0 {
		return 0
	}
	return Ref(arena).Add(offset)
}

// NewSegment returns length zeroed bytes that are shared for good, and the view that maps them.
func (m *Memory) NewSegment(length int) ([]byte, Ref, *KeptView, error) {
	segment, err := m.sharedArena(vm.RoundUp(length, vm.PageSize), 0)
	if err != nil {
		return nil, 0, nil, err
	}
	data, view, err := m.Keep(Ref(segment.Ref), length, 0)
	vm.Unmap(segment.Data)
	return data, Ref(segment.Ref), view, err
}

// Close closes the file, unless a forked child may still need it. Mappings stay.
func (m *Memory) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.forks.arenas) > 0 {
		return nil
	}
	return m.file.Close()
}

func (m *Memory) ordinaryArena(length, align int) (heap.Mapping, error) {
	arena, err := m.fileArena(length, align)
	if err != nil {
		return heap.Private(length, align)
	}
	topology.PreferOwnNode(arena.Data) // A neighbour may write to it first.
	_, offset, _ := Ref(arena.Ref).split()
	entry, unmap := forkArena{vm.Address(arena.Data), length, offset}, arena.Unmap
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forks.add(m.file, entry)
	arena.Unmap = func() {
		m.mu.Lock()
		m.forks.remove(m.file, entry)
		m.mu.Unlock()
		unmap()
	}
	return arena, nil
}

func (m *Memory) sharedArena(length, align int) (heap.Mapping, error) {
	arena, err := m.fileArena(length, align)
	if errors.Is(err, errFileFull) {
		if arena, err = newSystemV(length, align); err != nil {
			err = fmt.Errorf("%w, and %w", errFileFull, err)
		}
	}
	return arena, err
}

var errFileFull = errors.New("the limit on file size (ulimit -f) leaves no room for shared memory")

func (m *Memory) fileArena(length, align int) (heap.Mapping, error) {
	// The kernel's overcommit check does not cover a sparse file.
	if all := machineMemory(); length > all {
		return heap.Mapping{}, fmt.Errorf("the host has only %d", all)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// Aligned to its length, an arena is one view for another process, and not three.
	part := m.offsets.Take(length, 1<<bits.Len(uint(length-1)))
	if part == nil {
		if part = m.offsets.Take(length, 1); part == nil {
			return heap.Mapping{}, errFileFull
		}
	}
	data, err := m.file.mapPages(part.Start, length, align)
	if err != nil {
		m.offsets.Put(part)
		return heap.Mapping{}, err
	}
	discard := func(pages []byte) bool {
		return m.file.discard(part.Start+vm.Address(pages)-vm.Address(data), len(pages))
	}
	unmap := func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if discard(data) { // The next arena here must start as zeros.
			m.offsets.Put(part)
		}
		vm.Unmap(data)
	}
	return heap.Mapping{Data: data, Ref: uint64(fileRef(part.Start, length)), Discard: discard, Unmap: unmap}, nil
}

func machineMemory() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad address.
	return int(info.Totalram+info.Totalswap) * int(info.Unit)
}
