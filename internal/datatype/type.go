package datatype

import (
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A Type is an MPI type map. It is immutable, and its memory follows its
// description, not its number of elements.
type Type struct {
	shape
	tiling atomic.Pointer[node] // the shape repeated without end, an extent apart; made when first used

	lower, extent  int
	explicitBounds bool // [Resized] has set the bounds, which derived types inherit
	align          uint8

	kind     Kind
	envelope Kind // kind, but pairs match as their members do
	signature

	keep *[]unsafe.Pointer // memory that absolute displacements refer to
}

// Size returns the packed bytes of one element.
func (t *Type) Size() int { return t.size }

// Extent returns the distance between successive elements. It may be negative.
func (t *Type) Extent() int { return t.extent }

// Bounds returns the lower bound and extent, as MPI_Type_get_extent does.
func (t *Type) Bounds() (lower, extent int) { return t.lower, t.extent }

// TrueBounds returns where the data begins and how far it reaches, whatever [Resized] said.
func (t *Type) TrueBounds() (lower, extent int) {
	covered := t.covered()
	return covered.low, covered.high - covered.low
}

// Span returns the displacements of the first byte of count elements and of the
// byte after their last, or 0 and 0 if they hold no data. It is an error if
// count is negative, or so large that addresses overflow.
func (t *Type) Span(count int) (low, high int, err error) {
	if count < 0 {
		return 0, 0, errclass.Count.Errorf("count %d is negative", count)
	}
	var c checked
	c.mul(count, t.size)
	span := c.spread(t.covered(), 0, count, t.extent)
	return span.low, span.high, c.err()
}

// Kind returns the one kind that t is made of, or Untyped if there are several.
func (t *Type) Kind() Kind { return t.kind }

// Dense reports whether any number of elements form one contiguous run.
func (t *Type) Dense() bool { return t.node == nil && t.extent == t.size }

// Ordered reports whether any number of elements are packed in the order of
// their displacements, with no byte taken twice.
func (t *Type) Ordered() bool { return t.tiled().node.ordered }

// OrderedWithin is [Type.Ordered] for a single element.
func (t *Type) OrderedWithin() bool { return t.ordered() }

// RunsPerElement estimates the contiguous runs of one element.
func (t *Type) RunsPerElement() int { return t.runs() }

func (t *Type) tiled() shape {
	tiling := t.tiling.Load()
	if tiling == nil {
		tiling = t.tile()
	}
	return shape{t.offset, maxBytes, tiling}
}

func (t *Type) tile() *node {
	body, stride := t.shape, t.extent
	if t.isLoop() && t.node.continuesAt(t.extent) {
		body, stride = t.node.body, t.node.stride
	}
	tiling := newLoop(body, 0, stride)
	t.tiling.Store(tiling)
	return tiling
}

func (t *Type) bounds() interval { return interval{t.lower, t.lower + t.extent, true} }

// finish gives t its bounds. Unless they are explicit, it pads the extent for alignment.
func (t *Type) finish(bounds interval) *Type {
	if t.lower, t.extent = bounds.low, bounds.high-bounds.low; !t.explicitBounds {
		t.extent = padded(t.extent, t.align)
	}
	t.envelope = t.kind
	if t.kind.isPair() {
		t.envelope = Untyped
	}
	return t
}

func padded(size int, align uint8) int { return (size + int(align) - 1) &^ (int(align) - 1) }

var basics [NumKinds]atomic.Pointer[Type]

// Basic returns the type of one element of a basic kind. A pair is laid out as C lays it out.
func Basic(kind Kind) *Type {
	if t := basics[kind].Load(); t != nil {
		return t
	}
	if kind.isPair() {
		members := pairMembers[kind]
		basics[kind].CompareAndSwap(nil, Pair(Basic(members[0]), Basic(members[1])))
	} else {
		basics[kind].CompareAndSwap(nil, Narrowed(kind, kind.Size()))
	}
	return basics[kind].Load()
}

// Narrowed returns a basic type that takes the given number of bytes in
// external32, where C's long has 4 and wchar_t has 2.
func Narrowed(kind Kind, external int) *Type {
	return newLeaf(kind, kind.Size(), kinds[kind].align, external)
}

// Type returns the type of one such element, which is treated as indivisible.
func (e *Element) Type() *Type {
	if e.Kind.Size() == e.Size {
		return Basic(e.Kind)
	}
	return newLeaf(e.Kind, e.Size, 1, e.Size)
}

// Opaque returns a basic type of the given size, with no kind and no alignment.
func Opaque(size int) *Type { return newLeaf(Untyped, size, 1, size) }

func newLeaf(kind Kind, size, align, external int) *Type {
	t := &Type{shape: shape{size: size}, align: uint8(align), kind: kind}
	t.signature = leafSignature(kind, external)
	return t.finish(t.covered())
}

// Pair returns C's struct of a value and an index, which are basic types. Its
// kind is a pair kind if there is one for them.
func Pair(value, index *Type) *Type {
	b := newBuilder()
	b.add(value, 0, 1)
	b.add(index, padded(value.size, index.align), 1)
	t := b.assemble()
	for kind, members := range pairMembers {
		if members == [2]Kind{value.kind, index.kind} {
			t.kind = Kind(kind)
		}
	}
	return t.finish(b.bounds(t))
}
