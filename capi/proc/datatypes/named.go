package datatypes

import (
	"runtime"
	"sync"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// TypeMatchSize is MPI_Type_match_size.
func TypeMatchSize(class, size int, out marshal.OutHandle) error {
	var candidates []marshal.Handle
	switch class {
	case abi.MPI_TYPECLASS_INTEGER:
		candidates = []marshal.Handle{abi.MPI_INTEGER1, abi.MPI_INTEGER2, abi.MPI_INTEGER4, abi.MPI_INTEGER8, abi.MPI_INTEGER16}
	case abi.MPI_TYPECLASS_REAL:
		candidates = []marshal.Handle{abi.MPI_REAL2, abi.MPI_REAL4, abi.MPI_REAL8, abi.MPI_REAL16}
	case abi.MPI_TYPECLASS_COMPLEX:
		candidates = []marshal.Handle{abi.MPI_COMPLEX4, abi.MPI_COMPLEX8, abi.MPI_COMPLEX16, abi.MPI_COMPLEX32}
	default:
		return errclass.Arg.Errorf("%d is no type class", class)
	}
	for _, h := range candidates {
		if marshal.Datatypes.Find(h).Layout.Size() == size {
			out.Set(h)
			return nil
		}
	}
	return errclass.Arg.Errorf("no type of that class has %d bytes", size)
}

// PairTypes lists the named pairs of a value and an index.
var PairTypes = [...]struct{ Pair, Value, Index marshal.Handle }{
	{abi.MPI_FLOAT_INT, abi.MPI_FLOAT, abi.MPI_INT},
	{abi.MPI_DOUBLE_INT, abi.MPI_DOUBLE, abi.MPI_INT},
	{abi.MPI_LONG_INT, abi.MPI_LONG, abi.MPI_INT},
	{abi.MPI_2INT, abi.MPI_INT, abi.MPI_INT},
	{abi.MPI_SHORT_INT, abi.MPI_SHORT, abi.MPI_INT},
	{abi.MPI_LONG_DOUBLE_INT, abi.MPI_LONG_DOUBLE, abi.MPI_INT},
	{abi.MPI_2REAL, abi.MPI_REAL, abi.MPI_REAL},
	{abi.MPI_2DOUBLE_PRECISION, abi.MPI_DOUBLE_PRECISION, abi.MPI_DOUBLE_PRECISION},
	{abi.MPI_2INTEGER, abi.MPI_INTEGER, abi.MPI_INTEGER},
}

// TypeGetValueIndex is MPI_Type_get_value_index. Only the named pairs exist, so
// any other is MPI_DATATYPE_NULL, as the standard allows.
func TypeGetValueIndex(value, index *marshal.Datatype, out marshal.OutHandle) {
	out.Set(abi.MPI_DATATYPE_NULL)
	for _, p := range PairTypes {
		if p.Value == value.Handle && p.Index == index.Handle {
			out.Set(p.Pair)
		}
	}
}

// fortranTypes maps a combiner, precision and range to its type, which is made once and never freed.
var fortranTypes sync.Map

func fortranType(like marshal.Handle, combiner int, out marshal.OutHandle, arguments ...int) {
	key := [3]int{combiner}
	copy(key[1:], arguments)
	create, _ := fortranTypes.LoadOrStore(key, sync.OnceValue(func() marshal.Handle {
		named := marshal.Datatypes.Find(like)
		t := &marshal.Datatype{Layout: named.Layout, Category: named.Category, Contents: marshal.NewContents(int32(combiner), false, arguments, 0)}
		t.Basic = t
		t.Commit()
		return t.Register()
	}))
	out.Set(create.(func() marshal.Handle)())
}

func fortranFloat(combiner, precision, exponent int, out marshal.OutHandle, single, double, extended, quad marshal.Handle) error {
	// MPI_UNDEFINED is negative, so it fits any limit.
	switch {
	case precision == abi.MPI_UNDEFINED && exponent == abi.MPI_UNDEFINED:
		return errclass.Arg.Errorf("the precision and the range are both undefined")
	case precision <= 6 && exponent <= 37:
		fortranType(single, combiner, out, precision, exponent)
	case precision <= 15 && exponent <= 307:
		fortranType(double, combiner, out, precision, exponent)
	case precision <= 18 && exponent <= 4931 && runtime.GOARCH == "amd64": // REAL(10)
		fortranType(extended, combiner, out, precision, exponent)
	case precision <= 33 && exponent <= 4931:
		fortranType(quad, combiner, out, precision, exponent)
	default:
		return errclass.Arg.Errorf("no type has precision %d and range %d", precision, exponent)
	}
	return nil
}

// TypeCreateF90Real is MPI_Type_create_f90_real.
func TypeCreateF90Real(precision, exponent int, out marshal.OutHandle) error {
	return fortranFloat(abi.MPI_COMBINER_F90_REAL, precision, exponent, out, abi.MPI_REAL4, abi.MPI_REAL8, abi.MPI_LONG_DOUBLE, abi.MPI_REAL16)
}

// TypeCreateF90Complex is MPI_Type_create_f90_complex.
func TypeCreateF90Complex(precision, exponent int, out marshal.OutHandle) error {
	return fortranFloat(abi.MPI_COMBINER_F90_COMPLEX, precision, exponent, out, abi.MPI_COMPLEX8, abi.MPI_COMPLEX16, abi.MPI_C_LONG_DOUBLE_COMPLEX, abi.MPI_COMPLEX32)
}

// TypeCreateF90Integer is MPI_Type_create_f90_integer.
func TypeCreateF90Integer(digits int, out marshal.OutHandle) error {
	for i, like := range []marshal.Handle{abi.MPI_INTEGER1, abi.MPI_INTEGER2, abi.MPI_INTEGER4, abi.MPI_INTEGER8, abi.MPI_INTEGER16} {
		if digits <= []int{2, 4, 9, 18, 38}[i] {
			fortranType(like, abi.MPI_COMBINER_F90_INTEGER, out, digits)
			return nil
		}
	}
	return errclass.Arg.Errorf("no integer type has %d digits", digits)
}
