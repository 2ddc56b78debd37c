package plan

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
)

// An Area is a whole block of a call, or a range of contiguous bytes that starts in one.
type Area struct {
	Blocks              *Blocks // nil in the zero Area
	Index, Offset, Size int
}

// first is the index of Blocks.First, whatever the List.
const first = -1

// One returns the buffer of a side that has a single one.
func (b *Blocks) One() Area { return Area{b, first, 0, b.First.Size} }

// Block returns block i.
func (b *Blocks) Block(i int) Area { return Area{b, i, 0, b.shape(i).Size} }

// Dense reports whether the blocks are one range of bytes.
func (b *Blocks) Dense() bool {
	return b.List == nil && b.First.Type == nil && b.Stride == b.First.Size
}

// Leading returns the first n blocks, which must be dense.
func (b *Blocks) Leading(n int) Area { return Area{b, first, 0, n * b.First.Size} }

// Part returns the bytes from lo to hi of a contiguous area.
func (a Area) Part(lo, hi int) Area { return Area{a.Blocks, a.Index, a.Offset + lo, hi - lo} }

// Contiguous reports whether the area needs no packing.
func (a Area) Contiguous() bool { return a.Size == 0 || a.Blocks.shape(a.Index).Type == nil }

// Displacement returns how far a contiguous area lies from the first block, where
// there is no List.
func (a Area) Displacement() int { return a.Offset + max(a.Index, 0)*a.Blocks.Stride }

// Buffer returns the memory of the area in the current call.
func (a *Area) Buffer() datatype.Buffer {
	if a.Size == 0 {
		return datatype.Buffer{}
	}
	b := a.Blocks.First
	if a.Index != first {
		b = a.Blocks.At(a.Index)
	}
	b.Base, b.Size = unsafe.Add(b.Base, a.Offset), a.Size // An area lies within the call's blocks.
	return b
}

// Bytes returns the memory of a contiguous area in the current call.
func (a *Area) Bytes() []byte { return a.Buffer().Bytes() }

// Pack fills dst with the area's bytes from offset on.
func (a *Area) Pack(dst []byte, offset int) { pack(dst, a.Buffer(), offset) }

// Unpack copies src into the area from offset on.
func (a *Area) Unpack(src []byte, offset int) { unpack(a.Buffer(), src, offset) }

func pack(dst []byte, src datatype.Buffer, offset int) {
	if src.Type != nil {
		src.Gather(dst, offset)
	} else {
		cpu.Overwrite(dst, src.Bytes()[offset:])
	}
}

func unpack(dst datatype.Buffer, src []byte, offset int) {
	if dst.Type != nil {
		dst.Scatter(src, offset)
	} else {
		cpu.Overwrite(dst.Bytes()[offset:], src)
	}
}
