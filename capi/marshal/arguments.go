package marshal

import (
	"math"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Param is the position of a parameter, with flags for its C type.
type Param uint8

// The flags of a Param.
const (
	Wide  Param = 0x80 // a pointer to integers of 8 bytes, not 4
	Array Param = 0x40 // declared with brackets
)

func (p Param) position() int { return int(p & 15) }

// An argumentError is about one parameter, whose name the message gets.
type argumentError struct {
	param Param
	error
}

func (e argumentError) Unwrap() error { return e.error }

// ParamError marks err, which may be nil, as one about a parameter.
func ParamError(p Param, err error) error {
	if err == nil {
		return nil
	}
	return argumentError{p, err}
}

// ErrNull is the error for a pointer that should have been real.
var ErrNull = errclass.Arg.Errorf("null pointer")

// Reject records what is wrong with an argument.
func (c *Call) Reject(p Param, err error) {
	if c.Err == nil {
		c.Err = argumentError{p, err}
	}
}

// AsInt decodes an integer.
func (c *Call) AsInt(p Param) int { return c.Arguments[p.position()] }

// AsBool decodes a flag.
func (c *Call) AsBool(p Param) bool { return c.AsInt(p) != 0 }

// A Count is an integer that is not negative.
type Count = int

// AsCount decodes a count.
func (c *Call) AsCount(p Param) Count {
	n := c.AsInt(p)
	if n < 0 {
		c.Reject(p, NegativeCount(n))
	}
	return n
}

// NegativeCount returns the error for a count below 0.
func NegativeCount(n int) error { return errclass.Count.Errorf("%d is negative", n) }

// Large says that the large-count form of a procedure was called.
type Large = bool

// AsLarge tells which form was called.
func (c *Call) AsLarge() Large { return procedures[c.procedure].Large }

// AsAddress decodes any pointer.
func (c *Call) AsAddress(p Param) Address { return Address(c.AsInt(p)) }

// A RealAddress is neither null nor a sentinel.
type RealAddress = Address

// AsRealAddress decodes a pointer that must be real.
func (c *Call) AsRealAddress(p Param) RealAddress {
	a := c.AsAddress(p)
	if !a.Real() {
		c.Reject(p, ErrNull)
		return 0
	}
	return a
}

// AsString decodes a C string.
func (c *Call) AsString(p Param) string {
	if a := c.AsRealAddress(p); a != 0 {
		return a.Text()
	}
	return ""
}

// An OutInt points at an int, MPI_Count, MPI_Aint or MPI_Offset.
type OutInt struct {
	Address Address
	param   Param
}

// An OptionalInt is an [OutInt] that may be null. Setting it then does nothing.
type OptionalInt = OutInt

// AsOutInt decodes a pointer to an integer.
func (c *Call) AsOutInt(p Param) OutInt { return OutInt{c.AsRealAddress(p), p} }

// OutIntAt is for direct calls, and checks nothing.
func OutIntAt(a Address, p Param) OutInt { return OutInt{a, p} }

// AsOptionalInt decodes a pointer to an integer that may be null.
func (c *Call) AsOptionalInt(p Param) OptionalInt { return OutInt{c.AsAddress(p), p} }

// Get returns the integer, for a parameter that goes both ways.
func (o OutInt) Get() int {
	if o.param&Wide != 0 {
		return *At[int](o.Address)
	}
	return int(*At[int32](o.Address))
}

// Fits reports whether the integer can hold n.
func (o OutInt) Fits(n int) bool {
	return o.param&Wide != 0 || n >= math.MinInt32 && n <= math.MaxInt32
}

// Set stores n, or MPI_UNDEFINED if n does not fit.
//
//go:nosplit
func (o OutInt) Set(n int) {
	switch {
	case o.Address == 0:
	case o.param&Wide != 0:
		*At[int](o.Address) = n
	case o.Fits(n):
		*At[int32](o.Address) = int32(n)
	default:
		*At[int32](o.Address) = abi.MPI_UNDEFINED
	}
}

// SetBool stores a flag.
func (o OutInt) SetBool(flag bool) {
	if flag {
		o.Set(1)
	} else {
		o.Set(0)
	}
}

// An OutAddress points at a pointer.
type OutAddress struct{ Address Address }

// AsOutAddress decodes a pointer to a pointer.
func (c *Call) AsOutAddress(p Param) OutAddress { return OutAddress{c.AsRealAddress(p)} }

// Set stores a.
func (o OutAddress) Set(a Address) { *At[Address](o.Address) = a }

// An OutString points at room for a C string.
type OutString struct{ Address Address }

// AsOutString decodes a pointer to room for a string.
func (c *Call) AsOutString(p Param) OutString { return OutString{c.AsRealAddress(p)} }

// Set stores what fits of s, and a terminator, in room bytes. It returns the
// length stored.
func (o OutString) Set(s string, room int) int {
	n := min(len(s), room-1)
	to := SliceAt[byte](o.Address, n+1)
	to[copy(to, s[:n])] = 0
	return n
}

// SetSized returns s by the convention of MPI_Info_get_string and the tools
// interface: length holds the room on entry and the room needed on return.
func SetSized(to Address, length OptionalInt, s string) {
	if length.Address == 0 {
		return
	}
	if room := length.Get(); room > 0 && to != 0 {
		OutString{to}.Set(s, room)
	}
	length.Set(len(s) + 1)
}

// An array is a C array whose length only the procedure knows.
type array struct {
	Address Address // may be null or a sentinel
	Param   Param
}

// longestArray keeps a wild count from exhausting memory when an array is copied.
const longestArray = math.MaxInt32

// Check returns an error unless the array can have n elements.
func (a array) Check(n int) error {
	if n < 0 || n > longestArray {
		return argumentError{a.Param, errclass.Arg.Errorf("its length cannot be %d", n)}
	}
	if n > 0 && !a.Address.Real() {
		return argumentError{a.Param, ErrNull}
	}
	return nil
}

// Ints is an array of int, MPI_Count, MPI_Aint or MPI_Offset.
type Ints struct{ array }

// IntsAt returns the array at a.
func IntsAt(a Address, p Param) Ints { return Ints{array{a, p}} }

// AsInts decodes an array of integers.
func (c *Call) AsInts(p Param) Ints { return IntsAt(c.AsAddress(p), p) }

// Element points at element i.
func (s Ints) Element(i int) OutInt {
	if s.Param&Wide != 0 {
		return OutInt{s.Address + Address(8*i), s.Param}
	}
	return OutInt{s.Address + Address(4*i), s.Param}
}

// At returns element i of an array that has passed Check.
func (s Ints) At(i int) int { return s.Element(i).Get() }

// Load copies the first n elements.
func (s Ints) Load(n int) ([]int, error) {
	if err := s.Check(n); err != nil {
		return nil, err
	}
	values := make([]int, n)
	for i := range values {
		values[i] = s.At(i)
	}
	return values, nil
}

// Store sets the first elements.
func (s Ints) Store(values []int) error {
	if err := s.Check(len(values)); err != nil {
		return err
	}
	for i, v := range values {
		s.Element(i).Set(v)
	}
	return nil
}

// Strings is an array of C strings.
type Strings struct{ array }

// AsStrings decodes an array of strings.
func (c *Call) AsStrings(p Param) Strings { return Strings{array{c.AsAddress(p), p}} }
