package mpi

import (
	"reflect"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

// An Op is an associative operation on elements of type T. Pass a predefined one
// by its bare name, and T is inferred:
//
//	total, err := mpi.AllreduceValue(c, x, mpi.Sum)
//
// Every reduction combines the ranks' values in one fixed order, lower ranks on the
// left. So an Op need not be commutative, and a floating-point result has the same
// bits on every rank and in every run.
type Op[T any] func() Reducer[T]

// A Reducer is what an [Op] returns. Only this package makes and uses one.
type Reducer[T any] struct {
	op  *reduce.Op
	err error
}

// resolve returns the operation on T's packed bytes.
func (op Op[T]) resolve() (*reduce.Op, error) {
	if op != nil {
		if r := op(); r.op != nil || r.err != nil {
			return r.op, r.err
		}
	}
	return nil, errclass.Op.Errorf("the operation is nil")
}

func predefined[T any](code reduce.Code) Reducer[T] {
	element, err := datatype.ElementOf[T]()
	if err != nil {
		return Reducer[T]{err: err}
	}
	op, err := reduce.Builtin(code, element.Kind)
	return Reducer[T]{op, err}
}

// Sum adds. Integers wrap.
func Sum[T Number | Vector]() Reducer[T] { return predefined[T](reduce.Sum) }

// Prod multiplies. Integers wrap.
func Prod[T Number | Vector]() Reducer[T] { return predefined[T](reduce.Prod) }

// Min is Go's min: a NaN wins, and -0 is less than +0.
func Min[T Real | Vector]() Reducer[T] { return predefined[T](reduce.Min) }

// Max is Go's max: a NaN wins, and +0 is greater than -0.
func Max[T Real | Vector]() Reducer[T] { return predefined[T](reduce.Max) }

// LogicalAnd is true if all values are.
func LogicalAnd[T ~bool]() Reducer[T] { return predefined[T](reduce.LogicalAnd) }

// LogicalOr is true if any value is.
func LogicalOr[T ~bool]() Reducer[T] { return predefined[T](reduce.LogicalOr) }

// LogicalXor is true if an odd number of values are.
func LogicalXor[T ~bool]() Reducer[T] { return predefined[T](reduce.LogicalXor) }

// BitAnd is the operator &.
func BitAnd[T Integer]() Reducer[T] { return predefined[T](reduce.BitAnd) }

// BitOr is the operator |.
func BitOr[T Integer]() Reducer[T] { return predefined[T](reduce.BitOr) }

// BitXor is the operator ^.
func BitXor[T Integer]() Reducer[T] { return predefined[T](reduce.BitXor) }

// A Loc is a value and where it was found: a rank, or an index into a global array.
type Loc[T Real] struct {
	Value T
	Index int
}

// MinLoc finds the least value, and the lowest index that has it. A NaN wins.
func MinLoc[T Real]() Reducer[Loc[T]] { return located[T](reduce.MinLoc) }

// MaxLoc finds the greatest value, and the lowest index that has it. A NaN wins.
func MaxLoc[T Real]() Reducer[Loc[T]] { return located[T](reduce.MaxLoc) }

func located[T Real](code reduce.Code) Reducer[Loc[T]] {
	return Reducer[Loc[T]](predefined[T](code))
}

// OpFunc makes an operation of f, which must be associative. left comes from lower
// ranks than right. f may run on any goroutine, also on several at once, and must
// neither block nor call this package. Make the operation once, outside a hot loop.
func OpFunc[T any](f func(left, right T) T) Op[T] {
	if f == nil {
		return nil
	}
	r := Reducer[T]{op: reduce.Func(f)}
	return func() Reducer[T] { return r }
}

// Elementwise applies op to each part of a T, which is an array or a struct made of
// nothing but Es. It copies nothing, and is as fast as op.
//
//	type Moments struct{ N, Sum, SumOfSquares float64 }
//	total, err := mpi.AllreduceValue(c, mine, mpi.Elementwise[Moments](mpi.Sum[float64]))
//
// A short array needs no such help: see [Vector].
func Elementwise[T, E any](op Op[E]) Op[T] {
	var r Reducer[T]
	if whole, part := reflect.TypeFor[T](), reflect.TypeFor[E](); madeOf(whole, part) {
		r.op, r.err = op.resolve()
	} else {
		r.err = errclass.Op.Errorf("%v is not made of %v alone", whole, part)
	}
	return func() Reducer[T] { return r }
}

func madeOf(whole, part reflect.Type) bool {
	switch {
	case whole == part:
		return true
	case whole.Kind() == reflect.Array:
		return madeOf(whole.Elem(), part)
	case whole.Kind() == reflect.Struct:
		for i := range whole.NumField() {
			if !madeOf(whole.Field(i).Type, part) {
				return false
			}
		}
		return true
	}
	return whole.Kind() == part.Kind() // a named number, such as time.Duration
}

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Real is any integer or floating-point type.
type Real interface {
	Integer | ~float32 | ~float64
}

// Number is any numeric type.
type Number interface {
	Real | ~complex64 | ~complex128
}

// Vector is a short array, such as a position or a force, on which [Sum], [Prod],
// [Min] and [Max] work component by component. For other shapes see [Elementwise].
type Vector interface {
	~[2]float64 | ~[3]float64 | ~[4]float64 |
		~[2]float32 | ~[3]float32 | ~[4]float32 |
		~[2]int | ~[3]int | ~[4]int
}
