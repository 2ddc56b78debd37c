package datatype

import "unsafe"

type direction bool

const (
	gather  direction = false
	scatter direction = true
)

// A mover copies between a layout at base and packed bytes.
type mover struct {
	base unsafe.Pointer
	way  direction
}

func (m mover) shape(s shape, at, skip int, packed []byte) {
	at += s.offset
	if s.node != nil {
		m.loop(s.node, at, skip, packed)
		return
	}
	memory := unsafe.Slice((*byte)(unsafe.Add(m.base, at+skip)), len(packed))
	if m.way == gather {
		copy(packed, memory)
	} else {
		copy(memory, packed)
	}
}

func (m mover) loop(l *node, at, skip int, packed []byte) {
	at += skip / l.body.size * l.stride
	for skip %= l.body.size; len(packed) > 0; at, skip = at+l.stride, 0 {
		n := min(len(packed), l.body.size-skip)
		m.shape(l.body, at, skip, packed[:n])
		packed = packed[n:]
	}
}
