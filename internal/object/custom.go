package object

import (
	"encoding"
	"reflect"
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

func methodsAt(p *plan, at unsafe.Pointer) binaryMethods {
	return reflect.NewAt(p.Type, at).Interface().(binaryMethods)
}
