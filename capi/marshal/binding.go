package marshal

import (
	"github.com/covey-mpi/covey/capi/loader"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A binding mirrors struct covey_binding: what a call from Fortran adds to its C arguments.
type binding struct {
	_      Address // the caller, which the shell copies to the frame
	flags  bindingFlag
	arrays [maxArrays]fortranArray
}

type bindingFlag int

// The flags, as bridge/binding.h explains them.
const (
	integerAttributes bindingFlag = 1 << iota
	ownQuery
	notContiguous
	tooShort
	temporary
	ambiguous

	refusals = notContiguous | tooShort | temporary | ambiguous
)

// refusal explains one of the refusals.
func (f *Frame) refusal() error {
	switch {
	case f.has(temporary):
		return errclass.Buffer.Errorf("the array is a temporary copy, which is gone when the call returns; " +
			"gfortran makes one of an expression, and of a section of one component such as a(:)%%x")
	case f.has(ambiguous):
		return errclass.Buffer.Errorf("gfortran does not say how long the array's elements are; " +
			"pass a polymorphic array inside SELECT TYPE, and no pointer to a section of one component")
	case f.has(notContiguous):
		return errclass.Buffer.Errorf("the array must be contiguous, but it is a section with gaps")
	}
	return errclass.Buffer.Errorf("the array has fewer bytes than the call says")
}

func (f *Frame) has(flag bindingFlag) bool {
	return f.binding != 0 && At[binding](f.binding).flags&flag != 0
}

// currentBinding returns that of the calling thread's innermost call, or nil.
func currentBinding() *binding { return At[binding](At[Frame](Address(loader.Libc.Frame())).binding) }

// Integers says that a call comes from Fortran, where the values of attributes are integers and not pointers.
type Integers = bool

// AsIntegers takes no parameter.
func (c *Call) AsIntegers() Integers { return c.has(integerAttributes) }
