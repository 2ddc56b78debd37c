package mpi

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// SparseAlltoall sends parts[i] to rank i, and returns what came to this rank, by the
// sender's rank. No rank need know who will send to it, and one that sends nothing passes
// nil. An empty part arrives too, as a key of the result.
//
// On many ranks its cost follows the number of a rank's partners, where that of [Alltoallv]
// follows the number of ranks. If T holds pointers, each part travels as an object.
//
// A key that is no rank, or a part that cannot be sent, fails the call on every rank. On an
// intercommunicator the keys are ranks of the remote group.
func SparseAlltoall[T any](c *Comm, parts map[int][]T) (map[int][]T, error) {
	defer c.span().Leave()
	var held encodings
	defer held.release()
	var unsendable error
	kind, list := partKind[T](), make([]coll.Part, 0, len(parts))
	for rank, part := range parts {
		data, err := packPart(&held, kind, part)
		list, unsendable = append(list, coll.Part{Rank: rank, Data: data}), cmp.Or(unsendable, err)
	}
	err := c.orNull().Exclusively(func() (err error) {
		list, err = c.orNull().SparseAlltoall(list, unsendable)
		return err
	})
	received := make(map[int][]T, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		received[list[i].Rank], err = unpackPart[T](kind, list[i])
	}
	if err != nil {
		return nil, c.check("SparseAlltoall", err)
	}
	return received, nil
}

// partKind returns the kind as which a slice of T travels. Elements of no size go as an
// object too, since their bytes would not tell how many there are.
func partKind[T any]() datatype.Kind {
	if element, err := datatype.ElementOf[T](); err == nil && element.Size > 0 {
		return element.Kind
	}
	return datatype.Object
}

func packPart[T any](held *encodings, kind datatype.Kind, part []T) (datatype.Buffer, error) {
	if kind != datatype.Object {
		return datatype.Slice(part)
	}
	data, err := encode(held, part)
	return objectBuffer(data), err
}

func unpackPart[T any](kind datatype.Kind, part coll.Part) ([]T, error) {
	switch data := part.Data; {
	case kind == datatype.Object:
		return decodeFrom[[]T](part.Rank, data.Bytes())
	case data.Size > 0 && !datatype.Matches(data.Kind, kind) || data.Size%sizeOf[T]() != 0:
		return nil, errclass.Type.Errorf("the part from rank %d holds %v, which does not make a %T", part.Rank, data.Kind, []T(nil))
	default:
		return elementsIn[T](data.Bytes()), nil
	}
}
