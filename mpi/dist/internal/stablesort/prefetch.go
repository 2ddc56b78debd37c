package stablesort

import (
	"reflect"
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
)

// stringOffsets returns where the strings lie in a t, other than in arrays.
func stringOffsets(t reflect.Type, base uintptr) (offsets []uintptr) {
	switch t.Kind() {
	case reflect.String:
		return []uintptr{base}
	case reflect.Struct:
		for field := range t.Fields() {
			offsets = append(offsets, stringOffsets(field.Type, base+field.Offset)...)
		}
	}
	return offsets
}

// prefetch starts to fetch the strings of s. The offsets are those of T, so each is that of a string.
func prefetch[T any](s []T, offsets []uintptr) {
	for _, offset := range offsets {
		for i := range s {
			if text := *(*string)(unsafe.Add(unsafe.Pointer(&s[i]), offset)); text != "" {
				cpu.PrefetchWrite(unsafe.StringData(text), 1)
			}
		}
	}
}
