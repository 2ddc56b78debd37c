package pool

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/object"
)

func refusal[T any]() error {
	if _, err := datatype.ElementOf[T](); err == nil {
		return nil
	}
	return object.Refusal[T]()
}

func encode[T any](value T) ([]byte, error) {
	if data, err := datatype.Slice([]T{value}); err == nil {
		return data.Bytes(), nil
	}
	return object.Encode(value)
}

func decode[T any](message []byte) (T, error) {
	value := make([]T, 1)
	data, err := datatype.Slice(value)
	if err != nil {
		return object.Decode[T](message)
	}
	if len(message) != data.Size {
		return value[0], errclass.Type.Errorf("a message of %d bytes is not a %T", len(message), value[0])
	}
	copy(data.Bytes(), message)
	return value[0], nil
}
