// Package object serialises values that hold pointers.
//
// A message is a hash of the type's structure and then the value, written by a
// plan that is made once for each type. Whatever holds no pointers is copied as it
// lies in memory, as in all other messages, so a long numeric slice costs one copy.
// That is what encoding/gob cannot do, and why it is not used.
//
// Every unsafe.Pointer in this package points at a value of the type of the plan
// that goes with it, and a decoder allocates with that type.
package object

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

const (
	// maxDepth keeps a long chain of pointers from overflowing the stack.
	maxDepth = 200_000
	// Borrowed is the least size of a message whose memory a decoded value may keep.
	Borrowed = 4 << 10
	// alignment is that of a slice of so many bytes, within its message.
	alignment = 8
)

// A header is the layout of any slice.
type header struct {
	data     unsafe.Pointer
	len, cap int
}

func bytesAt(at unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(at), n) }

// Refusal says why no T can travel as an object, or is nil if one can.
func Refusal[T any]() error { return codecOf(reflect.TypeFor[T]()).refusal }

// Encode returns value as a message, which is never empty. It overwrites room,
// which may be nil, if that has the capacity.
func Encode[T any](room []byte, value T) ([]byte, error) {
	c := codecOf(reflect.TypeFor[T]())
	if c.refusal != nil {
		return nil, c.refusal
	}
	e := encoder{out: binary.LittleEndian.AppendUint64(room[:0], c.shape)}
	if e.value(c.plan, unsafe.Pointer(&value)); e.err != nil {
		return nil, errclass.Type.Errorf("encoding %v: %w", c.Type, e.err)
	}
	return e.out, nil
}

// Decode returns the value in a message. See [Borrowed].
func Decode[T any](message []byte) (T, error) {
	var value, zero T
	c := codecOf(reflect.TypeFor[T]())
	if c.refusal != nil {
		return zero, c.refusal
	}
	d := decoder{in: message}
	if d.word() != c.shape {
		return zero, errclass.Type.Errorf("the message does not hold a %v: sender and receiver must name the same type", c.Type)
	}
	if d.value(c.plan, unsafe.Pointer(&value)); d.next != len(message) {
		d.fail(errMalformed)
	}
	if d.err != nil {
		return zero, errclass.Type.Errorf("decoding %v: %w", c.Type, d.err)
	}
	return value, nil
}
