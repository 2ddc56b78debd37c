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
		return nil, c.failure("encoding", e.err)
	}
	return e.out, nil
}

// Decode returns the value in a message. See [Borrowed].
func Decode[T any](message []byte) (T, error) {
	var value, zero T
	c := codecOf(reflect.TypeFor[T]())
	d := decoder{in: message}
	if err := c.begin(&d); err != nil {
		return zero, err
	}
	d.value(c.plan, unsafe.Pointer(&value))
	if err := c.end(&d); err != nil {
		return zero, err
	}
	return value, nil
}

// begin checks that d's message holds c's type.
func (c *codec) begin(d *decoder) error {
	if c.refusal == nil && d.word() != c.shape {
		return errclass.Type.Errorf("the message does not hold a %v: sender and receiver must name the same type", c.Type)
	}
	return c.refusal
}

// end checks that d has read its whole message.
func (c *codec) end(d *decoder) error {
	if d.next != len(d.in) {
		d.fail(errMalformed)
	}
	if d.err != nil {
		return c.failure("decoding", d.err)
	}
	return nil
}

func (c *codec) failure(action string, cause error) error {
	return errclass.Type.Errorf("%s %v: %w", action, c.Type, cause)
}
