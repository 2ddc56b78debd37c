package marshal

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/loader"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

// An Op is a reduction operation as C sees it.
type Op struct {
	Code     reduce.Code
	Commutes bool

	Function Address // the user's
	Large    bool    // its length is an MPI_Count
	last     atomic.Pointer[userOp]
}

// Ops finds reduction operations.
var Ops = Table[Op]{Kind: OpKind, Noun: "operation", Class: errclass.Op, Null: abi.MPI_OP_NULL}

func init() {
	for h, code := range map[Handle]reduce.Code{
		abi.MPI_SUM: reduce.Sum, abi.MPI_PROD: reduce.Prod, abi.MPI_MIN: reduce.Min, abi.MPI_MAX: reduce.Max,
		abi.MPI_LAND: reduce.LogicalAnd, abi.MPI_LOR: reduce.LogicalOr, abi.MPI_LXOR: reduce.LogicalXor,
		abi.MPI_BAND: reduce.BitAnd, abi.MPI_BOR: reduce.BitOr, abi.MPI_BXOR: reduce.BitXor,
		abi.MPI_MINLOC: reduce.MinLoc, abi.MPI_MAXLOC: reduce.MaxLoc,
		abi.MPI_REPLACE: reduce.Replace, abi.MPI_NO_OP: reduce.NoOp,
	} {
		Ops.Define(h, &Op{Code: code, Commutes: code < reduce.Replace})
	}
	defineWideOps()
}

// defineWideOps has C compute on the numbers that Go lacks.
func defineWideOps() {
	order := []reduce.Code{reduce.Sum, reduce.Prod, reduce.Min, reduce.Max}
	// The numbering of formats and operations is that of bridge/wide.go.
	for format, wide := range []struct {
		kind  datatype.Kind
		codes []reduce.Code
	}{
		{datatype.LongDouble, order},
		{datatype.Float128, order},
		{datatype.LongDoubleComplex, order[:2]},
		{datatype.Complex256, order[:2]},
		{datatype.LongDoubleInt32, []reduce.Code{reduce.MinLoc, reduce.MaxLoc}},
	} {
		for operation, code := range wide.codes {
			reduce.Register(code, wide.kind, func(dst, left, right []byte) {
				loader.Libc.Reduce(format, operation, dst, left, right)
			})
		}
	}
}

// AsOp decodes an operation. Inlined in the glue, it would move the Call to the heap.
//
//go:noinline
func (c *Call) AsOp(p Param) *Op { return Ops.Decode(c, p) }

// On returns o for a reduction of elements of t, in their packed form.
func (o *Op) On(t *Datatype) (*reduce.Op, error) {
	switch o.Code {
	case reduce.User:
		return o.bind(t)
	case reduce.Replace, reduce.NoOp:
		return nil, errclass.Op.Errorf("MPI_REPLACE and MPI_NO_OP are for one-sided accesses only")
	}
	if o.ordersBytes(t) {
		return nil, errclass.Op.Errorf("%v needs an order, which MPI_BYTE lacks: use MPI_UNSIGNED_CHAR", o.Code)
	}
	if b := t.booleans(); b != nil {
		if op := b.operation(o.Code); op != nil {
			return op, nil
		}
	}
	return o.Predefined(t)
}

// ordersBytes reports a use that the standard forbids, and whose error MPICH's tests expect.
func (o *Op) ordersBytes(t *Datatype) bool {
	return (o.Code == reduce.Min || o.Code == reduce.Max) && t.Basic != nil && t.Basic.Category == RawByte
}

// Kernel returns the kernel of what [Op.On] has returned before for such elements, or else
// zero. Direct calls may use it.
//
//go:nosplit
func (o *Op) Kernel(t *Datatype) reduce.Kernel {
	if op := o.FindPredefined(t); op != nil && !o.ordersBytes(t) && t.booleans() == nil {
		return op.Kernel
	}
	return 0
}

// Predefined returns o, which is not the user's, for elements of t. It takes
// derived types too, if they are made of one kind of element. MPI_BYTE counts as
// unsigned char, as in Open MPI.
func (o *Op) Predefined(t *Datatype) (*reduce.Op, error) {
	kind := t.Layout.Kind()
	switch {
	case t.Layout.Size() == 0:
		return &reduce.Op{Code: o.Code, Unit: 1, Apply: func(_, _, _ []byte) {}}, nil
	case (o.Code == reduce.MinLoc || o.Code == reduce.MaxLoc) && kind < datatype.Float32Int32:
		return nil, errclass.Op.Errorf("%v takes pairs such as MPI_DOUBLE_INT, not elements of type %v", o.Code, kind)
	}
	return reduce.Builtin(o.Code, t.operandKind())
}

// FindPredefined looks up the operation that an earlier call of [Op.Predefined] has made for
// t's kind of element, and returns nil if there is none. It makes nothing, so fast paths may call it.
//
// It skips Predefined's checks, so the caller must ignore the result unless that has a
// kernel or is Replace or NoOp.
func (o *Op) FindPredefined(t *Datatype) *reduce.Op {
	return reduce.Defined(o.Code, t.operandKind())
}

func (t *Datatype) operandKind() datatype.Kind {
	if t.Basic != nil && t.Basic.Category == PackedData {
		return datatype.Untyped
	}
	return t.Layout.Kind()
}
