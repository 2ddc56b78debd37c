package datatype

import (
	"cmp"
	"math"
	"unsafe"
)

type direction bool

const (
	gather  direction = false
	scatter direction = true
)

// A mover copies between a layout at base and packed bytes. It keeps no
// position: each call descends from the root, which costs a division or a
// search for each level of nesting.
//
// An I/O vector's offsets lead from one allocation into others, which its Type
// keeps alive. The pointer checks of -race would forbid that, so they are off in
// the functions that form addresses.
type mover struct {
	base unsafe.Pointer
	way  direction
}

// prefetchBytes is about how far the processor's own prefetching lags.
const prefetchBytes = 4 << 10

// move is [mover.part] with a prefetch, since the packed bytes may be in another core's cache
// and small loads would fetch only a few lines at a time.
func (m mover) move(s shape, at, skip int, packed []byte) {
	if m.way == scatter {
		prefetch(packed[:min(len(packed), prefetchBytes)])
	}
	m.part(s, at, skip, packed)
}

// part moves the len(packed) bytes of s, placed at an offset, that follow the first skip.
func (m mover) part(s shape, at, skip int, packed []byte) {
	at += s.offset
	n := s.node
	if n == nil {
		m.run(at+skip, packed)
		return
	}
	i := 0
	if skip > 0 {
		i, skip = n.childAt(skip)
	}
	if skip > 0 {
		child := n.child(i)
		size := min(len(packed), child.size-skip)
		m.part(child, at, skip, packed[:size])
		i, packed = i+1, packed[size:]
	}
	if n.items == nil {
		count := len(packed) / n.body.size
		m.iterations(n, at+i*n.stride, count, packed)
		i, packed = i+count, packed[count*n.body.size:]
	} else {
		var moved int
		i, moved = m.items(n, at, i, packed)
		packed = packed[moved:]
	}
	if len(packed) > 0 {
		m.part(n.child(i), at, 0, packed)
	}
}

// whole moves all of s, at the start of packed.
func (m mover) whole(s shape, at int, packed []byte) {
	switch at += s.offset; {
	case s.node == nil:
		m.run(at, packed[:s.size])
	case s.node.items == nil:
		m.iterations(s.node, at, s.node.count, packed)
	default:
		m.items(s.node, at, 0, packed[:s.size])
	}
}

//go:nocheckptr
func (m mover) run(at int, packed []byte) {
	memory := unsafe.Slice((*byte)(unsafe.Add(m.base, at)), len(packed))
	if m.way == gather {
		copy(packed, memory)
	} else {
		copy(memory, packed)
	}
}

// tileBytes is how much memory a loop's columns go through together, so that all
// but the first find it in the first-level cache.
const tileBytes = 8 << 10

// noWindow marks a loop that gains nothing from the vector kernel.
var noWindow = window{iterations: math.MaxInt}

// iterations moves count whole iterations of a loop, at the start of packed.
//
//go:nocheckptr
func (m mover) iterations(loop *node, at, count int, packed []byte) {
	size := loop.body.size
	w := loop.window.Load()
	if w == nil {
		w = cmp.Or(planWindow(loop), &noWindow)
		loop.window.Store(w)
	}
	if count >= w.iterations && (m.way == gather || w.scatters) {
		done := w.move(unsafe.Add(m.base, at), packed, count, m.way)
		at, count, packed = at+done*loop.stride, count-done, packed[done*size:]
	}
	switch {
	case count == 0:
	case len(loop.columns) == 1:
		m.strided(at, loop.stride, packed, size, size, count)
	case loop.columns != nil && count >= len(loop.columns):
		tile := max(tileBytes/max(size, min(max(loop.stride, -loop.stride), 64*len(loop.columns))), 1)
		for done := 0; done < count; done += tile {
			for _, column := range loop.columns {
				m.strided(at+done*loop.stride+column.offset, loop.stride, packed[done*size+column.start:], size, column.size, min(tile, count-done))
			}
		}
	default:
		for i := range count {
			m.whole(loop.body, at+i*loop.stride, packed[i*size:])
		}
	}
}

// strided moves count blocks, which are stride apart in memory and pitch apart in packed.
//
//go:nocheckptr
func (m mover) strided(at, stride int, packed []byte, pitch, block, count int) {
	_ = packed[(count-1)*pitch+block-1]
	if memory := unsafe.Add(m.base, at); m.way == gather {
		copyStrided(unsafe.Pointer(&packed[0]), pitch, memory, stride, block, count)
	} else {
		copyStrided(memory, stride, unsafe.Pointer(&packed[0]), pitch, block, count)
	}
}

// items moves the whole items of a list from the i'th on that fit in packed. It
// returns the index of the next, and the bytes moved.
//
//go:nocheckptr
func (m mover) items(list *node, at, i int, packed []byte) (next, moved int) {
	if w := list.words; w != nil && i < len(list.items) && len(packed) >= list.items[i].size {
		start := list.items[i].start
		next, end := len(list.items), len(w.places)*w.size
		if start+len(packed) < end {
			next = list.itemAt(start + len(packed))
			end = list.items[next].start
		}
		first, p, places := unsafe.Add(m.base, at), unsafe.Pointer(&packed[0]), w.places[start/w.size:end/w.size]
		switch w.size {
		case 16:
			moveWords[[16]byte](first, p, places, m.way)
		case 8:
			moveWords[[8]byte](first, p, places, m.way)
		default:
			moveWords[[4]byte](first, p, places, m.way)
		}
		return next, end - start
	}
	for ; i < len(list.items) && list.items[i].size <= len(packed)-moved; i++ {
		it := &list.items[i]
		if it.node != nil {
			m.whole(it.shape, at, packed[moved:])
		} else {
			m.run(at+it.offset, packed[moved:][:it.size])
		}
		moved += it.size
	}
	return i, moved
}
