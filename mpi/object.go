package mpi

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/object"
)

// SendObject sends a value that may hold strings, slices, maps and pointers. It is
// serialised with [encoding/gob], so the types that appear in an interface must be
// registered there. A type of which gob would silently drop a part, such as an
// unexported field, is refused.
func SendObject[T any](c *Comm, value T, dest int, tag Tag) error {
	data, err := objectBuffer(value)
	return c.send("SendObject", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag)}, err)
}

// IsendObject starts a [SendObject]. The value may be changed at once.
func IsendObject[T any](c *Comm, value T, dest int, tag Tag) Request {
	data, err := objectBuffer(value)
	return c.isend("IsendObject", &engine.Outgoing{Data: data, Dest: dest, Tag: int(tag)}, err)
}

// RecvObject receives what [SendObject] sent. The status counts its bytes. From
// [ProcNull] it returns the zero value.
func RecvObject[T any](c *Comm, source int, tag Tag) (T, Status, error) {
	var value T
	status, err := irecvObject(c, "RecvObject", &value, source, tag).Wait()
	return value, status, err
}

// IrecvObject starts a [RecvObject]. The wait or test that reports it sets *value.
func IrecvObject[T any](c *Comm, value *T, source int, tag Tag) Request {
	return irecvObject(c, "IrecvObject", value, source, tag)
}

func irecvObject[T any](c *Comm, call string, value *T, source int, tag Tag) Request {
	r := c.irecv(call, &engine.Incoming{Data: datatype.Buffer{Kind: datatype.Object}, Source: source, Tag: int(tag), Grow: true}, 1, nil)
	return r.delivering(func(raw engine.Status) error {
		decoded, err := object.Decode[T](raw.Grown)
		if err == nil {
			*value = decoded
		}
		return err
	})
}

func objectBuffer[T any](value T) (datatype.Buffer, error) {
	encoded, err := object.Encode(value)
	data := datatype.Bytes(encoded)
	data.Kind = datatype.Object
	return data, err
}
