package marshal

import (
	"fmt"

	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// The addresses from firstArray on stand for the arrays of the call's binding. They are
// not real, so the fast paths miss.
const (
	firstArray = 16
	maxArrays  = 3
	maxRank    = 15
)

// A fortranArray mirrors struct covey_array: a buffer of mpi_f08.
type fortranArray struct {
	base        Address
	elementSize int
	element     elementType
	rank        int32 // 0 if the size is unknown
	dimensions  [maxRank]datatype.Dimension
}

// An elementType mirrors enum covey_element.
type elementType int32

const (
	otherElement elementType = iota
	integerElement
	logicalElement
	realElement
	complexElement
	characterElement
)

// IsArray reports whether a stands for a Fortran array, which only [Datatype.Buffer] can reach.
func (a Address) IsArray() bool { return a-firstArray < maxArrays }

// Contiguous returns the address of the array that a stands for, if that has no gaps, or else a itself.
func (a Address) Contiguous() Address {
	if array := a.array(); array != nil && array.section().Contiguous() {
		return array.base
	}
	return a
}

// array returns nil unless a stands for an array of the current call.
func (a Address) array() *fortranArray {
	if !a.IsArray() {
		return nil
	}
	if b := currentBinding(); b != nil {
		return &b.arrays[a-firstArray]
	}
	return nil
}

func (a *fortranArray) section() datatype.Section {
	return datatype.Section{ElementSize: a.elementSize, Dimensions: a.dimensions[:a.rank]}
}

// buffer returns count elements of t, which span the bytes from low to high after a displacement.
func (a *fortranArray) buffer(t *Datatype, displacement, count, low, high int) (Buffer, error) {
	section := a.section()
	contiguous := section.Contiguous()
	if process.Checking && !a.holds(t.Basic) {
		return Buffer{}, errclass.Type.Errorf("the variable is %s, but the datatype is made of %s", a.typeName(), nameOf(t.Basic))
	}
	// A type of mixed members may start at an array that is only the first of them.
	bounded := !contiguous || a.rank > 0 && t.Basic != nil
	if low, high = displacement+low, displacement+high; bounded && (low < 0 || high > section.Size()) {
		return Buffer{}, errclass.Buffer.Errorf("the array has %d bytes, but the call reaches from byte %d to %d", section.Size(), low, high)
	}
	if contiguous {
		return t.Buffer(a.base, displacement, count)
	}
	layout, err := section.Select(t.Layout, displacement, count)
	if err != nil {
		return Buffer{}, err
	}
	b := layout.Buffer(a.base.Pointer(), 1)
	b.Kind = bufferOf(t.Layout, a.base, count).Kind
	return b, nil
}

// holds reports whether the elements of a may be those of a predefined type, which may be nil.
func (a *fortranArray) holds(t *Datatype) bool {
	if t == nil || a.element == otherElement {
		return true
	}
	size, wanted := t.Layout.Size(), integerElement
	switch t.Category {
	case RawByte, PackedData:
		return true
	case Character:
		return a.element == characterElement
	case Logical:
		wanted = logicalElement
	case FloatingPoint:
		wanted = realElement
	case ComplexNumber:
		wanted = complexElement
	case ValueIndex:
		if size /= 2; t.Layout.Kind() != datatype.Int32Int32 {
			wanted = realElement
		}
	}
	return a.element == wanted && a.elementSize == size
}

func (a *fortranArray) typeName() string {
	name := [...]string{integerElement: "INTEGER", logicalElement: "LOGICAL", realElement: "REAL", complexElement: "COMPLEX", characterElement: "CHARACTER"}
	return fmt.Sprintf("%s*%d", name[a.element], a.elementSize)
}

// nameOf names a predefined type. Those chosen by their precision have no name of their own.
func nameOf(t *Datatype) string {
	if name := t.Name.Load(); name != nil {
		return *name
	}
	return t.Layout.Kind().String()
}
