// Package reduce holds MPI's reduction operations, as functions on packed bytes.
//
// Every operation is a plain Go loop, which defines its result. The common ones
// also have SIMD routines that give the same bits. Integers wrap. No multiplication
// is fused with an addition. Min and Max are Go's own: a NaN wins, and -0 is less than +0.
package reduce

import (
	"fmt"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Code names an operation. It means the same on every rank.
type Code uint8

// The predefined operations, and User for all others.
const (
	Sum Code = iota
	Prod
	Min
	Max
	LogicalAnd
	LogicalOr
	LogicalXor
	BitAnd
	BitOr
	BitXor
	MinLoc
	MaxLoc
	Replace
	NoOp
	User
)

var codeNames = [...]string{
	"Sum", "Prod", "Min", "Max", "LogicalAnd", "LogicalOr", "LogicalXor",
	"BitAnd", "BitOr", "BitXor", "MinLoc", "MaxLoc", "Replace", "NoOp", "a user's operation",
}

func (c Code) String() string {
	if int(c) < len(codeNames) {
		return codeNames[c]
	}
	return fmt.Sprintf("operation %d", c)
}

// An Op is an operation on one kind of element. It is immutable.
type Op struct {
	Code Code

	// Kind is that for which [Builtin] returns the operation, if it is predefined.
	Kind datatype.Kind

	// Unit is the packed size of one element. Data is split only at multiples of it.
	Unit int

	// CallerOnly marks a C callback that must not run on the background goroutine.
	CallerOnly bool

	// Kernel is Apply in a form that the fast paths can call, or zero if there is none.
	Kernel Kernel

	// Apply sets dst to left op right, element by element, over len(dst) packed
	// bytes at any alignment. dst may be exactly left or right.
	Apply func(dst, left, right []byte)
}

// builtins fills on demand, so that a rank pays for none of it at its start.
var builtins [User][datatype.NumKinds]atomic.Pointer[Op]

// Builtin returns a predefined operation, or an error if it does not apply to kind.
// MinLoc and MaxLoc take a pair kind, or a number's, which stands for a Go struct
// of that number and an int.
func Builtin(code Code, kind datatype.Kind) (*Op, error) {
	if op := Defined(code, kind); op != nil {
		return op, nil
	}
	if code < User && kind < datatype.NumKinds {
		if op := define(code, kind, fastest); op.Apply != nil {
			builtins[code][kind].Store(op)
			return op, nil
		}
	}
	return nil, errclass.Op.Errorf("%v does not apply to elements of type %v", code, kind)
}

// Defined returns what [Builtin] has returned before, or nil. The fast paths can call it.
func Defined(code Code, kind datatype.Kind) *Op {
	if code < User && kind < datatype.NumKinds {
		return builtins[code][kind].Load()
	}
	return nil
}

// Register supplies a predefined operation that Go cannot compute: those on long
// double and float128.
func Register(code Code, kind datatype.Kind, apply func(dst, left, right []byte)) {
	builtins[code][kind].Store(&Op{Code: code, Kind: kind, Unit: kind.Size(), Apply: apply})
}

// Func returns the user's operation f on elements of type T, which holds no pointers.
func Func[T any](f func(left, right T) T) *Op {
	return &Op{Code: User, Unit: max(sizeOf[T](), 1), Apply: loopOf(f)}
}
