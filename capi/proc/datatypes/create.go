package datatypes

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// TypeDup is MPI_Type_dup.
func TypeDup(old *marshal.Datatype, out marshal.OutHandle) error {
	err := marshal.NewContents(abi.MPI_COMBINER_DUP, false, nil, 0, old).
		Create(out, func(_ []int, t []*datatype.Type) (*datatype.Type, error) { return t[0], nil })
	if err != nil {
		return err
	}
	t := marshal.Datatypes.Find(out.Get())
	if old.Committed() {
		t.Commit()
	}
	if err := old.CopyAttributes(&t.Object); err != nil {
		t.Release()
		out.Set(abi.MPI_DATATYPE_NULL)
		return err
	}
	return nil
}

// TypeContiguous is MPI_Type_contiguous.
func TypeContiguous(count marshal.Count, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	return marshal.NewContents(abi.MPI_COMBINER_CONTIGUOUS, large, []int{count}, 0, old).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) { return datatype.Contiguous(v[0], t[0]) })
}

// TypeVector is MPI_Type_vector.
func TypeVector(count marshal.Count, length, stride int, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	return marshal.NewContents(abi.MPI_COMBINER_VECTOR, large, []int{count, length, stride}, 0, old).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) {
			return datatype.Vector(v[0], v[1], v[2], t[0])
		})
}

// TypeCreateHvector is MPI_Type_create_hvector.
func TypeCreateHvector(count marshal.Count, length, stride int, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	return marshal.NewContents(abi.MPI_COMBINER_HVECTOR, large, []int{count, length, stride}, 1, old).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) {
			return datatype.HVector(v[0], v[1], v[2], t[0])
		})
}

// loadAfter returns the scalars, and then the first n elements of each array.
func loadAfter(scalars []int, n int, arrays ...marshal.Ints) ([]int, error) {
	for _, array := range arrays {
		if err := array.Check(n); err != nil {
			return nil, err
		}
	}
	values := append(make([]int, 0, len(scalars)+n*len(arrays)+1), scalars...) // An order may follow.
	for _, array := range arrays {
		for i := range n {
			values = append(values, array.At(i))
		}
	}
	return values, nil
}

// arrayOf returns array i of values that are a length, and then arrays of that length.
func arrayOf(values []int, i int) []int { return values[1+i*values[0]:][:values[0]] }

// TypeIndexed is MPI_Type_indexed.
func TypeIndexed(count marshal.Count, lengths, displacements marshal.Ints, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	values, err := loadAfter([]int{count}, count, lengths, displacements)
	if err != nil {
		return err
	}
	return marshal.NewContents(abi.MPI_COMBINER_INDEXED, large, values, 0, old).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) {
			return datatype.Indexed(arrayOf(v, 0), arrayOf(v, 1), t[0])
		})
}

// TypeCreateHindexed is MPI_Type_create_hindexed.
func TypeCreateHindexed(count marshal.Count, lengths, displacements marshal.Ints, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	values, err := loadAfter([]int{count}, count, lengths, displacements)
	if err != nil {
		return err
	}
	return marshal.NewContents(abi.MPI_COMBINER_HINDEXED, large, values, count, old).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) {
			return datatype.HIndexed(arrayOf(v, 0), arrayOf(v, 1), t[0])
		})
}

// TypeCreateIndexedBlock is MPI_Type_create_indexed_block.
func TypeCreateIndexedBlock(count marshal.Count, length int, displacements marshal.Ints, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	values, err := loadAfter([]int{count, length}, count, displacements)
	if err != nil {
		return err
	}
	return marshal.NewContents(abi.MPI_COMBINER_INDEXED_BLOCK, large, values, 0, old).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) {
			return datatype.IndexedBlock(v[1], v[2:], t[0])
		})
}

// TypeCreateHindexedBlock is MPI_Type_create_hindexed_block.
func TypeCreateHindexedBlock(count marshal.Count, length int, displacements marshal.Ints, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	values, err := loadAfter([]int{count, length}, count, displacements)
	if err != nil {
		return err
	}
	return marshal.NewContents(abi.MPI_COMBINER_HINDEXED_BLOCK, large, values, count, old).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) {
			return datatype.HIndexedBlock(v[1], v[2:], t[0])
		})
}

// TypeCreateStruct is MPI_Type_create_struct.
func TypeCreateStruct(count marshal.Count, lengths, displacements marshal.Ints, types marshal.Handles, out marshal.OutHandle, large marshal.Large) error {
	values, loadErr := loadAfter([]int{count}, count, lengths, displacements)
	handles, err := types.Slice(count)
	if err := cmp.Or(loadErr, err); err != nil {
		return err
	}
	olds := make([]*marshal.Datatype, count)
	for i, h := range handles {
		if olds[i], err = marshal.Datatypes.Lookup(h); err != nil {
			return marshal.ParamError(types.Param, errclass.Type.Errorf("element %d: %w", i, err))
		}
	}
	return marshal.NewContents(abi.MPI_COMBINER_STRUCT, large, values, count, olds...).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) {
			layout, err := datatype.Struct(arrayOf(v, 0), arrayOf(v, 1), t)
			if err != nil {
				return nil, err
			}
			return withMarkers(layout, arrayOf(v, 0), arrayOf(v, 1), olds)
		})
}

