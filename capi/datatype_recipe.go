package capi

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A recipe is the call that made a datatype, as MPI_Type_get_contents reports it.
type recipe struct {
	combiner                    int
	large                       bool
	integers, addresses, counts numbers
	types                       []*Datatype

	// build makes the layout from those of types. Files call it again, for their own representations.
	build func(layouts []*datatype.Type) (*datatype.Type, error)
}

// numbers are the values of several parameters in a row. They share their memory with build.
type numbers [][]int

func (a numbers) len() (n int) {
	for _, values := range a {
		n += len(values)
	}
	return n
}

func (a numbers) all() []int { return slices.Concat(a...) }

func newRecipe(combiner int, large Large, types ...*Datatype) *recipe {
	return &recipe{combiner: combiner, large: large, types: types}
}

// plain records arguments that are always int.
func (r *recipe) plain(values ...int) *recipe {
	r.integers = append(r.integers, values)
	return r
}

// sized records arguments that are int, or MPI_Count in the large-count form.
func (r *recipe) sized(values ...int) *recipe {
	if !r.large {
		return r.plain(values...)
	}
	r.counts = append(r.counts, values)
	return r
}

// bytes records arguments that are MPI_Aint, or MPI_Count in the large-count form.
func (r *recipe) bytes(values ...int) *recipe {
	if r.large {
		return r.sized(values...)
	}
	r.addresses = append(r.addresses, values)
	return r
}

// derive makes a datatype from the recipe's one old type.
func (r *recipe) derive(out OutHandle, build func(old *datatype.Type) (*datatype.Type, error)) error {
	return r.compose(out, func(layouts []*datatype.Type) (*datatype.Type, error) { return build(layouts[0]) })
}

func (r *recipe) compose(out OutHandle, build func([]*datatype.Type) (*datatype.Type, error)) (err error) {
	r.build = build
	t, layouts := &Datatype{recipe: r}, make([]*datatype.Type, len(r.types))
	for i, old := range r.types {
		layouts[i] = old.layout
	}
	if t.layout, err = build(layouts); err != nil {
		return err
	}
	// A block with no data does not make a type mixed.
	for _, old := range r.types {
		if t.basic == nil && (old.layout.Kind() == t.layout.Kind() || t.layout.Size() == 0) {
			t.basic = old.basic
		}
	}
	out.Set(t.register())
	return nil
}

// share returns a handle to the same datatype, which the program is to free unless it is predefined.
func (t *Datatype) share() Handle {
	if t.permanent() {
		return t.handle
	}
	twin := &Datatype{layout: t.layout, basic: t.basic, recipe: t.recipe}
	twin.committed.Store(t.committed.Load())
	twin.name.Store(t.name.Load())
	return twin.register()
}

var errLargeRecipe = errclass.Type.Errorf("the datatype was made with large counts, so it needs the large-count form of this call")

// TypeGetEnvelope is MPI_Type_get_envelope.
func TypeGetEnvelope(t *Datatype, integers, addresses, types, combiner OutInt) error {
	if t.recipe != nil && len(t.recipe.counts) > 0 {
		return errLargeRecipe
	}
	TypeGetEnvelopeC(t, integers, addresses, OutInt{}, types, combiner)
	return nil
}

// TypeGetEnvelopeC is MPI_Type_get_envelope_c.
func TypeGetEnvelopeC(t *Datatype, integers, addresses, counts, types, combiner OutInt) {
	r := t.recipe
	if r == nil {
		r = &recipe{combiner: abi.MPI_COMBINER_NAMED}
	}
	integers.Set(r.integers.len())
	addresses.Set(r.addresses.len())
	counts.Set(r.counts.len())
	types.Set(len(r.types))
	combiner.Set(r.combiner)
}

// TypeGetContents is MPI_Type_get_contents.
func TypeGetContents(t *Datatype, maxIntegers, maxAddresses, maxTypes int, integers, addresses Ints, types Handles) error {
	if t.recipe != nil && len(t.recipe.counts) > 0 {
		return errLargeRecipe
	}
	return TypeGetContentsC(t, maxIntegers, maxAddresses, 0, maxTypes, integers, addresses, Ints{}, types)
}

// TypeGetContentsC is MPI_Type_get_contents_c.
func TypeGetContentsC(t *Datatype, maxIntegers, maxAddresses, maxCounts, maxTypes int, integers, addresses, counts Ints, types Handles) error {
	r := t.recipe
	if r == nil {
		return errclass.Type.Errorf("a named datatype has no contents")
	}
	if maxIntegers < r.integers.len() || maxAddresses < r.addresses.len() || maxCounts < r.counts.len() || maxTypes < len(r.types) {
		return errclass.Arg.Errorf("the contents need room for %d integers, %d addresses, %d large counts and %d datatypes",
			r.integers.len(), r.addresses.len(), r.counts.len(), len(r.types))
	}
	handles, err := types.Slice(len(r.types))
	if err := cmp.Or(err, integers.Store(r.integers.all()), addresses.Store(r.addresses.all()), counts.Store(r.counts.all())); err != nil {
		return err
	}
	for i, old := range r.types {
		handles[i] = old.share()
	}
	return nil
}
