package datatype

// A Section is a Fortran array section: elements at a regular stride in each dimension.
type Section struct {
	ElementSize int
	Dimensions  []Dimension // the fastest first
}

// A Dimension of a [Section] has so many indices, a stride in bytes apart.
type Dimension struct{ Extent, Stride int }

// Size returns the bytes in all elements of s.
func (s Section) Size() int {
	size := s.ElementSize
	for _, d := range s.Dimensions {
		size *= d.Extent
	}
	return size
}

// Contiguous reports whether the elements of s follow one another without gaps.
func (s Section) Contiguous() bool {
	size := s.ElementSize
	for _, d := range s.Dimensions {
		if d.Extent > 1 && d.Stride != size {
			return false
		}
		size *= d.Extent
	}
	return true
}

// Select returns where count elements of t lie in s, from its first element. They start at a
// displacement in a contiguous copy of s, and must lie within that. The result has no kind.
func (s Section) Select(t *Type, displacement, count int) (*Type, error) {
	c := selection{Section: s, wholes: []*Type{Opaque(s.ElementSize)}}
	for _, d := range s.Dimensions[:len(s.Dimensions)-1] {
		whole, err := HVector(d.Extent, 1, d.Stride, c.wholes[len(c.wholes)-1])
		if err != nil {
			return nil, err
		}
		c.wholes = append(c.wholes, whole)
	}
	for start, length := range t.Runs(0, count*t.Size()) {
		if err := c.add(len(s.Dimensions), 0, displacement+start, length); err != nil {
			return nil, err
		}
	}
	return Struct(c.ones, c.displacements, c.types)
}

// A selection gathers the parts of a section as the arguments of [Struct].
type selection struct {
	Section
	wholes              []*Type // by rank: an element, a column, a plane and so on
	ones, displacements []int
	types               []*Type
}

func (c *selection) append(t *Type, at int) {
	c.ones, c.displacements, c.types = append(c.ones, 1), append(c.displacements, at), append(c.types, t)
}

// add appends length bytes, after the first skip, of the part of a rank that lies at a displacement.
func (c *selection) add(rank, at, skip, length int) error {
	if rank == 0 {
		c.append(Opaque(length), at+skip)
		return nil
	}
	inner, stride := c.wholes[rank-1], c.Dimensions[rank-1].Stride
	for each := inner.Size(); length > 0; {
		index, within := skip/each, skip%each
		taken := min(length, each-within)
		if taken < each {
			if err := c.add(rank-1, at+index*stride, within, taken); err != nil {
				return err
			}
		} else {
			run, err := HVector(length/each, 1, stride, inner)
			if err != nil {
				return err
			}
			c.append(run, at+index*stride)
			taken = run.Size()
		}
		skip, length = skip+taken, length-taken
	}
	return nil
}
