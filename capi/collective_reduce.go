package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A Reduction is the two addresses of a reduction, which are its first parameters.
type Reduction struct{ send, recv Address }

// AsReduction decodes the addresses of a reduction.
func (c *Call) AsReduction(send, recv Param) Reduction {
	return Reduction{c.AsAddress(send), c.AsAddress(recv)}
}

// An Operation is the datatype and the operation of a reduction, unchecked.
type Operation struct{ typed, op Handle }

// AsOperation decodes a datatype and an operation.
func (c *Call) AsOperation(handle, op Param) Operation {
	return Operation{c.AsHandle(handle), c.AsHandle(op)}
}

// reduce carries out a call whose kind and root are set, and whose counts, if any,
// are still in elements. It combines total elements, of which this rank gets count.
func (c *Comm) reduce(call *coll.Call, r Reduction, total, count int, o Operation, f Form) error {
	sends, recvs, err := c.core.Shape(call.Kind, call.Root)
	if err != nil {
		return err
	}
	if sends+recvs == 0 {
		return f.carryOut(c, call, nil)
	}
	t, op := datatypes.find(o.typed), ops.find(o.op)
	switch {
	case t == nil:
		return datatypes.invalid(o.typed)
	case op == nil:
		return ops.invalid(o.op)
	}
	if call.Op, err = op.on(t); err != nil {
		return err
	}
	switch {
	case sends > 0 && r.send == abi.MPI_IN_PLACE:
		call.InPlace, sends, count = true, 0, total
	case sends > 0 && recvs > 0 && r.send == r.recv && count > 0 && t.layout.Size() > 0:
		return errAliased
	case call.Kind == coll.Exscan && c.core.Rank() == 0:
		r.recv = r.send // never written, and so may be anything
	}
	if sends > 0 {
		if call.Send.First, err = t.buffer(r.send, 0, total); err != nil {
			return about(0, err)
		}
	}
	if recvs > 0 {
		if call.Recv.First, err = t.buffer(r.recv, 0, count); err != nil {
			return about(1, err)
		}
	}
	for i := range call.Counts {
		call.Counts[i] *= t.layout.Size()
	}
	if op.code != reduce.User || t.permanent() {
		t = nil
	}
	return f.carryOut(c, call, t)
}

// Reduce is MPI_Reduce.
func Reduce(r Reduction, count Count, o Operation, root int, c *Comm, f Form) error {
	return c.reduce(&coll.Call{Kind: coll.Reduce, Root: root}, r, count, count, o, f)
}

// Allreduce is MPI_Allreduce.
func Allreduce(r Reduction, count Count, o Operation, c *Comm, f Form) error {
	return c.reduce(&coll.Call{Kind: coll.Allreduce}, r, count, count, o, f)
}

// Scan is MPI_Scan.
func Scan(r Reduction, count Count, o Operation, c *Comm, f Form) error {
	return c.reduce(&coll.Call{Kind: coll.Scan}, r, count, count, o, f)
}

// Exscan is MPI_Exscan.
func Exscan(r Reduction, count Count, o Operation, c *Comm, f Form) error {
	return c.reduce(&coll.Call{Kind: coll.Exscan}, r, count, count, o, f)
}

// ReduceScatterBlock is MPI_Reduce_scatter_block.
func ReduceScatterBlock(r Reduction, count Count, o Operation, c *Comm, f Form) error {
	return c.reduce(&coll.Call{Kind: coll.ReduceScatterBlock}, r, count*c.core.Size(), count, o, f)
}

// ReduceScatter is MPI_Reduce_scatter.
func ReduceScatter(r Reduction, array Ints, o Operation, c *Comm, f Form) error {
	if err := array.Check(c.core.Size()); err != nil {
		return err
	}
	counts, total := room(f, &c.lists.counts, c.core.Size()), 0
	for i := range counts {
		if counts[i] = array.At(i); counts[i] < 0 {
			return about(array.param, negativeCount(counts[i]))
		}
		total += counts[i]
	}
	return c.reduce(&coll.Call{Kind: coll.ReduceScatter, Counts: counts}, r, total, counts[c.core.Rank()], o, f)
}
