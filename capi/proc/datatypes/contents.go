package datatypes

import (
	"cmp"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// Share returns a handle to the same datatype, which the program is to free unless it is predefined.
func Share(t *marshal.Datatype) marshal.Handle {
	if t.Predefined() {
		return t.Handle
	}
	dup := &marshal.Datatype{Layout: t.Layout, Basic: t.Basic, Contents: t.Contents}
	if t.Committed() {
		dup.Commit()
	}
	dup.Name.Store(t.Name.Load())
	return dup.Register()
}

var errLargeContents = errclass.Type.Errorf("the datatype was made with large counts, so it needs the large-count form of this call")

// TypeGetEnvelope is MPI_Type_get_envelope.
func TypeGetEnvelope(t *marshal.Datatype, integers, addresses, types, combiner marshal.OutInt) error {
	if t.Contents.HasCounts() {
		return errLargeContents
	}
	TypeGetEnvelopeC(t, integers, addresses, marshal.OutInt{}, types, combiner)
	return nil
}

// TypeGetEnvelopeC is MPI_Type_get_envelope_c.
func TypeGetEnvelopeC(t *marshal.Datatype, integers, addresses, counts, types, combiner marshal.OutInt) {
	r := t.Contents
	if r == nil {
		r = &marshal.Contents{Combiner: abi.MPI_COMBINER_NAMED}
	}
	i, a, c := r.ByType()
	integers.Set(len(i))
	addresses.Set(len(a))
	counts.Set(len(c))
	types.Set(len(r.Types))
	combiner.Set(int(r.Combiner))
}

// TypeGetContents is MPI_Type_get_contents.
func TypeGetContents(t *marshal.Datatype, maxIntegers, maxAddresses, maxTypes int, integers, addresses marshal.Ints, types marshal.Handles) error {
	if t.Contents.HasCounts() {
		return errLargeContents
	}
	return TypeGetContentsC(t, maxIntegers, maxAddresses, 0, maxTypes, integers, addresses, marshal.Ints{}, types)
}

// TypeGetContentsC is MPI_Type_get_contents_c.
func TypeGetContentsC(t *marshal.Datatype, maxIntegers, maxAddresses, maxCounts, maxTypes int, integers, addresses, counts marshal.Ints, types marshal.Handles) error {
	r := t.Contents
	if r == nil {
		return errclass.Type.Errorf("a named datatype has no contents")
	}
	i, a, c := r.ByType()
	if maxIntegers < len(i) || maxAddresses < len(a) || maxCounts < len(c) || maxTypes < len(r.Types) {
		return errclass.Arg.Errorf("the contents need room for %d integers, %d addresses, %d large counts and %d datatypes",
			len(i), len(a), len(c), len(r.Types))
	}
	handles, err := types.Slice(len(r.Types))
	if err := cmp.Or(err, integers.Store(i), addresses.Store(a), counts.Store(c)); err != nil {
		return err
	}
	for n, old := range r.Types {
		handles[n] = Share(old)
	}
	return nil
}