// withMarkers gives a struct the bounds that its members MPI_LB and MPI_UB mark, if it has any.
func withMarkers(t *datatype.Type, lengths, displacements []int, members []*marshal.Datatype) (*datatype.Type, error) {
	var lowers, uppers []int
	for i, member := range members {
		switch {
		case lengths[i] == 0:
		case member.Handle == abi.MPI_LB:
			lowers = append(lowers, displacements[i])
		case member.Handle == abi.MPI_UB:
			uppers = append(uppers, displacements[i])
		}
	}
	if lowers == nil && uppers == nil {
		return t, nil
	}
	lower, extent := t.Bounds()
	upper := lower + extent
	if lowers != nil {
		lower = slices.Min(lowers)
	}
	if uppers != nil {
		upper = slices.Max(uppers)
	}
	return datatype.Resized(t, lower, upper-lower)
}

// TypeCreateResized is MPI_Type_create_resized.
func TypeCreateResized(old *marshal.Datatype, lower, extent int, out marshal.OutHandle, large marshal.Large) error {
	return marshal.NewContents(abi.MPI_COMBINER_RESIZED, large, []int{lower, extent}, 2, old).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) { return datatype.Resized(t[0], v[0], v[1]) })
}

func arrayOrder(order int) (datatype.Order, error) {
	if order != abi.MPI_ORDER_C && order != abi.MPI_ORDER_FORTRAN {
		return false, errclass.Arg.Errorf("order %d is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order)
	}
	return order == abi.MPI_ORDER_FORTRAN, nil
}

// TypeCreateSubarray is MPI_Type_create_subarray.
func TypeCreateSubarray(dims int, sizes, lengths, starts marshal.Ints, order int, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	values, loadErr := loadAfter([]int{dims}, dims, sizes, lengths, starts)
	fastest, err := arrayOrder(order)
	if err := cmp.Or(loadErr, err); err != nil {
		return err
	}
	return marshal.NewContents(abi.MPI_COMBINER_SUBARRAY, large, append(values, order), 0, old).SizedOnly(1, 3*dims).
		Create(out, func(v []int, t []*datatype.Type) (*datatype.Type, error) {
			return datatype.Subarray(arrayOf(v, 0), arrayOf(v, 1), arrayOf(v, 2), fastest, t[0])
		})
}

// TypeCreateDarray is MPI_Type_create_darray.
func TypeCreateDarray(size, rank, dims int, sizes, methods, blocks, processes marshal.Ints, order int, old *marshal.Datatype, out marshal.OutHandle, large marshal.Large) error {
	values, loadErr := loadAfter([]int{size, rank, dims}, dims, sizes, methods, blocks, processes)
	fastest, err := arrayOrder(order)
	if err := cmp.Or(loadErr, err); err != nil {
		return err
	}
	grid, distributions := 1, make([]datatype.Distribution, dims)
	for i := range distributions {
		if distributions[i], err = distribution(sizes.At(i), methods.At(i), blocks.At(i), processes.At(i)); err != nil {
			return errclass.Arg.Errorf("in dimension %d, %w", i, err)
		}
		grid = min(grid*processes.At(i), size+1)
	}
	if grid != size {
		return errclass.Arg.Errorf("the process grid %v does not have %d processes", arrayOf(values[2:], 3), size)
	}
	return marshal.NewContents(abi.MPI_COMBINER_DARRAY, large, append(values, order), 0, old).SizedOnly(3, dims).
		Create(out, func(_ []int, t []*datatype.Type) (*datatype.Type, error) {
			return datatype.Darray(rank, distributions, fastest, t[0])
		})
}

func distribution(size, method, block, processes int) (datatype.Distribution, error) {
	d := datatype.Distribution{Size: size, Processes: processes, Cyclic: method == abi.MPI_DISTRIBUTE_CYCLIC}
	switch {
	case method == abi.MPI_DISTRIBUTE_NONE:
		if processes != 1 {
			return d, errclass.Arg.Errorf("MPI_DISTRIBUTE_NONE needs 1 process, not %d", processes)
		}
	case method != abi.MPI_DISTRIBUTE_BLOCK && !d.Cyclic:
		return d, errclass.Arg.Errorf("%d is no distribution", method)
	case block == abi.COVEY_LITERAL_DARG:
		d.Block = abi.MPI_DISTRIBUTE_DFLT_DARG
	case block < 1:
		return d, errclass.Arg.Errorf("block length %d is not positive", block)
	case block != abi.MPI_DISTRIBUTE_DFLT_DARG:
		d.Block = block
	}
	return d, nil
}
