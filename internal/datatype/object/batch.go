package object

import (
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"
)

// A batch is a message with the shape of a type, a count, and so many values of it.
const (
	countAt     = 8
	batchHeader = 16
)

// EncodeBatch encodes the first n of values, and stops once they take limit bytes,
// which must be positive. It uses room as [Encode] does.
func EncodeBatch[T any](room []byte, values []T, limit int) (message []byte, n int, err error) {
	c := codecOf(reflect.TypeFor[T]())
	if c.refusal != nil {
		return nil, 0, c.refusal
	}
	e := encoder{out: append(room[:0], make([]byte, batchHeader)...)}
	if c.form == flat {
		n = min(len(values), 1+(limit-1)/max(c.size, 1))
		e.out = append(e.out, bytesAt(unsafe.Pointer(unsafe.SliceData(values)), n*c.size)...)
	} else {
		for ; n < len(values) && len(e.out)-batchHeader < limit && e.err == nil; n++ {
			e.value(c.plan, unsafe.Pointer(&values[n]))
		}
	}
	if e.err != nil {
		return nil, 0, c.failure("encoding", e.err)
	}
	binary.LittleEndian.PutUint64(e.out, c.shape)
	binary.LittleEndian.PutUint64(e.out[countAt:], uint64(n))
	return e.out, n, nil
}

// DecodeBatch appends the values of a batch to dst. Each has memory of its own, so
// keeping one keeps neither the message nor the others alive.
func DecodeBatch[T any](dst []T, message []byte) ([]T, error) {
	c := codecOf(reflect.TypeFor[T]())
	d := decoder{in: message, owned: true}
	if err := c.begin(&d); err != nil {
		return dst, err
	}
	n := int(d.word())
	if n < 0 || !d.holds(n, c.least) {
		return dst, c.failure("decoding", errMalformed)
	}
	all := slices.Grow(dst, n)[:len(dst)+n]
	values := all[len(dst):]
	if at := unsafe.Pointer(unsafe.SliceData(values)); c.form == flat {
		copy(bytesAt(at, n*c.size), d.take(n*c.size))
	} else {
		clear(values)
		d.elements(c.plan, at, n)
	}
	if err := c.end(&d); err != nil {
		return dst, err
	}
	return all, nil
}
