package core

import "math/bits"

const (
	smallestBuffer = 5  // as a power of two
	largestKept    = 20 // likewise
	// Each size up to that of a frame may keep so many bytes, whatever the others do.
	// The larger ones share one limit.
	largestFrame, keptPerSize, keptLarge = 14, 1 << 20, 4 << 20
	// keptIndexes bounds the table that stays after a flood.
	keptIndexes = 1 << 16
)

// Buffers holds the payloads of unexpected messages and buffered sends, each under an
// index. Index zero is the empty buffer. Some of each power of two are kept for reuse.
type Buffers struct {
	all    []buffer
	kept   [largestKept + 1]uint32 // a list for each size
	unused uint32                  // the list of indexes that have no memory
	bytes  [largestFrame + 2]int   // in kept, for each limit
	inUse  int
}

type buffer struct {
	bytes []byte
	next  uint32
}

func classOf(size int) uint { return uint(max(smallestBuffer, bits.Len(uint(max(size, 1)-1)))) }

func limitOf(size int) uint { return min(classOf(size), largestFrame+1) }

// Bytes returns the memory of a buffer, which may be more than was asked for.
func (b *Buffers) Bytes(index uint32) []byte {
	if index == 0 {
		return nil
	}
	return b.all[index].bytes
}

// Get returns a buffer of at least size bytes.
//
//direct:never
func (b *Buffers) Get(size int) uint32 {
	if size == 0 {
		return 0
	}
	if classOf(size) <= largestKept {
		if index := b.reuse(size); index != 0 {
			return index
		}
		size = 1 << classOf(size)
	}
	for b.unused == 0 {
		b.unused, b.all = uint32(len(b.all)), append(b.all, buffer{})
	}
	index := b.unused
	b.unused, b.all[index].bytes = b.all[index].next, make([]byte, size)
	b.inUse++
	return index
}

// Put gives a buffer back.
//
//direct:never
func (b *Buffers) Put(index uint32) {
	if b.wouldKeep(index) {
		b.keep(index)
		return
	}
	b.all[index], b.unused = buffer{next: b.unused}, index
	b.inUse--
}

// reuse is Get of a buffer that was kept, or else returns zero. The size must be one that is kept.
func (b *Buffers) reuse(size int) uint32 {
	list := &b.kept[classOf(size)]
	index := *list
	if index != 0 {
		*list = b.all[index].next
		b.bytes[limitOf(size)] -= len(b.all[index].bytes)
		b.inUse++
	}
	return index
}

func (b *Buffers) wouldKeep(index uint32) bool {
	size := len(b.Bytes(index))
	if size <= 1<<largestFrame {
		return b.bytes[limitOf(size)]+size <= keptPerSize
	}
	return size <= 1<<largestKept && b.bytes[limitOf(size)]+size <= keptLarge
}

func (b *Buffers) keep(index uint32) {
	if index != 0 {
		kept := &b.all[index]
		list := &b.kept[classOf(len(kept.bytes))]
		kept.next, *list = *list, index
		b.bytes[limitOf(len(kept.bytes))] += len(kept.bytes)
		b.inUse--
	}
}

//direct:never
func (b *Buffers) trim() {
	if b.inUse == 0 && len(b.all) > keptIndexes {
		*b = Buffers{}
	}
}
