package marshal

import (
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
)

// A Contents is the call that made a datatype, as MPI_Type_get_contents reports it.
type Contents struct {
	// values has the call's numbers in order. values[sized:bytes] are int and values[bytes:end]
	// are MPI_Aint, or both MPI_Count in the large-count form. The rest are always int.
	values            []int
	sized, bytes, end int
	Types             []*Datatype
	construct         Constructor
	Combiner          int32
	large             bool
}

// A Constructor makes a layout from the values of a [Contents] and the layouts of its types.
type Constructor func(values []int, olds []*datatype.Type) (*datatype.Type, error)

// Build makes the layout. Files call it again, for their own representations.
func (r *Contents) Build(olds []*datatype.Type) (*datatype.Type, error) {
	return r.construct(r.values, olds)
}

// ByType returns the values by their types in C.
func (r *Contents) ByType() (integers, addresses, counts []int) {
	if r.large {
		return slices.Concat(r.values[:r.sized], r.values[r.end:]), nil, r.values[r.sized:r.end]
	}
	return slices.Concat(r.values[:r.bytes], r.values[r.end:]), r.values[r.bytes:r.end], nil
}

// HasCounts reports whether some values are MPI_Count. r may be nil.
func (r *Contents) HasCounts() bool { return r != nil && r.large && r.sized < r.end }

// NewContents returns contents whose last inBytes values are MPI_Aint, and whose others are int or MPI_Count.
func NewContents(combiner int32, large Large, values []int, inBytes int, types ...*Datatype) *Contents {
	return &Contents{Combiner: combiner, large: large, values: values, bytes: len(values) - inBytes, end: len(values), Types: types}
}

// SizedOnly says that only values[first:first+n] widen in the large-count form.
func (r *Contents) SizedOnly(first, n int) *Contents {
	r.sized, r.bytes, r.end = first, first+n, first+n
	return r
}

// Create makes the datatype that r describes.
func (r *Contents) Create(out OutHandle, construct Constructor) (err error) {
	r.construct = construct
	t, layouts := &Datatype{Contents: r}, make([]*datatype.Type, len(r.Types))
	for i, old := range r.Types {
		layouts[i] = old.Layout
	}
	if t.Layout, err = r.Build(layouts); err != nil {
		return err
	}
	// A block with no data does not make a type mixed.
	for _, old := range r.Types {
		if t.Basic == nil && (old.Layout.Kind() == t.Layout.Kind() || t.Layout.Size() == 0) {
			t.Basic = old.Basic
		}
	}
	out.Set(t.Register())
	return nil
}
