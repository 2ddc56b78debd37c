package mpi

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/internal/errclass"
)

// decodeFrom decodes a rank's part in a collective. One that cannot encode its object
// still takes part, with no bytes, so that the others fail and do not wait for it.
func decodeFrom[T any](sender int, data []byte) (value T, err error) {
	if len(data) == 0 {
		return value, errclass.Type.Errorf("rank %d could not send its object", sender)
	}
	return object.Decode[T](data)
}

// BcastObject returns root's value on every rank. Like the other collectives of
// objects, it serialises as [SendObject] does.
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
		data, err = c.orNull().BcastBytes(data, root)
		return err
	})
	if err == nil && !isRoot && root != ProcNull {
		value, err = decodeFrom[T](root, data)
	}
	return value, c.check("BcastObject", cmp.Or(unsendable, err))
}

// ScatterObject returns this rank's element of root's values. On other ranks values is ignored.
func ScatterObject[T any](c *Comm, values []T, root int) (value T, err error) {
	defer c.span().Leave()
	var parts [][]byte
	var unsendable error
	if c.orNull().IsRoot(root) {
		for _, v := range values {
			data, err := object.Encode(nil, v)
			parts, unsendable = append(parts, data), cmp.Or(unsendable, err)
		}
	}
	if parts, err = runRagged(c, coll.Scatterv, root, nil, parts); err == nil && len(parts) > 0 {
		value, err = decodeFrom[T](root, parts[0])
	}
	return value, c.check("ScatterObject", cmp.Or(unsendable, err))
}

// AllgatherObject returns every rank's value, in order of rank.
func AllgatherObject[T any](c *Comm, value T) ([]T, error) {
	values, err := gatherObject(c, coll.Allgatherv, value, 0)
	return values, c.check("AllgatherObject", err)
}

// GatherObject is [AllgatherObject] for the root alone. Other ranks get no values.
func GatherObject[T any](c *Comm, value T, root int) ([]T, error) {
	values, err := gatherObject(c, coll.Gatherv, value, root)
	return values, c.check("GatherObject", err)
}

func gatherObject[T any](c *Comm, kind coll.Kind, value T, root int) ([]T, error) {
	defer c.span().Leave()
	room := borrowRoom()
	defer room.release()
	unsendable := fill(room, value)
	parts, err := runRagged(c, kind, root, nil, [][]byte{room.bytes})
	if err = cmp.Or(unsendable, err); err != nil {
		return nil, err
	}
	values := make([]T, len(parts))
	for rank, part := range parts {
		if values[rank], err = decodeFrom[T](rank, part); err != nil {
			return nil, err
		}
	}
	return values, nil
}
