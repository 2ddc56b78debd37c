package marshal

import (
	"math"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Datatype is a datatype as C sees it.
type Datatype struct {
	Object
	Layout *datatype.Type
	// Basic is the one predefined type that this is made of, or nil if there are several.
	Basic    *Datatype
	Category Category  // of a predefined type
	Contents *Contents // nil for a named type

	committed atomic.Bool
	runSize   atomic.Uint32 // of an element, once it is committed, if [Datatype.Contiguous] applies
	refs      atomic.Int32  // besides the program
	Freed     atomic.Bool
	Name      atomic.Pointer[string]
	relative  atomic.Pointer[datatype.Type] // layout, moved so that its data starts at 0
}

// Datatypes finds datatypes.
var Datatypes = Table[Datatype]{Kind: DatatypeKind, Noun: "datatype", Class: errclass.Type, Null: abi.MPI_DATATYPE_NULL}

// AsDatatype decodes a datatype. Inlined in the glue, it would move the Call to the heap.
//
//go:noinline
func (c *Call) AsDatatype(p Param) *Datatype { return Datatypes.Decode(c, p) }

// Predefined reports whether t is predefined, by name or by Fortran precision.
func (t *Datatype) Predefined() bool { return t.Basic == t }

// Register gives a new datatype its handle.
func (t *Datatype) Register() Handle {
	t.Kind = DatatypeKind
	t.Handle = Datatypes.Add(t)
	return t.Handle
}

// Retain keeps t's handle valid, for a callback, until [Datatype.Release].
func (t *Datatype) Retain() { t.refs.Add(1) }

// Release undoes [Datatype.Retain], or drops the program's own reference.
func (t *Datatype) Release() {
	if t.refs.Add(-1) < 0 {
		Datatypes.Remove(t.Handle)
	}
}

var errUncommitted = errclass.Type.Errorf("the datatype has not been committed")

// Commit lets t describe data.
func (t *Datatype) Commit() {
	if first, _ := t.Layout.TrueBounds(); t.Layout.Dense() && first == 0 && t.Layout.Size() <= math.MaxInt32 {
		t.runSize.Store(uint32(t.Layout.Size()))
	}
	t.committed.Store(true)
}

// Committed reports whether Commit has been called.
func (t *Datatype) Committed() bool { return t.committed.Load() }

// CheckCommitted returns an error unless t can describe data.
func (t *Datatype) CheckCommitted() error {
	if !t.Committed() {
		return errUncommitted
	}
	return nil
}

// CountIn returns how many elements of t make size packed bytes, or MPI_UNDEFINED.
//
//go:nosplit
func (t *Datatype) CountIn(size int) int {
	switch each := t.Layout.Size(); {
	case size == 0:
		return 0
	case each <= 0 || size%each != 0:
		return abi.MPI_UNDEFINED
	default:
		return size / each
	}
}
