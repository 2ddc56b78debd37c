package plan

import (
	"encoding/binary"

	"github.com/covey-mpi/covey/internal/datatype"
)

// A block whose length only its two ends know travels in a ragged part, whose size all know.
// The part ends with a descriptor of the block's size and element type. It starts with the
// data, if that fits. Otherwise a message brings the data.
const (
	// DescriptorSize is the room that a descriptor takes.
	DescriptorSize = 8
	kindBits       = 16
)

// PackRagged fills the ragged part of a block.
func (a *Area) PackRagged(part []byte) {
	room, block := len(part)-DescriptorSize, a.Buffer()
	binary.NativeEndian.PutUint64(part[room:], uint64(a.Size)<<kindBits|uint64(block.Kind))
	if a.Size > 0 && a.Size <= room {
		pack(part[:a.Size], block, 0)
	}
}

// described returns what a ragged part says of its block, and its room for the data.
func described(part []byte) (size int, kind datatype.Kind, room int) {
	room = len(part) - DescriptorSize
	descriptor := binary.NativeEndian.Uint64(part[room:])
	return int(descriptor >> kindBits), datatype.Kind(descriptor), room
}

// ComesUnplanned reports whether a message brings a block that its receiver expected in the ragged part.
func (a *Area) ComesUnplanned(part []byte) bool {
	size, _, room := described(part)
	return a.Size <= room && size > room
}

// UnpackRagged fills a block from its ragged part, unless the two ends disagree.
func (a *Area) UnpackRagged(part []byte, call Kind, receiver, sender int) error {
	block := a.Buffer()
	switch size, kind, room := described(part); {
	case size != a.Size:
		return WrongLength(call, receiver, a.Size, sender, size)
	case !datatype.Matches(kind, block.Kind):
		return WrongType(call, receiver, block.Kind, sender, kind)
	case size > 0 && size <= room:
		unpack(block, part[:size], 0)
	}
	return nil
}
