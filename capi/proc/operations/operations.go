// Package operations holds the C procedures for reduction operations.
package operations

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

// OpCreate is MPI_Op_create.
func OpCreate(large marshal.Large, function marshal.Address, commutes bool, out marshal.OutHandle) error {
	if function == 0 {
		return errclass.Arg.Errorf("the function is null")
	}
	out.Set(marshal.Ops.Add(&marshal.Op{Code: reduce.User, Commutes: commutes, Function: function, Large: large}))
	return nil
}

// OpFree is MPI_Op_free.
func OpFree(h marshal.OutHandle) error {
	if _, err := marshal.Ops.Lookup(h.Get()); err != nil {
		return err
	}
	if h.Get().Predefined() {
		return errclass.Op.Errorf("a predefined operation cannot be freed")
	}
	marshal.Ops.Remove(h.Get())
	h.Set(abi.MPI_OP_NULL)
	return nil
}

// OpCommutative is MPI_Op_commutative.
func OpCommutative(o *marshal.Op, commutes marshal.OutInt) { commutes.SetBool(o.Commutes) }

// ReduceLocal is MPI_Reduce_local.
func ReduceLocal(in, inout marshal.Address, count marshal.Count, t *marshal.Datatype, o *marshal.Op) error {
	op, err := o.On(t)
	switch {
	case err != nil || count == 0:
		return err
	case in == abi.MPI_IN_PLACE || inout == abi.MPI_IN_PLACE || in == inout:
		return errclass.Buffer.Errorf("inbuf and inoutbuf must be two separate buffers")
	}
	left, err := t.Buffer(in, 0, count)
	if err != nil {
		return err
	}
	right, err := t.Buffer(inout, 0, count)
	switch {
	case err != nil:
		return err
	case o.Code == reduce.User && !in.IsArray() && !inout.IsArray():
		o.Invoke(t, in, inout, count)
	case left.Type == nil && right.Type == nil:
		op.Apply(right.Bytes(), left.Bytes(), right.Bytes())
	default:
		step := min(right.Size, max(op.Unit, marshal.StageSize-marshal.StageSize%op.Unit))
		stage := make([]byte, 2*step)
		for done := 0; done < right.Size; done += step {
			l := stage[:left.Gather(stage[:step], done)]
			r := stage[step:][:right.Gather(stage[step:], done)]
			op.Apply(r, l, r)
			right.Scatter(r, done)
		}
	}
	return nil
}
