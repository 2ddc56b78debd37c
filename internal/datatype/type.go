package datatype

// A Type is an MPI type map. It is immutable.
type Type struct {
	shape
	tiling node // the shape repeated without end, an extent apart
	extent int
	kind   Kind
}

// Size returns the packed bytes of one element.
func (t *Type) Size() int { return t.size }

// Extent returns the distance between successive elements.
func (t *Type) Extent() int { return t.extent }

// Kind returns the one kind that t is made of, or Untyped if there are several.
func (t *Type) Kind() Kind { return t.kind }
