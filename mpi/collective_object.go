package mpi

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype/object"
)

// BcastObject returns root's value on every rank.
//
// Like the other collectives of objects, it serialises as [SendObject] does. If an
// object cannot be sent, the call fails on every rank, with that rank and its cause.
func BcastObject[T any](c *Comm, value T, root int) (T, error) {
	defer c.span().Leave()
	var data []byte
	var unsendable error
	isRoot := c.orNull().IsRoot(root)
	if isRoot {
		room := borrowRoom()
		defer room.release()
		unsendable = fill(room, value)
		data = room.bytes
	}
	err := c.orNull().Exclusively(func() (err error) {
		data, err = c.orNull().BcastBytes(data, root, unsendable)
		return err
	})
	if err == nil && !isRoot && root != ProcNull {
		value, err = decodeFrom[T](root, data)
	}
	return value, c.check("BcastObject", err)
}

// ScatterObject returns this rank's element of root's values. On other ranks values is ignored.
func ScatterObject[T any](c *Comm, values []T, root int) (value T, err error) {
	defer c.span().Leave()
	if !c.orNull().IsRoot(root) {
		values = nil
	}
	parts, err := exchangeObjects(c, coll.Scatterv, values, root)
	if len(parts) > 0 {
		value, err = decodeFrom[T](root, parts[0])
	}
	return value, c.check("ScatterObject", err)
}

// AllgatherObject returns every rank's value, in order of rank.
func AllgatherObject[T any](c *Comm, value T) ([]T, error) {
	defer c.span().Leave()
	values, err := decodeEach[T](exchangeObjects(c, coll.Allgatherv, []T{value}, 0))
	return values, c.check("AllgatherObject", err)
}

// GatherObject is [AllgatherObject] for the root alone. Other ranks get no values.
func GatherObject[T any](c *Comm, value T, root int) ([]T, error) {
	defer c.span().Leave()
	sends, _, _ := c.orNull().Shape(coll.Gatherv, root) // Any error comes up again below.
	values, err := decodeEach[T](exchangeObjects(c, coll.Gatherv, []T{value}[:sends], root))
	// The others would not hear of a failure, so they wait for a broadcast that the root then declines.
	_, err = single(c, "GatherObject", false, func(done, _ []bool) error {
		k := moving(new(collective), c, coll.Bcast, done, nil, root)
		k.err = cmp.Or(err, k.err)
		return k.run(c, "GatherObject")
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// AlltoallObject sends parts[i] to rank i, and returns what each rank sent to this one.
func AlltoallObject[T any](c *Comm, parts []T) ([]T, error) {
	defer c.span().Leave()
	values, err := decodeEach[T](exchangeObjects(c, coll.Alltoallv, parts, 0))
	return values, c.check("AlltoallObject", err)
}

// exchangeObjects runs a v form on the encoded values, or declines it if one cannot be sent.
func exchangeObjects[T any](c *Comm, kind coll.Kind, values []T, root int) (_ [][]byte, err error) {
	var held encodings
	defer held.release()
	parts := make([][]byte, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		parts[i], err = encode(&held, values[i])
	}
	if parts, err = runRagged(c, kind, root, nil, parts, err); err != nil {
		return nil, err
	}
	return parts, nil
}

// decodeEach decodes the part of each rank, unless receiving them has failed.
func decodeEach[T any](parts [][]byte, err error) ([]T, error) {
	values := make([]T, len(parts))
	for rank := 0; rank < len(parts) && err == nil; rank++ {
		values[rank], err = decodeFrom[T](rank, parts[rank])
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

func decodeFrom[T any](sender int, data []byte) (T, error) {
	value, err := object.Decode[T](data)
	if err != nil {
		err = fmt.Errorf("the object from rank %d: %w", sender, err)
	}
	return value, err
}

// encodings holds the rooms of the long objects that one call sends.
type encodings []*room

// encode returns value's bytes, which last until e is released.
func encode[T any](e *encodings, value T) ([]byte, error) {
	r := borrowRoom()
	err := fill(r, value)
	if len(r.bytes) >= object.Borrowed {
		*e = append(*e, r)
		return r.bytes, err
	}
	defer r.release() // A room for each of many short objects would waste memory.
	return slices.Clone(r.bytes), err
}

func (e *encodings) release() {
	for _, r := range *e {
		r.release()
	}
}
