package heap

import "math/bits"

const (
	slabSize = 128 << 10
	// largestSmall is the largest block in a slab.
	largestSmall = 32 << 10
	// Each doubling of the size has 1<<classBits size classes.
	classBits  = 2
	classCount = 32
)

// classOf returns the smallest size class that holds n bytes, and its size. That is
// a multiple of every power of two that divides n.
func classOf(n int) (class, size int) {
	last := (n - 1) / MinAlign
	shift := max(bits.Len(uint(last))-1-classBits, 0)
	return shift<<classBits + last>>shift, (last>>shift + 1) << shift * MinAlign
}

// A slab is pages that are cut into blocks of one size class.
type slab struct {
	arena       *arena
	pages       *Range
	class, size int
	live        int
	used        [slabSize / MinAlign / 64]uint64 // a bit for each block

	previous, next *slab // in its slabList
}

func (s *slab) full() bool { return s.live == slabSize/s.size }

// take returns the address of the first free block. The slab must not be full.
func (s *slab) take() int {
	word := 0
	for ^s.used[word] == 0 {
		word++
	}
	bit := bits.TrailingZeros64(^s.used[word])
	s.used[word] |= 1 << bit
	s.live++
	return s.pages.Start + (64*word+bit)*s.size
}

// put frees the block at an address in the slab, and reports whether one was allocated there.
func (s *slab) put(address int) bool {
	offset := address - s.pages.Start
	index := offset / s.size
	word, mask := &s.used[index/64], uint64(1)<<(index%64)
	if offset != index*s.size || *word&mask == 0 {
		return false
	}
	*word &^= mask
	s.live--
	return true
}

// A slabList holds the slabs of a size class that are neither full nor empty.
type slabList struct{ first *slab }

func (l *slabList) push(s *slab) {
	if s.next = l.first; s.next != nil {
		s.next.previous = s
	}
	l.first = s
}

func (l *slabList) remove(s *slab) {
	if s.previous != nil {
		s.previous.next = s.next
	} else {
		l.first = s.next
	}
	if s.next != nil {
		s.next.previous = s.previous
	}
	s.previous, s.next = nil, nil
}

// takeSmall returns the arena and address of a block in a slab.
func (h *Heap) takeSmall(n int) (*arena, int, error) {
	class, size := classOf(n)
	list := &h.partial[class]
	if list.first == nil {
		s, err := h.emptySlab(class, size)
		if err != nil {
			return nil, 0, err
		}
		list.push(s)
	}
	s := list.first
	address := s.take()
	if s.full() {
		list.remove(s)
	}
	return s.arena, address, nil
}

func (h *Heap) emptySlab(class, size int) (*slab, error) {
	if s := h.spare[class]; s != nil {
		h.spare[class] = nil
		return s, nil
	}
	a, pages, _, err := h.takePages(slabSize, 1)
	if err != nil {
		return nil, err
	}
	s := &slab{arena: a, pages: pages, class: class, size: size}
	a.slabs[pages.Start/slabSize] = s
	return s, nil
}

// putSmall frees the block at an address in s, and reports whether one was allocated there.
func (h *Heap) putSmall(s *slab, address int) bool {
	wasFull := s.full()
	if !s.put(address) {
		return false
	}
	switch list := &h.partial[s.class]; {
	case wasFull:
		list.push(s)
	case s.live == 0:
		list.remove(s)
		h.dropSpare(s.class)
		h.spare[s.class] = s
	}
	return true
}

func (h *Heap) dropSpare(class int) {
	if s := h.spare[class]; s != nil {
		h.spare[class] = nil
		delete(s.arena.slabs, s.pages.Start/slabSize)
		h.putPages(s.arena, s.pages)
	}
}

// slabAt returns the slab that holds an address, or nil.
func (a *arena) slabAt(address int) *slab {
	for _, key := range [...]int{address / slabSize, address/slabSize - 1} {
		if s := a.slabs[key]; s != nil && uint(address-s.pages.Start) < slabSize {
			return s
		}
	}
	return nil
}
