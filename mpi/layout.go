package mpi

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Layout picks elements out of a slice, a window or a file, by index and in an
// order of its own. It is MPI's derived datatype. Make it once and apply it to any
// number of slices with [Layout.Of]; there is nothing to commit or free.
//
// A fault in a layout's description is kept, and returned by whatever uses it.
// The zero Layout picks nothing. For grids, see [Array].
type Layout[T any] struct {
	typ *datatype.Type
	err error
}

// describe returns the layout that build makes from the type of one T.
func describe[T any](build func(element *datatype.Type) (*datatype.Type, error)) Layout[T] {
	element, err := datatype.ElementOf[T]()
	if err != nil {
		return Layout[T]{err: err}
	}
	typ, err := build(element.Type())
	return Layout[T]{typ, err}
}

// Contiguous picks the first count elements.
func Contiguous[T any](count int) Layout[T] { return Strided[T](1, count, 0) }

// Strided picks count blocks of length elements, whose starts are stride apart.
// The first starts at index 0, so follow a negative stride with [Layout.Shift].
func Strided[T any](count, length, stride int) Layout[T] {
	return describe[T](func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Vector(count, length, stride, element)
	})
}

// Indexed picks the elements with the given indices, in that order.
func Indexed[T any](indices ...int) Layout[T] {
	return describe[T](func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.IndexedBlock(1, indices, element)
	})
}

// Blocks picks the given ranges of elements, in that order.
func Blocks[T any](ranges ...Range) Layout[T] {
	starts, lengths := splitRanges(ranges)
	return describe[T](func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Indexed(lengths, starts, element)
	})
}

// Concat picks what each layout picks, one after another.
func Concat[T any](layouts ...Layout[T]) Layout[T] {
	types, ones := make([]*datatype.Type, len(layouts)), make([]int, len(layouts))
	for i, l := range layouts {
		typ, err := l.resolve()
		if err != nil {
			return l
		}
		types[i], ones[i] = typ, 1
	}
	typ, err := datatype.Struct(ones, make([]int, len(layouts)), types)
	return Layout[T]{typ, err}
}

// Shift picks what l picks, but offset elements further on.
func (l Layout[T]) Shift(offset int) Layout[T] {
	return l.derive(func(unit *datatype.Type) (*datatype.Type, error) {
		return datatype.IndexedBlock(1, []int{offset}, unit)
	})
}

// Repeat picks what l picks count times, each time stride elements further on.
func (l Layout[T]) Repeat(count, stride int) Layout[T] {
	return l.derive(func(unit *datatype.Type) (*datatype.Type, error) { return datatype.Vector(count, 1, stride, unit) })
}

// derive gives build l with the extent of one T, so that distances count elements.
func (l Layout[T]) derive(build func(unit *datatype.Type) (*datatype.Type, error)) Layout[T] {
	typ, err := l.resolve()
	if err == nil {
		typ, err = datatype.Resized(typ, 0, sizeOf[T]())
	}
	if err == nil {
		typ, err = build(typ)
	}
	return Layout[T]{typ, err}
}

// Len returns the number of elements that l picks.
func (l Layout[T]) Len() int {
	if l.typ == nil {
		return 0
	}
	return l.typ.Size() / sizeOf[T]()
}

// Err returns the fault in l's description, if it has one.
func (l Layout[T]) Err() error { return checkLocal("Layout", l.err) }

// resolve returns l's type, in bytes from index 0. Use one element of it: its extent means nothing.
func (l Layout[T]) resolve() (*datatype.Type, error) {
	if l.typ == nil && l.err == nil {
		l = Contiguous[T](0)
	}
	return l.typ, l.err
}

// Of returns the elements of buf that l picks. It gives [ErrBuffer] if any lies
// outside buf. It does not allocate.
func (l Layout[T]) Of(buf []T) (View[T], error) { return l.view("Layout.Of", buf) }

func (l Layout[T]) view(call string, buf []T) (View[T], error) {
	typ, err := l.resolve()
	if err != nil {
		return View[T]{}, checkLocal(call, err)
	}
	whole, err := datatype.Slice(buf)
	if low, extent := typ.TrueBounds(); low < 0 || low+extent > whole.Size {
		return View[T]{}, checkLocal(call, errclass.Buffer.Errorf("the layout reaches from index %d to %d, but the slice has length %d",
			low/sizeOf[T](), (low+extent)/sizeOf[T]()-1, len(buf)))
	}
	data := typ.Buffer(whole.Base, 1)
	data.Kind = whole.Kind
	return View[T]{data}, checkLocal(call, err)
}
