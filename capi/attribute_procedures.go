package capi

import (
	"math"
	"unsafe"

	"github.com/covey-mpi/covey/capi/abi"
)

// worldAttributes holds the values of the predefined keys, which C reads in place.
var worldAttributes = struct{ tagUB, io, host, wtimeIsGlobal, appNum, universeSize int32 }{
	tagUB: math.MaxInt32, io: abi.MPI_ANY_SOURCE, host: abi.MPI_PROC_NULL, appNum: -1, universeSize: -1,
}

// predefinedAttribute returns where the value of a predefined key is: nil if it
// has none, and false for any other key.
func predefinedAttribute(key int) (*int32, bool) {
	w := &worldAttributes
	ifKnown := func(value *int32) *int32 {
		if *value < 0 {
			return nil
		}
		return value
	}
	switch key {
	case abi.MPI_TAG_UB:
		return &w.tagUB, true
	case abi.MPI_IO:
		return &w.io, true
	case abi.MPI_HOST:
		return &w.host, true
	case abi.MPI_WTIME_IS_GLOBAL:
		return &w.wtimeIsGlobal, true
	case abi.MPI_APPNUM:
		return ifKnown(&w.appNum), true
	case abi.MPI_UNIVERSE_SIZE:
		return ifKnown(&w.universeSize), true
	case abi.MPI_LASTUSEDCODE:
		return (*int32)(unsafe.Pointer(&errorCodes.lastUsed)), true
	}
	return nil, false
}

// CommGetAttr is MPI_Comm_get_attr.
func CommGetAttr(c *Comm, key int, out OutAddress, found OutInt) error {
	value, ok := predefinedAttribute(key)
	if !ok {
		return c.getAttr(key, out, found)
	}
	if found.SetBool(value != nil); value != nil {
		out.Set(Address(unsafe.Pointer(value)))
	}
	return nil
}

// CommSetAttr is MPI_Comm_set_attr.
func CommSetAttr(c *Comm, key int, value Address) error { return c.setAttr(key, value) }

// CommDeleteAttr is MPI_Comm_delete_attr.
func CommDeleteAttr(c *Comm, key int) error { return c.deleteAttr(key) }

// TypeGetAttr is MPI_Type_get_attr.
func TypeGetAttr(t *Datatype, key int, out OutAddress, found OutInt) error {
	return t.getAttr(key, out, found)
}

// TypeSetAttr is MPI_Type_set_attr.
func TypeSetAttr(t *Datatype, key int, value Address) error { return t.setAttr(key, value) }

// TypeDeleteAttr is MPI_Type_delete_attr.
func TypeDeleteAttr(t *Datatype, key int) error { return t.deleteAttr(key) }

// CommCreateKeyval is MPI_Comm_create_keyval.
func CommCreateKeyval(copyFn, deleteFn Address, key OutInt, state Address) {
	createKeyval(commKind, copyFn, deleteFn, key, state)
}

// CommFreeKeyval is MPI_Comm_free_keyval.
func CommFreeKeyval(key OutInt) error { return freeKeyval(commKind, key) }

// TypeCreateKeyval is MPI_Type_create_keyval.
func TypeCreateKeyval(copyFn, deleteFn Address, key OutInt, state Address) {
	createKeyval(datatypeKind, copyFn, deleteFn, key, state)
}

// TypeFreeKeyval is MPI_Type_free_keyval.
func TypeFreeKeyval(key OutInt) error { return freeKeyval(datatypeKind, key) }

// WinCreateKeyval is MPI_Win_create_keyval.
func WinCreateKeyval(copyFn, deleteFn Address, key OutInt, state Address) {
	createKeyval(winKind, copyFn, deleteFn, key, state)
}

// WinFreeKeyval is MPI_Win_free_keyval.
func WinFreeKeyval(key OutInt) error { return freeKeyval(winKind, key) }
