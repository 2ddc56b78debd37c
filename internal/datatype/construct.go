package datatype

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A builder makes a Type of blocks of other types.
type builder struct {
	checked
	blocks   sequence
	parts    []part
	explicit interval // the bounds of the blocks whose bounds are explicit
	spans    interval // those of the others, padding included; basic types may be left out
	align    uint8
	invalid  error
}

func newBuilder() *builder { return &builder{align: 1} }

// add appends a block of length elements of old, at a displacement in bytes.
func (b *builder) add(old *Type, at, length int) {
	// Long index lists are mostly of one basic type, with numbers too small to overflow.
	const small = 1 << 30
	last := len(b.parts) - 1
	if last < 0 || b.parts[last].of != old || len(old.parts) > 0 || old.explicitBounds || old.node != nil ||
		length <= 0 || length|old.size >= small || magnitude(at) >= small*small || b.blocks.size >= small*small {
		b.addRepeated(old, at, length, 1, 0)
		return
	}
	b.parts[last].count += length
	b.blocks.size += length * old.size
	b.blocks.items = appendMerged(b.blocks.items, shape{offset: at, size: length * old.size})
}

// addRepeated appends count such blocks, stride bytes apart.
func (b *builder) addRepeated(old *Type, at, length, count, stride int) {
	switch {
	case count < 0:
		b.invalid = errclass.Count.Errorf("count %d is negative", count)
	case length < 0:
		b.invalid = errclass.Arg.Errorf("block length %d is negative", length)
	}
	if count <= 0 || length <= 0 {
		return
	}
	if bounds := b.spread(b.spread(old.bounds(), 0, length, old.extent), at, count, stride); old.explicitBounds {
		b.explicit = b.explicit.union(bounds)
	} else {
		b.spans = b.spans.union(bounds)
	}
	if old.size == 0 {
		return
	}
	b.align = max(b.align, old.align)
	b.extend(&b.blocks, b.repeat(b.repeat(old.shape, length, old.extent), count, stride).movedBy(b.fit(at)))
	if last := len(b.parts) - 1; last >= 0 && b.parts[last].of == old {
		b.parts[last].count = b.checked.add(b.parts[last].count, b.mul(count, length))
	} else {
		b.parts = append(b.parts, part{old, b.mul(count, length)})
	}
}

// assemble returns a Type that has yet to be finished.
func (b *builder) assemble() *Type {
	t := &Type{shape: b.join(b.blocks), explicitBounds: b.explicit.exists, align: b.align, signature: joinSignatures(b.parts)}
	for i, p := range b.parts {
		if i > 0 && p.of.kind != t.kind {
			t.kind = Untyped
			break
		}
		t.kind = p.of.kind
	}
	return t
}

// bounds returns those of the assembled type, before its own padding.
func (b *builder) bounds(t *Type) interval {
	if t.explicitBounds || t.size == 0 {
		return b.explicit
	}
	return b.spans.union(t.covered())
}

