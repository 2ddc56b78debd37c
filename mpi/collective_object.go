package mpi

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/object"
)

// sealed encodes an object for a collective. A rank that cannot still takes part,
// with no bytes, so that the others fail and do not wait for it. A last byte
// keeps any real object from looking like that.
func sealed[T any](value T) ([]byte, error) {
	data, err := object.Encode(value)
	if err != nil {
		return nil, err
	}
	return append(data[:len(data):len(data)], 0), nil
}

func unsealed[T any](data []byte, sender int) (value T, err error) {
	if len(data) == 0 {
		return value, errclass.Type.Errorf("rank %d could not send its object", sender)
	}
	return object.Decode[T](data[:len(data)-1])
}

// BcastObject returns root's value on every rank. Like the other collectives of
// objects, it serialises as [SendObject] does.
func BcastObject[T any](c *Comm, value T, root int) (T, error) {
	defer c.span().Leave()
	var data []byte
	var unsendable error
	isRoot := c.core.IsRoot(root)
	if isRoot {
		data, unsendable = sealed(value)
	}
	data, err := c.core.BcastBytes(data, root)
	if err == nil && !isRoot && root != ProcNull {
		value, err = unsealed[T](data, root)
	}
	return value, c.check("BcastObject", cmp.Or(unsendable, err))
}

// ScatterObject returns this rank's element of root's values. On other ranks values is ignored.
func ScatterObject[T any](c *Comm, values []T, root int) (value T, err error) {
	defer c.span().Leave()
	var parts [][]byte
	var unsendable error
	if c.core.IsRoot(root) {
		for _, v := range values {
			data, err := sealed(v)
			parts, unsendable = append(parts, data), cmp.Or(unsendable, err)
		}
	}
	if parts, err = comm.RunRagged(c.core, coll.Scatterv, root, nil, parts); err == nil && len(parts) > 0 {
		value, err = unsealed[T](parts[0], root)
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
	data, unsendable := sealed(value)
	parts, err := comm.RunRagged(c.core, kind, root, nil, [][]byte{data})
	if err = cmp.Or(unsendable, err); err != nil {
		return nil, err
	}
	values := make([]T, len(parts))
	for rank, part := range parts {
		if values[rank], err = unsealed[T](part, rank); err != nil {
			return nil, err
		}
	}
	return values, nil
}
