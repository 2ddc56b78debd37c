package stablesort

import (
	"encoding/binary"
	"math"
	"reflect"
	"unsafe"
)

// A key maps a field of an element to a number, in the field's order or its reverse.
type key struct {
	offset uintptr
	kind   reflect.Kind
	size   int
	skip   int    // of a string: the prefix that all seem to share
	flip   uint64 // all ones for the reverse order
}

// keysOf returns the ascending key of each number, string and array of bytes in a t.
func keysOf(t reflect.Type, offset uintptr) (keys []key) {
	switch kind := t.Kind(); {
	case kind == reflect.Struct:
		for field := range t.Fields() {
			keys = append(keys, keysOf(field.Type, offset+field.Offset)...)
		}
	case reflect.Int <= kind && kind <= reflect.Float64, kind == reflect.String, kind == reflect.Array && t.Elem().Kind() == reflect.Uint8:
		keys = append(keys, key{offset: offset, kind: kind, size: int(t.Size())})
	}
	return keys
}

// text returns the field of an element, if it is a string or an array. Here and below,
// element points to a value of the type that k was made for.
func (k *key) text(element unsafe.Pointer) string {
	if k.kind == reflect.Array {
		return unsafe.String((*byte)(unsafe.Add(element, k.offset)), k.size)
	}
	return *(*string)(unsafe.Add(element, k.offset))
}

func (k *key) isText() bool { return k.kind > reflect.Float64 }

func (k *key) of(element unsafe.Pointer) uint64 {
	const sign = 1 << 63
	if k.isText() {
		var first [8]byte
		text := k.text(element)
		copy(first[:], text[min(k.skip, len(text)):])
		return binary.BigEndian.Uint64(first[:]) ^ k.flip
	}
	var n uint64 // with the field in its top bits
	switch field := unsafe.Add(element, k.offset); k.size {
	case 1:
		n = uint64(*(*uint8)(field)) << 56
	case 2:
		n = uint64(*(*uint16)(field)) << 48
	case 4:
		n = uint64(*(*uint32)(field)) << 32
	default:
		n = *(*uint64)(field)
	}
	switch {
	case k.kind <= reflect.Int64:
		n ^= sign
	case k.kind >= reflect.Float32: // The rest of a float is its magnitude.
		negative := uint64(int64(n) >> 63)
		n = sign + (n&^sign ^ negative) - negative
	}
	return n ^ k.flip
}

// guessKeys returns the keys that put a sorted sample in the order that cmp does, and tell
// many of its elements apart.
func guessKeys[T any](sample []T, cmp func(a, b T) int) (keys []key) {
	at := func(i int) unsafe.Pointer { return unsafe.Pointer(&sample[i]) }
	for _, k := range keysOf(reflect.TypeFor[T](), 0) {
		if k.isText() {
			first, last := k.text(at(0)), k.text(at(len(sample)-1))
			for k.skip < min(len(first), len(last)) && first[k.skip] == last[k.skip] {
				k.skip++
			}
		}
		if k.of(at(0)) > k.of(at(len(sample)-1)) {
			k.flip = math.MaxUint64
		}
		rises, agrees := 0, true
		for i := 1; i < len(sample) && agrees; i++ {
			if before, after := k.of(at(i-1)), k.of(at(i)); before != after {
				rises, agrees = rises+1, before < after && cmp(sample[i-1], sample[i]) < 0
			}
		}
		if agrees && rises >= len(sample)/8 {
			keys = append(keys, k)
		}
	}
	return keys
}
