package heap

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/memory/vm"
)

// A Mapping is zeroed, page-aligned memory from a [Source].
type Mapping struct {
	Data []byte
	// Ref is what [Heap.Locate] calls its first byte, or 0 if it has no name.
	Ref uint64
	// Discard gives some of its pages back to the kernel, and reports whether they now read as zeros.
	Discard func(pages []byte) bool
	Unmap   func()
}

// A Source maps length bytes at a multiple of align.
type Source func(length, align int) (Mapping, error)

// Private is the source of memory that no other process reaches.
func Private(length, align int) (Mapping, error) {
	data, err := vm.Private(length, align)
	return Mapping{Data: data, Discard: vm.Renew, Unmap: func() { vm.Unmap(data) }}, err
}

// An arena is a mapping that a heap uses.
type arena struct {
	Mapping
	start int
	live  int            // blocks
	large map[int]*Range // by address
	slabs map[int]*slab  // by address, divided by slabSize
	// freed is the free range that was merged last: all of the arena, once that is empty.
	freed *Range
}

func (a *arena) bytes(address, n int) []byte { return a.Data[address-a.start:][:n:max(n, 1)] }

// A new arena adds an eighth to the heap, within these bounds, unless one block needs more.
const (
	minArena = 1 << 20
	maxArena = 64 << 20
	// One live block keeps all its arena mapped, so an arena takes at most this share of a limit.
	arenasPerLimit = 1024
	// The empty arenas that wait for the next allocation may exceed a new one by this much.
	idleSlack = 3 << 20
)

// find returns the arena that holds n bytes at an address, or nil. It needs no lock.
func (h *Heap) find(address, n int) *arena {
	arenas := *h.arenas.Load()
	if i := firstAfter(arenas, address) - 1; i >= 0 && max(n, 1) <= len(arenas[i].Data)-(address-arenas[i].start) {
		return arenas[i]
	}
	return nil
}

// firstAfter returns the index of the first arena that starts after an address.
func firstAfter(arenas []*arena, address int) int {
	low, high := 0, len(arenas)
	for low < high {
		if middle := (low + high) / 2; arenas[middle].start <= address {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// nextArena returns the length of the arena that a heap of some size would add.
func nextArena(size int) int {
	if size/8 <= minArena {
		return minArena
	}
	return max(vm.RoundUp(min(size/8, maxArena, vm.Limit()/arenasPerLimit), vm.PageSize), minArena)
}

// grow adds an arena that starts at a multiple of align and has at least need bytes.
func (h *Heap) grow(need, align int) error {
	length := max(need, nextArena(h.mapped))
	if !h.unmaps() { // Ever longer blocks must not each leave an arena behind.
		length = vm.RoundUp(length, 1<<bits.Len(uint(length))/8)
	}
	err := h.addArena(length, align)
	if err != nil && length > need {
		return h.addArena(need, align)
	}
	return err
}

func (h *Heap) addArena(length, align int) error {
	if h.mapped+length > vm.Small {
		if err := vm.NeedRoom(length); err != nil {
			return err
		}
	}
	m, err := h.source(length, align)
	if err != nil {
		return err
	}
	a := &arena{Mapping: m, start: vm.Address(m.Data), large: map[int]*Range{}, slabs: map[int]*slab{}}
	old := *h.arenas.Load()
	h.arenas.Store(new(slices.Insert(slices.Clone(old), firstAfter(old, a.start), a)))
	h.pages.Add(a.start, length)
	h.mapped += length
	return nil
}

// noteEmpty notes that an arena's last block has been freed, and unmaps the longest
// empty arenas if there are too many.
func (h *Heap) noteEmpty(a *arena) {
	h.idle, h.idleBytes = append(h.idle, a), h.idleBytes+len(a.Data)
	for h.idleBytes > idleSlack+nextArena(h.mapped-h.idleBytes) {
		longest := slices.MaxFunc(h.idle, func(a, b *arena) int { return cmp.Compare(len(a.Data), len(b.Data)) })
		if h.unlist(longest); h.unmaps() {
			h.unmap(longest)
		}
	}
}

// unlist takes an arena off the list of empty ones, if it is there.
func (h *Heap) unlist(a *arena) {
	if i := slices.Index(h.idle, a); i >= 0 {
		h.idle, h.idleBytes = slices.Delete(h.idle, i, i+1), h.idleBytes-len(a.Data)
	}
}

func (h *Heap) unmap(a *arena) {
	for class, s := range h.spare {
		if s != nil && s.arena == a {
			h.dropSpare(class)
		}
	}
	h.pages.Remove(a.freed)
	h.arenas.Store(new(slices.DeleteFunc(slices.Clone(*h.arenas.Load()), func(other *arena) bool { return other == a })))
	h.mapped -= len(a.Data)
	a.Unmap()
}

// takePages returns whole pages, and whether they are those of a new arena.
func (h *Heap) takePages(length, align int) (_ *arena, pages *Range, fresh bool, err error) {
	if pages = h.pages.Take(length, align); pages == nil {
		if err := h.grow(length, align); err != nil {
			return nil, nil, false, err
		}
		pages, fresh = h.pages.Take(length, align), true
	}
	return h.find(pages.Start, 1), pages, fresh, nil
}

func (h *Heap) putPages(a *arena, pages *Range) {
	a.Discard(a.bytes(pages.Start, pages.Length))
	a.freed = h.pages.Put(pages)
}
