// Package datatype describes data in memory, and moves it to and from its packed form: the
// elements' bytes, in order, with no gaps.
//
// A [Buffer] is the data of one message. If it is not contiguous, it has a [Type], which is
// MPI's type map stored as a tree of loops and lists, like MPICH's dataloops. [Buffer.Gather]
// and [Buffer.Scatter] pack and unpack any range of its bytes.
//
// A position in a layout is always a base pointer and an integer offset. The two are added
// only where the sum is the address of data, so the garbage collector never sees a pointer
// outside its allocation, and a nil base with absolute offsets (MPI_BOTTOM) needs no special
// case.
package datatype

import "fmt"

// A Kind is what an envelope says of its elements. Values from 256 up are
// hashes of the signatures of Go structs.
type Kind uint16

// The basic kinds.
const (
	Untyped Kind = iota // matches anything
	Uint8               // also raw bytes, so it too matches anything
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Complex64
	Complex128

	Int128
	Uint128
	Float16
	Float128          // IEEE binary128
	LongDouble        // C's, in 16 bytes: x87 extended on amd64, binary128 on Linux arm64
	Complex32         // two of Float16
	Complex256        // two of Float128
	LongDoubleComplex // two of LongDouble

	// A pair is a value and then an index. Packed, it has no padding, so
	// Float64Int32 takes 12 bytes.

	Float32Int32    // MPI_FLOAT_INT
	Float64Int32    // MPI_DOUBLE_INT
	Int64Int32      // MPI_LONG_INT
	Int32Int32      // MPI_2INT, MPI_2INTEGER
	Int16Int32      // MPI_SHORT_INT
	LongDoubleInt32 // MPI_LONG_DOUBLE_INT
	Float32Float32  // MPI_2REAL
	Float64Float64  // MPI_2DOUBLE_PRECISION

	// NumKinds is one more than the last basic kind, for sizing tables.
	NumKinds

	// Object marks the bytes of a serialised Go value.
	Object Kind = 255

	firstStruct Kind = 256
)

var kinds = [NumKinds]struct {
	name        string
	size, align int
}{
	Untyped:           {"untyped", 1, 1},
	Uint8:             {"uint8", 1, 1},
	Bool:              {"bool", 1, 1},
	Int8:              {"int8", 1, 1},
	Int16:             {"int16", 2, 2},
	Int32:             {"int32", 4, 4},
	Int64:             {"int64", 8, 8},
	Uint16:            {"uint16", 2, 2},
	Uint32:            {"uint32", 4, 4},
	Uint64:            {"uint64", 8, 8},
	Float32:           {"float32", 4, 4},
	Float64:           {"float64", 8, 8},
	Complex64:         {"complex64", 8, 4},
	Complex128:        {"complex128", 16, 8},
	Int128:            {"int128", 16, 16},
	Uint128:           {"uint128", 16, 16},
	Float16:           {"float16", 2, 2},
	Float128:          {"float128", 16, 16},
	LongDouble:        {"long double", 16, 16},
	Complex32:         {"complex32", 4, 2},
	Complex256:        {"complex256", 32, 16},
	LongDoubleComplex: {"long double complex", 32, 16},
	Float32Int32:      {"(float32, int32)", 8, 4},
	Float64Int32:      {"(float64, int32)", 12, 8},
	Int64Int32:        {"(int64, int32)", 12, 8},
	Int32Int32:        {"(int32, int32)", 8, 4},
	Int16Int32:        {"(int16, int32)", 6, 4},
	LongDoubleInt32:   {"(long double, int32)", 20, 16},
	Float32Float32:    {"(float32, float32)", 8, 4},
	Float64Float64:    {"(float64, float64)", 16, 8},
}

// String names the kind as a Go programmer would.
func (k Kind) String() string {
	if k < NumKinds {
		return kinds[k].name
	}
	if k == Object {
		return "an object"
	}
	return fmt.Sprintf("struct (signature %04x)", uint16(k))
}

// Size returns the packed bytes of one element of a basic kind, and 0 for a struct.
func (k Kind) Size() int {
	if k < NumKinds {
		return kinds[k].size
	}
	return 0
}

// Matches reports whether elements sent as one kind may be received as another.
func Matches(sent, expected Kind) bool {
	return sent == expected || min(sent, expected) <= Uint8
}

var pairMembers = [NumKinds][2]Kind{
	Float32Int32:    {Float32, Int32},
	Float64Int32:    {Float64, Int32},
	Int64Int32:      {Int64, Int32},
	Int32Int32:      {Int32, Int32},
	Int16Int32:      {Int16, Int32},
	LongDoubleInt32: {LongDouble, Int32},
	Float32Float32:  {Float32, Float32},
	Float64Float64:  {Float64, Float64},
}

func (k Kind) isPair() bool { return k >= Float32Int32 && k < NumKinds }
