package shmem

import (
	"maps"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A Heap is one process's share of a file, handed out in blocks. It grows by
// arenas, each a power of two long and aligned to its length within the file, so
// that a reference (an offset, with the arena's power in its top byte) is all
// that another process needs to map one. Arenas are never unmapped.
type Heap struct {
	file *File
	end  *atomic.Int64 // shared: the offset past all arenas
	// own and mapped are replaced, never changed, so that readers need no lock.
	own    atomic.Pointer[[]arena]
	mapped atomic.Pointer[map[uint64][]byte]

	mu     sync.Mutex
	free   []extent // sorted, and merged within each arena
	small  [largestSmall + 1][]uint64
	blocks map[uint64]uint64 // the length of each block in use
}

type arena struct {
	ref  uint64
	data []byte
}

type extent struct{ ref, length uint64 }

// Sizes, as powers of two.
const (
	powerShift    = 56
	smallestArena = 28
	smallestBlock = 6
	largestSmall  = 15
	// pageSize is a multiple of every page size in use.
	pageSize = 64 << 10
)

// NewHeap returns a heap in file. All processes pass the same shared end, which
// starts past whatever else the file holds.
func NewHeap(file *File, end *atomic.Int64) *Heap {
	h := &Heap{file: file, end: end, blocks: map[uint64]uint64{}}
	h.own.Store(new([]arena))
	h.mapped.Store(&map[uint64][]byte{})
	return h
}

func arenaOf(ref uint64) (base, length uint64) {
	length = 1 << (ref >> powerShift)
	return ref &^ (length - 1), length
}

// Locate returns the reference of data, or 0 if this process did not allocate them.
func (h *Heap) Locate(data []byte) uint64 {
	for _, a := range *h.own.Load() {
		offset := uintptr(unsafe.Pointer(unsafe.SliceData(data))) - uintptr(unsafe.Pointer(&a.data[0]))
		if offset < uintptr(len(a.data)) && len(data) <= len(a.data)-int(offset) {
			return a.ref + uint64(offset)
		}
	}
	return 0
}

// Map returns the n bytes at a reference from any process's heap.
func (h *Heap) Map(ref uint64, n int) ([]byte, error) {
	base, _ := arenaOf(ref)
	data, found := (*h.mapped.Load())[base]
	if !found {
		h.mu.Lock()
		defer h.mu.Unlock()
		var err error
		if data, err = h.mapArena(base); err != nil {
			return nil, err
		}
	}
	return data[ref-base:][:n:n], nil
}

func (h *Heap) mapArena(ref uint64) ([]byte, error) {
	if data, found := (*h.mapped.Load())[ref]; found {
		return data, nil
	}
	_, length := arenaOf(ref)
	data, err := h.file.Map(int64(ref&(1<<powerShift-1)), int(length))
	if err != nil {
		return nil, errclass.NoMem.Errorf("mapping shared memory: %w", err)
	}
	mapped := maps.Clone(*h.mapped.Load())
	mapped[ref] = data
	h.mapped.Store(&mapped)
	return data, nil
}

// Alloc returns n zeroed bytes.
func (h *Heap) Alloc(n int) ([]byte, error) {
	if n < 0 || n > 1<<smallestArena && uint64(n) > machineMemory() {
		return nil, errclass.NoMem.Errorf("cannot allocate %d bytes on a host that has %d", n, machineMemory())
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	block, err := h.take(uint64(max(n, 1)))
	if err != nil {
		return nil, err
	}
	h.blocks[block.ref] = block.length
	// Zeroed now and not when freed, since a stale slice may have written to it.
	return h.zero(block)[:n:max(n, 1)], nil
}

func machineMemory() uint64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad address.
	return (info.Totalram + info.Totalswap) * uint64(info.Unit)
}

func (h *Heap) take(n uint64) (extent, error) {
	class := max(smallestBlock, bits.Len64(n-1))
	if class > largestSmall {
		return h.takePages((n + pageSize - 1) &^ (pageSize - 1))
	}
	if len(h.small[class]) == 0 {
		page, err := h.takePages(pageSize)
		if err != nil {
			return extent{}, err
		}
		for offset := page.length; offset > 0; offset -= 1 << class {
			h.small[class] = append(h.small[class], page.ref+offset-1<<class)
		}
	}
	last := len(h.small[class]) - 1
	block := extent{h.small[class][last], 1 << class}
	h.small[class] = h.small[class][:last]
	return block, nil
}

func (h *Heap) takePages(length uint64) (extent, error) {
	i := slices.IndexFunc(h.free, func(e extent) bool { return e.length >= length })
	if i < 0 {
		if err := h.grow(length); err != nil {
			return extent{}, err
		}
		return h.takePages(length)
	}
	block := extent{h.free[i].ref, length}
	if h.free[i] = (extent{block.ref + length, h.free[i].length - length}); h.free[i].length == 0 {
		h.free = slices.Delete(h.free, i, i+1)
	}
	return block, nil
}

func (h *Heap) grow(need uint64) error {
	// Each arena is larger than the last, which keeps Locate short.
	power := max(smallestArena+min(len(*h.own.Load()), 6), bits.Len64(need-1))
	length := int64(1) << power
	offset := (h.end.Add(2*length) - length) &^ (length - 1)
	if err := h.file.extend(offset + length + 1); err != nil {
		return errclass.NoMem.Errorf("growing the shared heap: %w", err)
	}
	ref := uint64(power)<<powerShift | uint64(offset)
	data, err := h.mapArena(ref)
	if err != nil {
		return err
	}
	own := append(slices.Clone(*h.own.Load()), arena{ref, data})
	h.own.Store(&own)
	h.release(extent{ref, uint64(length)})
	return nil
}

// zero clears a block and returns it. Whole pages go back to the kernel.
func (h *Heap) zero(block extent) []byte {
	data, _ := h.Map(block.ref, int(block.length)) // Its arena is mapped.
	if block.length < pageSize || h.file.discard(int64(block.ref&(1<<powerShift-1)), int64(block.length)) != nil {
		clear(data)
	}
	return data
}

// Free takes back the block that starts at first.
func (h *Heap) Free(first *byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	block := extent{ref: h.Locate(unsafe.Slice(first, 0))}
	if block.length = h.blocks[block.ref]; block.length == 0 {
		return errclass.Base.Errorf("the memory at %p is not allocated, or is freed already", first)
	}
	delete(h.blocks, block.ref)
	if block.length < pageSize {
		class := bits.TrailingZeros64(block.length)
		h.small[class] = append(h.small[class], block.ref)
		return nil
	}
	h.zero(block)
	h.release(block)
	return nil
}

func (h *Heap) release(block extent) {
	i, _ := slices.BinarySearchFunc(h.free, block.ref, func(e extent, ref uint64) int { return int(int64(e.ref - ref)) })
	h.free = slices.Insert(h.free, i, block)
	h.merge(i + 1)
	h.merge(i)
}

// merge joins the free extent i to the one before, if they touch within an arena.
func (h *Heap) merge(i int) {
	if i == 0 || i == len(h.free) {
		return
	}
	before, after := &h.free[i-1], h.free[i]
	if base, _ := arenaOf(after.ref); before.ref+before.length == after.ref && base != after.ref {
		before.length += after.length
		h.free = slices.Delete(h.free, i, i+1)
	}
}
