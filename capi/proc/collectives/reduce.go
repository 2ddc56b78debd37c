package collectives

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A Reduction is the two addresses of a reduction, which are its first parameters.
type Reduction struct{ send, recv marshal.Address }

// AsReduction decodes the addresses of a reduction.
func AsReduction(c *marshal.Call, send, recv marshal.Param) Reduction {
	return Reduction{c.AsAddress(send), c.AsAddress(recv)}
}

// An Operation is the datatype and the operation of a reduction, unchecked.
type Operation struct{ typed, op marshal.Handle }

// AsOperation decodes a datatype and an operation.
func AsOperation(c *marshal.Call, handle, op marshal.Param) Operation {
	return Operation{c.AsHandle(handle), c.AsHandle(op)}
}

// runReduction carries out a call whose kind and root are set, and whose counts, if any,
// are still in elements. It combines total elements, of which this rank gets count.
func runReduction(c *marshal.Comm, call *coll.Call, r Reduction, total, count int, o Operation, f Form) error {
	sends, recvs, err := c.Core.Shape(call.Kind, call.Root)
	if err != nil {
		return err
	}
	if sends+recvs == 0 {
		return f.run(c, call, nil)
	}
	t, op := marshal.Datatypes.Find(o.typed), marshal.Ops.Find(o.op)
	switch {
	case t == nil:
		return marshal.Datatypes.Invalid(o.typed)
	case op == nil:
		return marshal.Ops.Invalid(o.op)
	}
	if call.Op, err = op.On(t); err != nil {
		return err
	}
	sends, recvs = c.Core.DeclareInPlace(call, sends, recvs, comm.Pointers{SendInPlace: r.send == abi.MPI_IN_PLACE, Same: r.send == r.recv})
	if call.InPlace {
		count = total
	}
	if sends > 0 {
		if call.Send.First, err = t.Buffer(r.send, 0, total); err != nil {
			return marshal.ParamError(0, err)
		}
	}
	if recvs > 0 {
		if call.Recv.First, err = t.Buffer(r.recv, 0, count); err != nil {
			return marshal.ParamError(1, err)
		}
	}
	if err := c.Core.CheckAliasing(call, sends, recvs); err != nil {
		return err
	}
	for i := range call.Counts {
		call.Counts[i] *= t.Layout.Size()
	}
	if op.Code != reduce.User || t.Predefined() {
		t = nil
	}
	return f.run(c, call, t)
}

// Reduce is MPI_Reduce.
func Reduce(r Reduction, count marshal.Count, o Operation, root int, c *marshal.Comm, f Form) error {
	return runReduction(c, &coll.Call{Kind: coll.Reduce, Root: root}, r, count, count, o, f)
}

// Allreduce is MPI_Allreduce.
func Allreduce(r Reduction, count marshal.Count, o Operation, c *marshal.Comm, f Form) error {
	return runReduction(c, &coll.Call{Kind: coll.Allreduce}, r, count, count, o, f)
}

// Scan is MPI_Scan.
func Scan(r Reduction, count marshal.Count, o Operation, c *marshal.Comm, f Form) error {
	return runReduction(c, &coll.Call{Kind: coll.Scan}, r, count, count, o, f)
}

// Exscan is MPI_Exscan.
func Exscan(r Reduction, count marshal.Count, o Operation, c *marshal.Comm, f Form) error {
	return runReduction(c, &coll.Call{Kind: coll.Exscan}, r, count, count, o, f)
}

// ReduceScatterBlock is MPI_Reduce_scatter_block.
func ReduceScatterBlock(r Reduction, count marshal.Count, o Operation, c *marshal.Comm, f Form) error {
	return runReduction(c, &coll.Call{Kind: coll.ReduceScatterBlock}, r, count*c.Core.Size(), count, o, f)
}

// ReduceScatter is MPI_Reduce_scatter.
func ReduceScatter(r Reduction, array marshal.Ints, o Operation, c *marshal.Comm, f Form) error {
	if err := array.Check(c.Core.Size()); err != nil {
		return err
	}
	counts, total := scratch(f, &c.BlockLists.Counts, c.Core.Size()), 0
	for i := range counts {
		if counts[i] = array.At(i); counts[i] < 0 {
			return marshal.ParamError(array.Param, marshal.NegativeCount(counts[i]))
		}
		total += counts[i]
	}
	return runReduction(c, &coll.Call{Kind: coll.ReduceScatter, Counts: counts}, r, total, counts[c.Core.Rank()], o, f)
}
