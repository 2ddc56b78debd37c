package capi

import (
	"cmp"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// TypeDup is MPI_Type_dup.
func TypeDup(old *Datatype, out OutHandle) error {
	err := newRecipe(abi.MPI_COMBINER_DUP, false, old).derive(out, func(t *datatype.Type) (*datatype.Type, error) { return t, nil })
	if err != nil {
		return err
	}
	t := datatypes.find(out.Get())
	t.committed.Store(old.committed.Load())
	if err := old.copyAttributes(&t.Object); err != nil {
		t.release()
		out.Set(abi.MPI_DATATYPE_NULL)
		return err
	}
	return nil
}

// TypeContiguous is MPI_Type_contiguous.
func TypeContiguous(count Count, old *Datatype, out OutHandle, large Large) error {
	return newRecipe(abi.MPI_COMBINER_CONTIGUOUS, large, old).sized(count).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.Contiguous(count, t) })
}

// TypeVector is MPI_Type_vector.
func TypeVector(count Count, length, stride int, old *Datatype, out OutHandle, large Large) error {
	return newRecipe(abi.MPI_COMBINER_VECTOR, large, old).sized(count, length, stride).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.Vector(count, length, stride, t) })
}

// TypeCreateHvector is MPI_Type_create_hvector.
func TypeCreateHvector(count Count, length, stride int, old *Datatype, out OutHandle, large Large) error {
	return newRecipe(abi.MPI_COMBINER_HVECTOR, large, old).sized(count, length).bytes(stride).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.HVector(count, length, stride, t) })
}

// loadAll copies the first n elements of each array.
func loadAll(n int, arrays ...Ints) (values [][]int, err error) {
	values = make([][]int, len(arrays))
	for i := 0; i < len(arrays) && err == nil; i++ {
		values[i], err = arrays[i].Load(n)
	}
	return values, err
}

// TypeIndexed is MPI_Type_indexed.
func TypeIndexed(count Count, lengths, displacements Ints, old *Datatype, out OutHandle, large Large) error {
	v, err := loadAll(count, lengths, displacements)
	if err != nil {
		return err
	}
	return newRecipe(abi.MPI_COMBINER_INDEXED, large, old).sized(count).sized(v[0]...).sized(v[1]...).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.Indexed(v[0], v[1], t) })
}

// TypeCreateHindexed is MPI_Type_create_hindexed.
func TypeCreateHindexed(count Count, lengths, displacements Ints, old *Datatype, out OutHandle, large Large) error {
	v, err := loadAll(count, lengths, displacements)
	if err != nil {
		return err
	}
	return newRecipe(abi.MPI_COMBINER_HINDEXED, large, old).sized(count).sized(v[0]...).bytes(v[1]...).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.HIndexed(v[0], v[1], t) })
}

// TypeCreateIndexedBlock is MPI_Type_create_indexed_block.
func TypeCreateIndexedBlock(count Count, length int, displacements Ints, old *Datatype, out OutHandle, large Large) error {
	places, err := displacements.Load(count)
	if err != nil {
		return err
	}
	return newRecipe(abi.MPI_COMBINER_INDEXED_BLOCK, large, old).sized(count, length).sized(places...).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.IndexedBlock(length, places, t) })
}

// TypeCreateHindexedBlock is MPI_Type_create_hindexed_block.
func TypeCreateHindexedBlock(count Count, length int, displacements Ints, old *Datatype, out OutHandle, large Large) error {
	places, err := displacements.Load(count)
	if err != nil {
		return err
	}
	return newRecipe(abi.MPI_COMBINER_HINDEXED_BLOCK, large, old).sized(count, length).bytes(places...).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.HIndexedBlock(length, places, t) })
}

// TypeCreateStruct is MPI_Type_create_struct.
func TypeCreateStruct(count Count, lengths, displacements Ints, types Handles, out OutHandle, large Large) error {
	v, loadErr := loadAll(count, lengths, displacements)
	handles, err := types.Slice(count)
	if err := cmp.Or(loadErr, err); err != nil {
		return err
	}
	olds := make([]*Datatype, count)
	for i, h := range handles {
		if olds[i], err = datatypes.lookup(h); err != nil {
			return paramError{types.param, errclass.Type.Errorf("element %d: %w", i, err)}
		}
	}
	return newRecipe(abi.MPI_COMBINER_STRUCT, large, olds...).sized(count).sized(v[0]...).bytes(v[1]...).
		compose(out, func(layouts []*datatype.Type) (*datatype.Type, error) { return datatype.Struct(v[0], v[1], layouts) })
}

// TypeCreateResized is MPI_Type_create_resized.
func TypeCreateResized(old *Datatype, lower, extent int, out OutHandle, large Large) error {
	return newRecipe(abi.MPI_COMBINER_RESIZED, large, old).bytes(lower, extent).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.Resized(t, lower, extent) })
}

func arrayOrder(order int) (datatype.Order, error) {
	if order != abi.MPI_ORDER_C && order != abi.MPI_ORDER_FORTRAN {
		return false, errclass.Arg.Errorf("order %d is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order)
	}
	return order == abi.MPI_ORDER_FORTRAN, nil
}

// TypeCreateSubarray is MPI_Type_create_subarray.
func TypeCreateSubarray(dims int, sizes, lengths, starts Ints, order int, old *Datatype, out OutHandle, large Large) error {
	v, loadErr := loadAll(dims, sizes, lengths, starts)
	fastest, err := arrayOrder(order)
	if err := cmp.Or(loadErr, err); err != nil {
		return err
	}
	return newRecipe(abi.MPI_COMBINER_SUBARRAY, large, old).plain(dims).sized(v[0]...).sized(v[1]...).sized(v[2]...).plain(order).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) { return datatype.Subarray(v[0], v[1], v[2], fastest, t) })
}

// TypeCreateDarray is MPI_Type_create_darray.
func TypeCreateDarray(size, rank, dims int, sizes, methods, blocks, processes Ints, order int, old *Datatype, out OutHandle, large Large) error {
	v, loadErr := loadAll(dims, sizes, methods, blocks, processes)
	fastest, err := arrayOrder(order)
	if err := cmp.Or(loadErr, err); err != nil {
		return err
	}
	grid, distributions := 1, make([]datatype.Distribution, dims)
	for i := range distributions {
		if distributions[i], err = distribution(v[0][i], v[1][i], v[2][i], v[3][i]); err != nil {
			return errclass.Arg.Errorf("in dimension %d, %w", i, err)
		}
		grid = min(grid*v[3][i], size+1)
	}
	if grid != size {
		return errclass.Arg.Errorf("the process grid %v does not have %d processes", v[3], size)
	}
	return newRecipe(abi.MPI_COMBINER_DARRAY, large, old).plain(size, rank, dims).sized(v[0]...).
		plain(v[1]...).plain(v[2]...).plain(v[3]...).plain(order).
		derive(out, func(t *datatype.Type) (*datatype.Type, error) {
			return datatype.Darray(rank, distributions, fastest, t)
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
	case block < 1:
		return d, errclass.Arg.Errorf("block length %d is not positive", block)
	case block != abi.MPI_DISTRIBUTE_DFLT_DARG:
		d.Block = block
	}
	return d, nil
}
