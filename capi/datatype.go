package capi

import (
	"math"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Datatype is a datatype as C sees it.
type Datatype struct {
	Object
	layout *datatype.Type
	// basic is the one predefined type that this is made of, or nil if there are several.
	basic    *Datatype
	category category // of a predefined type
	recipe   *recipe  // nil for a named type

	committed atomic.Bool
	holders   atomic.Int32 // besides the program
	freed     atomic.Bool
	name      atomic.Pointer[string]
	relative  atomic.Pointer[datatype.Type] // layout, moved so that its data starts at 0
}

var datatypes = table[Datatype]{kind: datatypeKind, noun: "datatype", class: errclass.Type, null: abi.MPI_DATATYPE_NULL}

// AsDatatype decodes a datatype. Inlined in the glue, it would move the Call to the heap.
//
//go:noinline
func (c *Call) AsDatatype(p Param) *Datatype { return datatypes.decode(c, p) }

// permanent reports whether t is predefined, by name or by Fortran precision.
func (t *Datatype) permanent() bool { return t.basic == t }

// register gives a new datatype its handle.
func (t *Datatype) register() Handle {
	t.kind = datatypeKind
	t.handle = datatypes.add(t)
	return t.handle
}

// hold keeps t's handle valid, for a callback, until release is called.
func (t *Datatype) hold() { t.holders.Add(1) }

func (t *Datatype) release() {
	if t.holders.Add(-1) < 0 {
		datatypes.remove(t.handle)
	}
}

var errUncommitted = errclass.Type.Errorf("the datatype has not been committed")

// usable returns an error unless t can describe data.
func (t *Datatype) usable() error {
	if !t.committed.Load() {
		return errUncommitted
	}
	return nil
}

// A Buffer is the data that an address, a count and a datatype describe.
type Buffer = datatype.Buffer

// AsBuffer decodes a buffer.
func (c *Call) AsBuffer(address, count, handle Param) Buffer {
	a, n, t := c.AsAddress(address), c.AsInt(count), datatypes.find(c.AsHandle(handle))
	if t != nil && t.plain(a, n) {
		return untyped(t.layout.Buffer(a.pointer(), n))
	}
	if n == 0 && c.AsHandle(handle) == abi.MPI_DATATYPE_NULL {
		return Buffer{}
	}
	if n, t = c.AsCount(count), c.AsDatatype(handle); c.Err != nil {
		return Buffer{}
	}
	b, err := t.buffer(a, 0, n)
	switch errclass.Of(err) {
	case errclass.Success:
	case errclass.Type:
		c.reject(handle, err)
	case errclass.Count:
		c.reject(count, err)
	default:
		c.reject(address, err)
	}
	return b
}

// plain reports whether count elements of t at a are one run of bytes that needs no more checks.
func (t *Datatype) plain(a Address, count int) bool {
	return a.real() && uint(count|t.layout.Size()) <= math.MaxInt32 && t.layout.Dense() && t.committed.Load() && !process.checking
}

// bufferOf keeps the types of the elements only in check mode, since working C
// programs are loose about them.
func bufferOf(layout *datatype.Type, base Address, count int) Buffer {
	if process.checking {
		return layout.TypedBuffer(base.pointer(), count)
	}
	return untyped(layout.Buffer(base.pointer(), count))
}

func untyped(b Buffer) Buffer {
	b.Kind = datatype.Untyped
	return b
}

// buffer returns count elements of t, a displacement in bytes after an address.
// Its Base is a real address, also for MPI_BOTTOM.
func (t *Datatype) buffer(address Address, displacement, count int) (Buffer, error) {
	if t.plain(address, count) && displacement >= 0 {
		return untyped(t.layout.Buffer((address + Address(displacement)).pointer(), count)), nil
	}
	return t.checkedBuffer(address, displacement, count)
}

func (t *Datatype) checkedBuffer(address Address, displacement, count int) (Buffer, error) {
	if err := t.usable(); err != nil {
		return Buffer{}, err
	}
	low, high, err := t.layout.Span(count)
	if err != nil || low == high {
		return Buffer{}, err
	}
	origin := address + Address(displacement)
	switch {
	case address == abi.MPI_IN_PLACE:
		return Buffer{}, errclass.Buffer.Errorf("MPI_IN_PLACE cannot be used here")
	case int(origin)+low < firstRealAddress:
		return Buffer{}, errclass.Buffer.Errorf("null pointer, for %d bytes of data", count*t.layout.Size())
	case origin.real():
		return bufferOf(t.layout, origin, count), nil
	}
	first, _ := t.layout.TrueBounds()
	relative := t.relative.Load()
	if relative == nil {
		if relative, err = datatype.HIndexedBlock(1, []int{-first}, t.layout); err != nil {
			return Buffer{}, err
		}
		t.relative.Store(relative)
	}
	return bufferOf(relative, origin+Address(first), count), nil
}

// TypeCommit is MPI_Type_commit. A layout is already in its final form when it is made.
func TypeCommit(h OutHandle) error {
	t, err := datatypes.lookup(h.Get())
	if err == nil {
		t.committed.Store(true)
	}
	return err
}

// TypeFree is MPI_Type_free.
func TypeFree(h OutHandle) error {
	t, err := datatypes.lookup(h.Get())
	if err != nil {
		return err
	}
	if t.permanent() {
		return errclass.Type.Errorf("a predefined datatype cannot be freed")
	}
	if err := t.deleteAttributes(); err != nil {
		return err
	}
	if t.freed.Swap(true) {
		return datatypes.invalid(t.handle)
	}
	t.release()
	h.Set(abi.MPI_DATATYPE_NULL)
	return nil
}

// TypeSetName is MPI_Type_set_name.
func TypeSetName(t *Datatype, name string) { t.name.Store(&name) }

// TypeGetName is MPI_Type_get_name.
func TypeGetName(h Handle, out OutString, length OutInt) error {
	name := "MPI_DATATYPE_NULL"
	if h != abi.MPI_DATATYPE_NULL {
		t, err := datatypes.lookup(h)
		if err != nil {
			return err
		}
		if name = ""; t.name.Load() != nil {
			name = *t.name.Load()
		}
	}
	length.Set(out.Set(name, abi.MPI_MAX_OBJECT_NAME))
	return nil
}

// TypeSize is MPI_Type_size.
func TypeSize(t *Datatype, size OutInt) { size.Set(t.layout.Size()) }

// TypeGetExtent is MPI_Type_get_extent.
func TypeGetExtent(t *Datatype, lower, extent OutInt) {
	l, e := t.layout.Bounds()
	lower.Set(l)
	extent.Set(e)
}

// TypeGetTrueExtent is MPI_Type_get_true_extent.
func TypeGetTrueExtent(t *Datatype, lower, extent OutInt) {
	l, e := t.layout.TrueBounds()
	lower.Set(l)
	extent.Set(e)
}

// GetElements is MPI_Get_elements.
func GetElements(s *Status, t *Datatype, count OutInt) {
	n, whole := t.layout.Elements(s.Size())
	if !whole {
		n = abi.MPI_UNDEFINED
	}
	count.Set(n)
}

// StatusSetElements is MPI_Status_set_elements.
func StatusSetElements(s *Status, t *Datatype, count Count) {
	s.SetSize(t.layout.SizeOfElements(count))
}
