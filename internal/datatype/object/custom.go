package object

import (
	"encoding"
	"reflect"
	"sync"
	"time"
	"unsafe"
)

type binaryMethods interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// encodesItself reports whether t has the methods of package encoding. A struct
// that may only have them from an embedded field does not count, since they would
// drop its other fields.
func encodesItself(t reflect.Type) bool {
	has := func(t reflect.Type) bool { return t.Implements(reflect.TypeFor[binaryMethods]()) }
	if !has(reflect.PointerTo(t)) {
		return false
	}
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous && (has(f.Type) || has(reflect.PointerTo(f.Type))) {
				return false
			}
		}
	}
	return true
}

// methodsOf returns a function that finds the methods by which the t at an address
// is written, or nil if it is written by its structure.
func methodsOf(t reflect.Type) func(at unsafe.Pointer) binaryMethods {
	switch {
	case encodesItself(t):
		return func(at unsafe.Pointer) binaryMethods { return reflect.NewAt(t, at).Interface().(binaryMethods) }
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()): // Its fields count from the start of this process.
		return func(at unsafe.Pointer) binaryMethods { return (*time.Time)(at) }
	case t.ConvertibleTo(reflect.TypeFor[sync.Mutex]()), t.ConvertibleTo(reflect.TypeFor[sync.RWMutex]()):
		return func(unsafe.Pointer) binaryMethods { return unlocked{} }
	}
	return nil
}

// changedByWriting reports whether a MarshalBinary method gets a pointer into a t.
func changedByWriting(t reflect.Type) bool {
	switch {
	case encodesItself(t):
		return !t.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
	case t.Kind() == reflect.Array:
		return changedByWriting(t.Elem())
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			if changedByWriting(f.Type) {
				return true
			}
		}
	}
	return false
}

// unlocked stands in for a lock. The sender may hold it, and the receiver could never get it.
type unlocked struct{}

func (unlocked) MarshalBinary() ([]byte, error) { return nil, nil }
func (unlocked) UnmarshalBinary([]byte) error   { return nil }
