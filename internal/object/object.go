// Package object serialises values that hold pointers, with encoding/gob.
//
// Each message stands alone: it is a gob stream's type definitions, then one
// value. Compiling definitions is nearly all of gob's cost, so encoders and
// decoders that have seen them are kept and used again.
package object

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"reflect"
	"sync"

	"github.com/covey-mpi/covey/internal/errclass"
)

// An envelope gives gob a struct, so that a nil pointer or interface can travel too.
type envelope[T any] struct{ Value T }

// A codec is what is known of one type.
type codec struct {
	name    string
	refusal error
	// reusable is false if values can bring further definitions, through an interface.
	reusable bool
	encoders sync.Pool
	decoders sync.Pool
}

var codecs sync.Map // of *codec, by reflect.Type

func codecOf[T any]() *codec {
	t := reflect.TypeFor[T]()
	if c, ok := codecs.Load(t); ok {
		return c.(*codec)
	}
	s := survey{root: t, seen: map[reflect.Type]bool{}}
	refusal := s.visit(t, "")
	c, _ := codecs.LoadOrStore(t, &codec{name: t.String(), refusal: refusal, reusable: !s.interfaces})
	return c.(*codec)
}

// Refusal says why no T can travel as an object, or is nil if one can.
func Refusal[T any]() error { return codecOf[T]().refusal }

type encoder struct {
	gob         *gob.Encoder
	out         bytes.Buffer
	definitions []byte
}

// keptBuffer bounds the memory that an idle encoder holds.
const keptBuffer = 1 << 20

// Encode returns value as a message.
func Encode[T any](value T) ([]byte, error) {
	c := codecOf[T]()
	if c.refusal != nil {
		return nil, c.refusal
	}
	e, _ := c.encoders.Get().(*encoder)
	if e == nil {
		e = new(encoder)
		e.gob = gob.NewEncoder(&e.out)
		if c.reusable {
			if err := e.gob.Encode(&envelope[T]{}); err != nil {
				return nil, errclass.Type.Errorf("encoding %s: %w", c.name, err)
			}
			e.definitions = bytes.Clone(e.out.Bytes())
		}
	}
	e.out.Reset()
	if err := e.gob.Encode(&envelope[T]{value}); err != nil {
		return nil, errclass.Type.Errorf("encoding %s: %w", c.name, err)
	}
	message := make([]byte, 0, binary.MaxVarintLen32+len(e.definitions)+e.out.Len())
	message = binary.AppendUvarint(message, uint64(len(e.definitions)))
	message = append(append(message, e.definitions...), e.out.Bytes()...)
	if c.reusable && e.out.Cap() <= keptBuffer {
		c.encoders.Put(e)
	}
	return message, nil
}

type decoder struct {
	gob         *gob.Decoder
	in          bytes.Reader
	definitions []byte
}

// Decode returns the value in a message.
func Decode[T any](message []byte) (T, error) {
	var received envelope[T]
	c := codecOf[T]()
	length, n := binary.Uvarint(message)
	if n <= 0 || length > uint64(len(message)-n) {
		return received.Value, errclass.Type.Errorf("the message is not an object")
	}
	definitions, body := message[n:][:length], message[n:][length:]
	d, _ := c.decoders.Get().(*decoder)
	var err error
	if d == nil || !bytes.Equal(d.definitions, definitions) {
		d = &decoder{definitions: bytes.Clone(definitions)}
		d.gob = gob.NewDecoder(&d.in)
		if d.in.Reset(definitions); length > 0 {
			err = d.gob.Decode(new(envelope[T]))
		}
	}
	if d.in.Reset(body); err == nil {
		err = d.gob.Decode(&received)
	}
	if err != nil {
		var zero T
		return zero, errclass.Type.Errorf("decoding an object as %s: %w", c.name, err)
	}
	if d.in.Reset(nil); length > 0 {
		c.decoders.Put(d)
	}
	return received.Value, nil
}
