package datatype

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
)

// A Buffer is the data of one message. It has exactly four fields, so that the
// compiler keeps it in registers.
type Buffer struct {
	Base unsafe.Pointer
	Type *Type // nil: Size contiguous bytes at Base. Otherwise it repeats, an extent apart.
	Size int   // packed bytes
	Kind Kind
}

// Bytes returns b as an untyped Buffer.
func Bytes(b []byte) Buffer {
	return Buffer{Base: unsafe.Pointer(unsafe.SliceData(b)), Size: len(b)}
}

// Slice returns s as a Buffer, or the error of [ElementOf].
func Slice[T any](s []T) (Buffer, error) {
	// Go inlines little into generic code, so the work is done outside it.
	return sliceOf((*T)(nil), unsafe.Pointer(unsafe.SliceData(s)), len(s))
}

func sliceOf(pointer any, base unsafe.Pointer, n int) (Buffer, error) {
	e := cachedElement(pointer)
	if e == nil {
		var err error
		if e, err = findElement(pointer); err != nil {
			return Buffer{}, err
		}
	}
	return Buffer{Base: base, Size: n * e.Size, Kind: e.Kind}, nil
}

// Beside is [Slice] without the look-up of T: it takes the Kind from known, the Buffer of
// another slice of T.
func Beside[T any](known Buffer, s []T) Buffer {
	return Buffer{Base: unsafe.Pointer(unsafe.SliceData(s)), Size: len(s) * int(unsafe.Sizeof(s[0])), Kind: known.Kind}
}

// Bytes returns the memory of a Buffer whose Type is nil.
func (b Buffer) Bytes() []byte { return unsafe.Slice((*byte)(b.Base), b.Size) }

// Buffer returns count elements of t at base, which is nil if t's displacements
// are addresses. The result has no Type if the data is contiguous.
func (t *Type) Buffer(base unsafe.Pointer, count int) Buffer {
	size := count * t.size
	switch {
	case size == 0:
		return Buffer{Kind: t.envelope}
	case t.node == nil && (count == 1 || t.extent == t.size):
		return Buffer{Base: unsafe.Add(base, t.offset), Size: size, Kind: t.envelope}
	}
	return Buffer{Base: base, Type: t, Size: size, Kind: t.envelope}
}

// Gather packs b's bytes from offset on into dst, and returns how many there were room for.
func (b Buffer) Gather(dst []byte, offset int) int {
	if b.Type == nil {
		return copy(dst, b.Bytes()[offset:])
	}
	return b.move(dst, offset, gather)
}

// Scatter unpacks src into b's bytes from offset on, and returns how many there were room for.
func (b Buffer) Scatter(src []byte, offset int) int {
	if b.Type == nil {
		return copy(b.Bytes()[offset:], src)
	}
	return b.move(src, offset, scatter)
}

func (b Buffer) move(packed []byte, offset int, way direction) int {
	n := min(len(packed), b.Size-offset)
	if n > 0 {
		mover{b.Base, way}.move(b.Type.tiled(), 0, offset, packed[:n])
	}
	return n
}

// GatherAt packs len(dst) bytes of repeated t, after the first skip, from a
// piece of memory that begins at displacement origin and holds them all.
func (t *Type) GatherAt(dst, memory []byte, origin, skip int) {
	t.moveAt(dst, memory, origin, skip, gather)
}

// ScatterAt is the reverse of [Type.GatherAt].
func (t *Type) ScatterAt(src, memory []byte, origin, skip int) {
	t.moveAt(src, memory, origin, skip, scatter)
}

func (t *Type) moveAt(packed, memory []byte, origin, skip int, way direction) {
	s := t.tiled()
	if t.Dense() {
		s.node = nil
	}
	if len(packed) > 0 {
		mover{unsafe.Pointer(&memory[0]), way}.move(s, -origin, skip, packed)
	}
}

// Copy copies as much of src as fits in dst, and returns the number of bytes.
func Copy(dst, src Buffer) int {
	switch {
	case dst.Type == nil && src.Type == nil:
		return cpu.Copy(dst.Bytes(), src.Bytes())
	case dst.Type == nil:
		return src.Gather(dst.Bytes(), 0)
	case src.Type == nil:
		return dst.Scatter(src.Bytes(), 0)
	}
	return copyBetweenLayouts(dst, src)
}

// copyBetweenLayouts goes through a stage that stays in the first-level cache.
func copyBetweenLayouts(dst, src Buffer) int {
	var stage [4096]byte
	size := min(dst.Size, src.Size)
	for done := 0; done < size; {
		done += dst.Scatter(stage[:src.Gather(stage[:], done)], done)
	}
	return size
}

// Overlap reports whether two contiguous buffers share a byte.
func Overlap(a, b Buffer) bool {
	return uintptr(a.Base) < uintptr(b.Base)+uintptr(b.Size) && uintptr(b.Base) < uintptr(a.Base)+uintptr(a.Size) &&
		a.Size > 0 && b.Size > 0
}

// Span is [Type.Span] for a Buffer, from its Base. A last partial element counts as whole.
func (b Buffer) Span() (low, high int) {
	if b.Type == nil {
		return 0, b.Size
	}
	var c checked
	span := c.spread(b.Type.covered(), 0, (b.Size+b.Type.size-1)/b.Type.size, b.Type.extent)
	return span.low, span.high
}
