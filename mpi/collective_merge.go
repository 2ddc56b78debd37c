package mpi

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/internal/errclass"
)

// AllreduceObject returns the merge of all ranks' values, which travel as [SendObject]
// sends them. Each merge is done once, so every rank gets the same result.
//
// merge must be associative. The values are merged in the order of [Allreduce], with a
// from lower ranks than b. Both are copies, so merge may change or return either, and v
// stays as it is. It runs on the caller's goroutine, and may block or send messages.
//
// If a value cannot be sent, the call fails on every rank. On an intercommunicator each
// group gets the merge of the other's values.
func AllreduceObject[T any](c *Comm, v T, merge func(a, b T) T) (T, error) {
	return mergeObjects(c, "AllreduceObject", coll.Allreduce, v, merge, 0)
}

// ReduceObject is [AllreduceObject] for the root alone. Other ranks get the zero value.
func ReduceObject[T any](c *Comm, v T, merge func(a, b T) T, root int) (T, error) {
	return mergeObjects(c, "ReduceObject", coll.Reduce, v, merge, root)
}

// ScanObject is [AllreduceObject] over the ranks up to and including this one. It
// refuses an intercommunicator, with [ErrComm].
func ScanObject[T any](c *Comm, v T, merge func(a, b T) T) (T, error) {
	return mergeObjects(c, "ScanObject", coll.Scan, v, merge, 0)
}

// ExscanObject is [ScanObject] over the ranks below this one. Rank 0 gets the zero value.
func ExscanObject[T any](c *Comm, v T, merge func(a, b T) T) (T, error) {
	return mergeObjects(c, "ExscanObject", coll.Exscan, v, merge, 0)
}

var errNilMerge = errclass.Op.Errorf("merge is nil")

func mergeObjects[T any](c *Comm, name string, kind coll.Kind, v T, merge func(a, b T) T, root int) (result T, err error) {
	defer c.span().Leave()
	core := c.orNull()
	err = core.Exclusively(func() error {
		return core.RunTree(kind, root, func(tree *comm.Tree) {
			m := merger[T]{c: core, tree: tree, merge: merge}
			defer m.held.release()
			if merge == nil && root >= 0 { // The root's group in an intercommunicator merges nothing.
				tree.Fail(errNilMerge)
			}
			if kind == coll.Scan || kind == coll.Exscan {
				result = m.scan(v, kind == coll.Scan)
			} else {
				result = m.reduce(v, kind == coll.Allreduce, root)
			}
		})
	})
	if err != nil {
		return *new(T), c.check(name, err)
	}
	return result, nil
}

// A merger is one rank's part in a reduction of objects. Once its tree has failed,
// it still takes every step, but with zero values.
type merger[T any] struct {
	c     *comm.Comm
	tree  *comm.Tree
	merge func(a, b T) T
	held  encodings
}

func (m *merger[T]) reduce(v T, forAll bool, root int) (result T) {
	var data []byte
	switch {
	case root < 0: // The root's group in an intercommunicator has no values.
		for _, child := range m.tree.Children() {
			m.tree.Recv(child)
		}
	case len(m.tree.Children()) == 0:
		data = m.encode(v)
	case !forAll && m.c.IsRoot(root) && root == 0: // The result is where it belongs, and need not be encoded.
		result = m.subtree(v)
		m.tree.Result(nil)
		return result
	default:
		data = m.encode(m.subtree(v))
	}
	data = m.tree.Result(data)
	switch {
	case !forAll && !m.c.IsRoot(root):
		return result
	case m.c.Rank() == 0 && !m.c.IsInter():
		return m.decodeOwn(data)
	}
	return m.decode(data)
}

// subtree returns the merge of v and the children's subtrees.
func (m *merger[T]) subtree(v T) T {
	sum := m.decodeOwn(m.encode(v))
	for _, child := range m.tree.Children() {
		sum = m.combine(sum, m.decode(m.tree.Recv(child)))
	}
	return sum
}

func (m *merger[T]) scan(v T, inclusive bool) (result T) {
	own := m.encode(v)
	data, before := own, [][]byte(nil)
	var sum T
	for i, child := range m.tree.Children() {
		before = append(before, data)
		if m.tree.IsLast(child) {
			m.tree.Recv(child)
			break
		}
		if i == 0 {
			sum = m.decodeOwn(own)
		}
		sum = m.combine(sum, m.decode(m.tree.Recv(child)))
		data = m.encode(sum)
	}
	prefix := m.tree.Prefix(data, before)
	if last := len(prefix) - 1; inclusive {
		result = m.decodeOwn(own)
	} else if last >= 0 {
		result, prefix = m.decode(prefix[last]), prefix[:last]
	}
	for _, subtree := range slices.Backward(prefix) {
		result = m.combine(m.decode(subtree), result)
	}
	return result
}

func (m *merger[T]) combine(a, b T) T {
	if m.tree.Failed() {
		return a
	}
	return m.merge(a, b)
}

func (m *merger[T]) encode(value T) (data []byte) {
	if !m.tree.Failed() {
		var err error
		data, err = encode(&m.held, value)
		m.tree.Fail(err)
	}
	return data
}

// decode returns the value in data, which the value may keep and a merge then change.
func (m *merger[T]) decode(data []byte) (value T) {
	if !m.tree.Failed() {
		var err error
		value, err = object.Decode[T](data)
		m.tree.Fail(err)
	}
	return value
}

// decodeOwn is decode for what encode returned, which it leaves as it is.
func (m *merger[T]) decodeOwn(data []byte) T {
	if len(data) >= object.Borrowed {
		data = slices.Clone(data)
	}
	return m.decode(data)
}
