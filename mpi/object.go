package mpi

import (
	"reflect"
	"sync"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// SendObject sends a deep copy of a value that may hold strings, slices, maps,
// pointers and interfaces, in exported fields or not. The receiver must name the
// same type, or one with the same fields.
//
// What two pointers share arrives as two copies, and a value that refers to itself
// is refused, as are channels, functions and [unique.Handle]. A mutex arrives unlocked.
// A type with MarshalBinary and UnmarshalBinary travels by those, unless it embeds a
// type that has them too. So a [time.Time] keeps its offset, but not its zone's name
// or rules. For interfaces, see [RegisterObject].
func SendObject[T any](c *Comm, value T, dest int, tag Tag) error {
	room := borrowRoom()
	defer room.release()
	err := fill(room, value)
	return c.send("SendObject", &protocol.Outgoing{Data: objectBuffer(room.bytes), Dest: dest, Tag: int(tag)}, err)
}

// IsendObject starts a [SendObject]. The value may be changed at once.
func IsendObject[T any](c *Comm, value T, dest int, tag Tag) Request {
	data, err := object.Encode(nil, value)
	return c.isend("IsendObject", &protocol.Outgoing{Data: objectBuffer(data), Dest: dest, Tag: int(tag)}, err)
}

// RecvObject receives what [SendObject] sent. The status counts its bytes. From
// [ProcNull] it returns the zero value.
func RecvObject[T any](c *Comm, source int, tag Tag) (value T, status Status, err error) {
	room := borrowRoom()
	defer room.release()
	raw, data := progress.Status{Source: source, Tag: int(tag)}, room.bytes[:object.Borrowed-1]
	if err = c.usable(object.Refusal[T]()); err == nil {
		err = c.core.P2P.Recv(&protocol.Incoming{Data: objectBuffer(data), Source: source, Tag: int(tag), Grow: true}, &raw)
	}
	if err == nil && source != ProcNull {
		if raw.Grown != nil {
			data = raw.Grown
		}
		value, err = object.Decode[T](data[:raw.Size])
	}
	status, err = c.received("RecvObject", &raw, elementsOf[byte](nil), err)
	return value, status, err
}

// IrecvObject starts a [RecvObject]. The wait or test that reports it sets *value.
func IrecvObject[T any](c *Comm, value *T, source int, tag Tag) Request {
	err := object.Refusal[T]()
	if value == nil {
		err = errNilDst
	}
	r := c.irecv("IrecvObject", &protocol.Incoming{Data: objectBuffer(nil), Source: source, Tag: int(tag), Grow: true}, elementsOf[byte](nil), err)
	return r.delivering(func(raw progress.Status) error {
		decoded, err := object.Decode[T](raw.Grown)
		if err == nil {
			*value = decoded
		}
		return err
	})
}

// RegisterObject lets the interfaces in objects hold a T or a *T. Sender and receiver
// both call it first. Numbers, booleans, strings, slices of those, []any and
// map[string]any need no registering.
//
// The errors of [errors.New] and [fmt.Errorf] have types that a program cannot name,
// so send their text.
func RegisterObject[T any]() error {
	return checkLocal("RegisterObject", object.Register(reflect.TypeFor[T]()))
}

func objectBuffer(message []byte) datatype.Buffer {
	data := datatype.Bytes(message)
	data.Kind = datatype.Object
	return data
}

// A room holds an object's bytes for the length of a call.
type room struct{ bytes []byte }

var rooms = sync.Pool{New: func() any { return &room{make([]byte, object.Borrowed)} }}

// borrowRoom returns an empty room, with a capacity of at least object.Borrowed.
func borrowRoom() *room {
	r := rooms.Get().(*room)
	r.bytes = r.bytes[:0]
	return r
}

// keptRoom is the capacity of the largest room that is used again.
const keptRoom = 4 << 20

func (r *room) release() {
	if cap(r.bytes) <= keptRoom {
		rooms.Put(r)
	}
}

// fill encodes value in r, which stays empty after an error.
func fill[T any](r *room, value T) error {
	data, err := object.Encode(r.bytes, value)
	if err == nil {
		r.bytes = data
	}
	return err
}
