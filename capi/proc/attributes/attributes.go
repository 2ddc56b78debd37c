// Package attributes holds the C procedures for attributes and their keys.
package attributes

import (
	"unsafe"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
)

// predefinedAttribute returns where the value of a predefined key is: nil if it
// has none, and false for any other key.
func predefinedAttribute(key int) (*int32, bool) {
	w := &marshal.WorldAttributes
	ifKnown := func(value *int32) *int32 {
		if *value < 0 {
			return nil
		}
		return value
	}
	switch key {
	case abi.MPI_TAG_UB:
		return &w.TagUB, true
	case abi.MPI_IO:
		return &w.Io, true
	case abi.MPI_HOST:
		return &w.Host, true
	case abi.MPI_WTIME_IS_GLOBAL:
		return &w.WtimeIsGlobal, true
	case abi.MPI_APPNUM:
		return ifKnown(&w.AppNum), true
	case abi.MPI_UNIVERSE_SIZE:
		return ifKnown(&w.UniverseSize), true
	case abi.MPI_LASTUSEDCODE:
		return (*int32)(unsafe.Pointer(&marshal.ErrorCodes.LastUsed)), true
	}
	return nil, false
}

// CommGetAttr is MPI_Comm_get_attr.
func CommGetAttr(c *marshal.Comm, key int, out marshal.OutAddress, found marshal.OutInt, integer marshal.Integers) error {
	value, ok := predefinedAttribute(key)
	if !ok {
		return c.GetAttr(key, out, found, integer)
	}
	if found.SetBool(value != nil); value != nil {
		out.Set(marshal.PredefinedAttribute(value, integer))
	}
	return nil
}

// CommSetAttr is MPI_Comm_set_attr.
func CommSetAttr(c *marshal.Comm, key int, value marshal.Address, integer marshal.Integers) error {
	return c.SetAttr(key, value, integer)
}

// CommDeleteAttr is MPI_Comm_delete_attr.
func CommDeleteAttr(c *marshal.Comm, key int) error { return c.DeleteAttr(key) }

// TypeGetAttr is MPI_Type_get_attr.
func TypeGetAttr(t *marshal.Datatype, key int, out marshal.OutAddress, found marshal.OutInt, integer marshal.Integers) error {
	return t.GetAttr(key, out, found, integer)
}

// TypeSetAttr is MPI_Type_set_attr.
func TypeSetAttr(t *marshal.Datatype, key int, value marshal.Address, integer marshal.Integers) error {
	return t.SetAttr(key, value, integer)
}

// TypeDeleteAttr is MPI_Type_delete_attr.
func TypeDeleteAttr(t *marshal.Datatype, key int) error { return t.DeleteAttr(key) }

// CommCreateKeyval is MPI_Comm_create_keyval.
func CommCreateKeyval(copyFn, deleteFn marshal.Address, key marshal.OutInt, state marshal.Address, integers marshal.Integers) {
	marshal.CreateKeyval(marshal.CommKind, copyFn, deleteFn, key, state, integers)
}

// CommFreeKeyval is MPI_Comm_free_keyval.
func CommFreeKeyval(key marshal.OutInt) error { return marshal.FreeKeyval(marshal.CommKind, key) }

// TypeCreateKeyval is MPI_Type_create_keyval.
func TypeCreateKeyval(copyFn, deleteFn marshal.Address, key marshal.OutInt, state marshal.Address, integers marshal.Integers) {
	marshal.CreateKeyval(marshal.DatatypeKind, copyFn, deleteFn, key, state, integers)
}

// TypeFreeKeyval is MPI_Type_free_keyval.
func TypeFreeKeyval(key marshal.OutInt) error { return marshal.FreeKeyval(marshal.DatatypeKind, key) }

// WinCreateKeyval is MPI_Win_create_keyval.
func WinCreateKeyval(copyFn, deleteFn marshal.Address, key marshal.OutInt, state marshal.Address, integers marshal.Integers) {
	marshal.CreateKeyval(marshal.WinKind, copyFn, deleteFn, key, state, integers)
}

// WinFreeKeyval is MPI_Win_free_keyval.
func WinFreeKeyval(key marshal.OutInt) error { return marshal.FreeKeyval(marshal.WinKind, key) }