func (b *builder) build() (*Type, error) {
	t := b.assemble()
	if b.invalid != nil {
		return nil, b.invalid
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return t.finish(b.bounds(t)), nil
}

// buildResized is build with the given bounds.
func (b *builder) buildResized(lower, extent int) (*Type, error) {
	b.explicit = interval{lower, b.checked.add(lower, extent), true}
	return b.build()
}

// Contiguous returns count elements of old, an extent apart.
func Contiguous(count int, old *Type) (*Type, error) { return Vector(count, 1, 1, old) }

// Vector returns count blocks of length elements, which start stride elements apart.
func Vector(count, length, stride int, old *Type) (*Type, error) {
	return vector(count, length, stride, old.extent, old)
}

// HVector is [Vector] with the stride in bytes.
func HVector(count, length, stride int, old *Type) (*Type, error) {
	return vector(count, length, stride, 1, old)
}

func vector(count, length, stride, unit int, old *Type) (*Type, error) {
	if count < 2 || length == 0 {
		stride = 0 // it places nothing, so it may be anything
	}
	b := newBuilder()
	b.addRepeated(old, 0, length, count, b.mul(stride, unit))
	return b.build()
}

// Indexed returns blocks of the given lengths at the given displacements, both in elements.
func Indexed(lengths, displacements []int, old *Type) (*Type, error) {
	return newBuilder().indexed(lengths, displacements, old.extent, func(int) *Type { return old })
}

// HIndexed is [Indexed] with displacements in bytes.
func HIndexed(lengths, displacements []int, old *Type) (*Type, error) {
	return newBuilder().indexed(lengths, displacements, 1, func(int) *Type { return old })
}

// Struct is [HIndexed] with a type for each block.
func Struct(lengths, displacements []int, types []*Type) (*Type, error) {
	if len(types) != len(lengths) {
		return nil, errclass.Arg.Errorf("%d block lengths for %d types", len(lengths), len(types))
	}
	b := newBuilder()
	b.parts = make([]part, 0, min(len(types), fewRuns))
	return b.indexed(lengths, displacements, 1, func(i int) *Type { return types[i] })
}

func (b *builder) indexed(lengths, displacements []int, unit int, typeOf func(block int) *Type) (*Type, error) {
	if len(lengths) != len(displacements) {
		return nil, errclass.Arg.Errorf("%d block lengths for %d displacements", len(lengths), len(displacements))
	}
	b.blocks.items = make([]item, 0, len(displacements))
	for i, at := range displacements {
		if lengths[i] != 0 { // an empty block may be anywhere at all
			b.add(typeOf(i), b.mul(at, unit), lengths[i])
		}
	}
	return b.build()
}

// IndexedBlock is [Indexed] with one length for all blocks.
func IndexedBlock(length int, displacements []int, old *Type) (*Type, error) {
	return indexedBlock(length, displacements, old.extent, old)
}

// HIndexedBlock is [IndexedBlock] with displacements in bytes.
func HIndexedBlock(length int, displacements []int, old *Type) (*Type, error) {
	return indexedBlock(length, displacements, 1, old)
}

func indexedBlock(length int, displacements []int, unit int, old *Type) (*Type, error) {
	if length <= 0 {
		return Vector(1, length, 0, old) // empty, or an error
	}
	if length > 1 && !old.Dense() { // the blocks then share one loop
		block, err := Contiguous(length, old)
		if err != nil {
			return nil, err
		}
		old, length = block, 1
	}
	b := newBuilder()
	b.blocks.items = make([]item, 0, len(displacements))
	for _, at := range displacements {
		b.add(old, b.mul(at, unit), length)
	}
	return b.build()
}

// Resized returns old with the given lower bound and extent.
func Resized(old *Type, lower, extent int) (*Type, error) {
	b := newBuilder()
	b.add(old, 0, 1)
	return b.buildResized(lower, extent)
}

// Join returns separate slices as one Buffer: an I/O vector. Empty slices are skipped.
func Join[T any](pieces [][]T) (Buffer, error) {
	e, err := ElementOf[T]()
	if err != nil {
		return Buffer{}, err
	}
	// Storing the pointers keeps the slices alive, and on the heap, where they do not move.
	keep := make([]unsafe.Pointer, 0, len(pieces))
	b, element := newBuilder(), e.Type()
	for _, piece := range pieces {
		if len(piece) > 0 {
			keep = append(keep, unsafe.Pointer(&piece[0]))
		}
	}
	if len(keep) == 0 {
		return Buffer{Kind: e.Kind}, nil
	}
	for _, piece := range pieces {
		b.add(element, int(uintptr(unsafe.Pointer(unsafe.SliceData(piece)))-uintptr(keep[0])), len(piece))
	}
	t, err := b.build()
	if err != nil {
		return Buffer{}, err
	}
	if len(keep) == 1 {
		return t.Buffer(keep[0], 1), nil
	}
	// Slices that happen to be adjacent may still be separate allocations, which Base alone would not keep.
	t.keep = &keep
	return Buffer{Base: keep[0], Type: t, Size: t.size, Kind: e.Kind}, nil
}
