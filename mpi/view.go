package mpi

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A View is elements that need not lie side by side, such as a column of a grid.
// It refers to their memory, as a slice does, and travels as the plain sequence of
// its elements: the other side may use a slice, or a view of any other shape. No
// packed copy of the whole is ever made.
//
// [Layout.Of], [ViewOf] and [FieldOf] make views. The zero View is empty.
type View[T any] struct{ data datatype.Buffer }

// ViewOf returns the elements of the slices, one after another: an I/O vector.
func ViewOf[T any](parts ...[]T) (View[T], error) {
	if len(parts) == 1 {
		data, err := datatype.Slice(parts[0])
		return View[T]{data}, checkLocal("ViewOf", err)
	}
	data, err := datatype.Join(parts)
	return View[T]{data}, checkLocal("ViewOf", err)
}

// FieldOf returns one field of every struct in a slice. Only the field need be
// free of pointers.
//
//	masses, err := mpi.FieldOf(bodies, func(b *Body) *float64 { return &b.Mass })
func FieldOf[S, T any](structs []S, field func(*S) *T) (View[T], error) {
	element, err := datatype.ElementOf[T]()
	if err != nil || len(structs) == 0 {
		return View[T]{}, checkLocal("FieldOf", err)
	}
	first, stride := unsafe.Pointer(field(&structs[0])), int(unsafe.Sizeof(structs[0]))
	if offset := int(uintptr(first) - uintptr(unsafe.Pointer(&structs[0]))); offset < 0 || offset > stride-element.Size {
		return View[T]{}, checkLocal("FieldOf", errclass.Buffer.Errorf("the field does not lie within its struct"))
	}
	typ, err := datatype.HVector(len(structs), 1, stride, element.Type())
	if err != nil {
		return View[T]{}, checkLocal("FieldOf", err)
	}
	return View[T]{typ.Buffer(first, 1)}, nil
}

// Len returns the number of elements.
func (v View[T]) Len() int { return v.data.Size / sizeOf[T]() }

// Pack copies the view's first elements to dst, and returns their number, as copy does.
func (v View[T]) Pack(dst []T) int { return v.data.Gather(bytesIn(dst), 0) / sizeOf[T]() }

// Unpack copies src to the view's first elements, and returns their number, as copy does.
func (v View[T]) Unpack(src []T) int { return v.data.Scatter(bytesIn(src), 0) / sizeOf[T]() }

// bytesIn views elements as bytes. If T has pointers it returns none, and no view of T has any either.
func bytesIn[T any](s []T) []byte {
	data, _ := datatype.Slice(s)
	return data.Bytes()
}

// Send is [Send] for a view.
func (v View[T]) Send(c *Comm, dest int, tag Tag) error {
	return c.send("Send", &protocol.Outgoing{Data: v.data, Dest: dest, Tag: int(tag)}, nil)
}

// Isend is [Isend] for a view.
func (v View[T]) Isend(c *Comm, dest int, tag Tag) Request {
	return c.isend("Isend", &protocol.Outgoing{Data: v.data, Dest: dest, Tag: int(tag)}, nil)
}

// SendInit is [SendInit] for a view.
func (v View[T]) SendInit(c *Comm, dest int, tag Tag) Request {
	return c.sendInit("SendInit", &protocol.Outgoing{Data: v.data, Dest: dest, Tag: int(tag)}, nil)
}

// Recv is [Recv] for a view.
func (v View[T]) Recv(c *Comm, source int, tag Tag) (Status, error) {
	return c.recv("Recv", &protocol.Incoming{Data: v.data, Source: source, Tag: int(tag)}, elementsOf[T](nil), nil)
}

// Irecv is [Irecv] for a view.
func (v View[T]) Irecv(c *Comm, source int, tag Tag) Request {
	return c.irecv("Irecv", &protocol.Incoming{Data: v.data, Source: source, Tag: int(tag)}, elementsOf[T](nil), nil)
}

// RecvInit is [RecvInit] for a view.
func (v View[T]) RecvInit(c *Comm, source int, tag Tag) Request {
	return c.recvInit("RecvInit", &protocol.Incoming{Data: v.data, Source: source, Tag: int(tag)}, elementsOf[T](nil), nil)
}

// Sendrecv is [Sendrecv] for views: it sends v while it receives into in. They
// must pick the same elements, or have none in common.
func (v View[T]) Sendrecv(c *Comm, dest int, sendTag Tag, in View[T], source int, recvTag Tag) (Status, error) {
	out := protocol.Outgoing{Data: v.data, Dest: dest, Tag: int(sendTag)}
	if v.startsWith(in) {
		out.Mode = protocol.Buffered
	}
	return c.sendrecv("Sendrecv", &out, &protocol.Incoming{Data: in.data, Source: source, Tag: int(recvTag)}, elementsOf[T](nil), nil)
}

// address returns where the view's packed byte at offset lies.
func (v View[T]) address(offset int) uintptr {
	if v.data.Type != nil {
		offset = v.data.Type.Displacement(offset)
	}
	return uintptr(v.data.Base) + uintptr(offset)
}

// startsWith reports whether two views have the same first element.
func (v View[T]) startsWith(other View[T]) bool {
	return v.data.Size > 0 && other.data.Size > 0 && v.address(0) == other.address(0)
}

// same reports whether two views pick the same elements in the same order. They
// may come from different layouts, which == would tell apart.
func (v View[T]) same(other View[T]) bool {
	return v.data.Size == other.data.Size &&
		(v.data.Size == 0 || v == other || v.startsWith(other) && v.runsStartAsIn(other) && other.runsStartAsIn(v))
}

func (v View[T]) runsStartAsIn(other View[T]) bool {
	offset := 0
	for _, length := range v.data.Runs(0, v.data.Size) {
		if v.address(offset) != other.address(offset) {
			return false
		}
		offset += length
	}
	return true
}
