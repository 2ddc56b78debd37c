package marshal

import (
	"runtime"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/datatype"
)

// A Category is one of the standard's groups of predefined types, which decide
// the reductions that a type allows.
type Category uint8

// The categories.
const (
	CInteger Category = iota + 1
	FortranInteger
	MultiLanguage
	FloatingPoint
	ComplexNumber
	Logical
	RawByte
	Character
	PackedData
	ValueIndex
)

var namedTypes = [...]struct {
	handle   Handle
	name     string
	kind     datatype.Kind
	category Category
}{
	{abi.MPI_AINT, "MPI_AINT", datatype.Int64, MultiLanguage},
	{abi.MPI_COUNT, "MPI_COUNT", datatype.Int64, MultiLanguage},
	{abi.MPI_OFFSET, "MPI_OFFSET", datatype.Int64, MultiLanguage},
	{abi.MPI_SIGNED_CHAR, "MPI_SIGNED_CHAR", datatype.Int8, CInteger},
	{abi.MPI_UNSIGNED_CHAR, "MPI_UNSIGNED_CHAR", datatype.Uint8, CInteger},
	{abi.MPI_SHORT, "MPI_SHORT", datatype.Int16, CInteger},
	{abi.MPI_UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT", datatype.Uint16, CInteger},
	{abi.MPI_INT, "MPI_INT", datatype.Int32, CInteger},
	{abi.MPI_UNSIGNED, "MPI_UNSIGNED", datatype.Uint32, CInteger},
	{abi.MPI_LONG, "MPI_LONG", datatype.Int64, CInteger},
	{abi.MPI_UNSIGNED_LONG, "MPI_UNSIGNED_LONG", datatype.Uint64, CInteger},
	{abi.MPI_LONG_LONG_INT, "MPI_LONG_LONG_INT", datatype.Int64, CInteger},
	{abi.MPI_UNSIGNED_LONG_LONG, "MPI_UNSIGNED_LONG_LONG", datatype.Uint64, CInteger},
	{abi.MPI_INT8_T, "MPI_INT8_T", datatype.Int8, CInteger},
	{abi.MPI_UINT8_T, "MPI_UINT8_T", datatype.Uint8, CInteger},
	{abi.MPI_INT16_T, "MPI_INT16_T", datatype.Int16, CInteger},
	{abi.MPI_UINT16_T, "MPI_UINT16_T", datatype.Uint16, CInteger},
	{abi.MPI_INT32_T, "MPI_INT32_T", datatype.Int32, CInteger},
	{abi.MPI_UINT32_T, "MPI_UINT32_T", datatype.Uint32, CInteger},
	{abi.MPI_INT64_T, "MPI_INT64_T", datatype.Int64, CInteger},
	{abi.MPI_UINT64_T, "MPI_UINT64_T", datatype.Uint64, CInteger},
	{abi.MPI_INTEGER, "MPI_INTEGER", datatype.Int32, FortranInteger},
	{abi.MPI_INTEGER1, "MPI_INTEGER1", datatype.Int8, FortranInteger},
	{abi.MPI_INTEGER2, "MPI_INTEGER2", datatype.Int16, FortranInteger},
	{abi.MPI_INTEGER4, "MPI_INTEGER4", datatype.Int32, FortranInteger},
	{abi.MPI_INTEGER8, "MPI_INTEGER8", datatype.Int64, FortranInteger},
	{abi.MPI_INTEGER16, "MPI_INTEGER16", datatype.Int128, FortranInteger},
	{abi.MPI_FLOAT, "MPI_FLOAT", datatype.Float32, FloatingPoint},
	{abi.MPI_DOUBLE, "MPI_DOUBLE", datatype.Float64, FloatingPoint},
	{abi.MPI_LONG_DOUBLE, "MPI_LONG_DOUBLE", datatype.LongDouble, FloatingPoint},
	{abi.MPI_REAL, "MPI_REAL", datatype.Float32, FloatingPoint},
	{abi.MPI_DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION", datatype.Float64, FloatingPoint},
	{abi.MPI_REAL2, "MPI_REAL2", datatype.Float16, FloatingPoint},
	{abi.MPI_REAL4, "MPI_REAL4", datatype.Float32, FloatingPoint},
	{abi.MPI_REAL8, "MPI_REAL8", datatype.Float64, FloatingPoint},
	{abi.MPI_REAL16, "MPI_REAL16", datatype.Float128, FloatingPoint},
	{abi.MPI_C_COMPLEX, "MPI_C_COMPLEX", datatype.Complex64, ComplexNumber},
	{abi.MPI_C_DOUBLE_COMPLEX, "MPI_C_DOUBLE_COMPLEX", datatype.Complex128, ComplexNumber},
	{abi.MPI_C_LONG_DOUBLE_COMPLEX, "MPI_C_LONG_DOUBLE_COMPLEX", datatype.LongDoubleComplex, ComplexNumber},
	{abi.MPI_CXX_FLOAT_COMPLEX, "MPI_CXX_FLOAT_COMPLEX", datatype.Complex64, ComplexNumber},
	{abi.MPI_CXX_DOUBLE_COMPLEX, "MPI_CXX_DOUBLE_COMPLEX", datatype.Complex128, ComplexNumber},
	{abi.MPI_CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX", datatype.LongDoubleComplex, ComplexNumber},
	{abi.MPI_COMPLEX, "MPI_COMPLEX", datatype.Complex64, ComplexNumber},
	{abi.MPI_DOUBLE_COMPLEX, "MPI_DOUBLE_COMPLEX", datatype.Complex128, ComplexNumber},
	{abi.MPI_COMPLEX4, "MPI_COMPLEX4", datatype.Complex32, ComplexNumber},
	{abi.MPI_COMPLEX8, "MPI_COMPLEX8", datatype.Complex64, ComplexNumber},
	{abi.MPI_COMPLEX16, "MPI_COMPLEX16", datatype.Complex128, ComplexNumber},
	{abi.MPI_COMPLEX32, "MPI_COMPLEX32", datatype.Complex256, ComplexNumber},
	{abi.MPI_C_BOOL, "MPI_C_BOOL", datatype.Bool, Logical},
	{abi.MPI_CXX_BOOL, "MPI_CXX_BOOL", datatype.Bool, Logical},
	{abi.MPI_LOGICAL, "MPI_LOGICAL", datatype.Int32, Logical},
	{abi.MPI_LOGICAL1, "MPI_LOGICAL1", datatype.Int8, Logical},
	{abi.MPI_LOGICAL2, "MPI_LOGICAL2", datatype.Int16, Logical},
	{abi.MPI_LOGICAL4, "MPI_LOGICAL4", datatype.Int32, Logical},
	{abi.MPI_LOGICAL8, "MPI_LOGICAL8", datatype.Int64, Logical},
	{abi.MPI_LOGICAL16, "MPI_LOGICAL16", datatype.Int128, Logical},
	{abi.MPI_BYTE, "MPI_BYTE", datatype.Uint8, RawByte},
	{abi.MPI_CHAR, "MPI_CHAR", datatype.Int8, Character},
	{abi.MPI_WCHAR, "MPI_WCHAR", datatype.Int32, Character},
	{abi.MPI_CHARACTER, "MPI_CHARACTER", datatype.Int8, Character},
	{abi.MPI_PACKED, "MPI_PACKED", datatype.Uint8, PackedData},
	{abi.MPI_FLOAT_INT, "MPI_FLOAT_INT", datatype.Float32Int32, ValueIndex},
	{abi.MPI_DOUBLE_INT, "MPI_DOUBLE_INT", datatype.Float64Int32, ValueIndex},
	{abi.MPI_LONG_INT, "MPI_LONG_INT", datatype.Int64Int32, ValueIndex},
	{abi.MPI_2INT, "MPI_2INT", datatype.Int32Int32, ValueIndex},
	{abi.MPI_SHORT_INT, "MPI_SHORT_INT", datatype.Int16Int32, ValueIndex},
	{abi.MPI_LONG_DOUBLE_INT, "MPI_LONG_DOUBLE_INT", datatype.LongDoubleInt32, ValueIndex},
	{abi.MPI_2REAL, "MPI_2REAL", datatype.Float32Float32, ValueIndex},
	{abi.MPI_2DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION", datatype.Float64Float64, ValueIndex},
	{abi.MPI_2INTEGER, "MPI_2INTEGER", datatype.Int32Int32, ValueIndex},

	// Only other ABIs name the rest. No predefined operation takes the last five.
	{abi.MPIX_C_FLOAT16, "MPIX_C_FLOAT16", datatype.Float16, FloatingPoint},
	{abi.MPIX_C_SHORT_FLOAT_COMPLEX, "MPIX_C_SHORT_FLOAT_COMPLEX", datatype.Complex32, ComplexNumber},
	{abi.MPIX_CXX_SHORT_FLOAT_COMPLEX, "MPIX_CXX_SHORT_FLOAT_COMPLEX", datatype.Complex32, ComplexNumber},
	{abi.MPIX_BFLOAT16, "MPIX_BFLOAT16", datatype.Uint16, PackedData},
	{abi.MPI_2COMPLEX, "MPI_2COMPLEX", datatype.Complex64, PackedData},
	{abi.MPI_2DOUBLE_COMPLEX, "MPI_2DOUBLE_COMPLEX", datatype.Complex128, PackedData},
	{abi.MPI_LB, "MPI_LB", datatype.Uint8, PackedData},
	{abi.MPI_UB, "MPI_UB", datatype.Uint8, PackedData},
}

func init() {
	all := make([]Datatype, len(namedTypes))
	for i := range all {
		t, named := &all[i], &namedTypes[i]
		t.Handle, t.Kind = named.handle, DatatypeKind
		t.Layout, t.Basic, t.Category = namedLayout(named.handle, named.kind), t, named.category
		t.Commit()
		t.Name.Store(&named.name)
		Datatypes.Define(t.Handle, t)
	}
}

func repeated(count int, kind datatype.Kind) *datatype.Type {
	t, _ := datatype.Contiguous(count, datatype.Basic(kind)) // so few cannot overflow
	return t
}

// namedLayout allows for the types that external32 narrows, those that are not one element, and Apple's long double.
func namedLayout(h Handle, kind datatype.Kind) *datatype.Type {
	switch h {
	case abi.MPI_LONG, abi.MPI_UNSIGNED_LONG:
		return datatype.Narrowed(kind, 4)
	case abi.MPI_WCHAR:
		return datatype.Narrowed(kind, 2)
	case abi.MPI_2COMPLEX, abi.MPI_2DOUBLE_COMPLEX:
		return repeated(2, kind)
	case abi.MPI_LB, abi.MPI_UB:
		return repeated(0, kind)
	case abi.MPI_LONG_INT:
		return datatype.Pair(datatype.Narrowed(datatype.Int64, 4), datatype.Basic(datatype.Int32))
	}
	if runtime.GOOS == "darwin" && runtime.GOARCH == "arm64" {
		switch kind {
		case datatype.LongDouble:
			kind = datatype.Float64
		case datatype.LongDoubleComplex:
			kind = datatype.Complex128
		case datatype.LongDoubleInt32:
			kind = datatype.Float64Int32
		}
	}
	return datatype.Basic(kind)
}
