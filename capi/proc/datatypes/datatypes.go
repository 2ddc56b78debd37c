// Package datatypes holds the C procedures for datatypes and packing.
package datatypes

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// TypeCommit is MPI_Type_commit. A layout is already in its final form when it is made.
func TypeCommit(h marshal.OutHandle) error {
	t, err := marshal.Datatypes.Lookup(h.Get())
	if err == nil {
		t.Commit()
	}
	return err
}

// TypeFree is MPI_Type_free.
func TypeFree(h marshal.OutHandle) error {
	t, err := marshal.Datatypes.Lookup(h.Get())
	if err != nil {
		return err
	}
	if t.Predefined() {
		return errclass.Type.Errorf("a predefined datatype cannot be freed")
	}
	if err := t.DeleteAttributes(); err != nil {
		return err
	}
	if t.Freed.Swap(true) {
		return marshal.Datatypes.Invalid(t.Handle)
	}
	t.Release()
	h.Set(abi.MPI_DATATYPE_NULL)
	return nil
}

// TypeSetName is MPI_Type_set_name.
func TypeSetName(t *marshal.Datatype, name string) { t.Name.Store(&name) }

// TypeGetName is MPI_Type_get_name.
func TypeGetName(h marshal.Handle, out marshal.OutString, length marshal.OutInt) error {
	name := "MPI_DATATYPE_NULL"
	if h != abi.MPI_DATATYPE_NULL {
		t, err := marshal.Datatypes.Lookup(h)
		if err != nil {
			return err
		}
		if name = ""; t.Name.Load() != nil {
			name = *t.Name.Load()
		}
	}
	length.Set(out.Set(name, abi.MPI_MAX_OBJECT_NAME))
	return nil
}

// TypeSize is MPI_Type_size.
func TypeSize(t *marshal.Datatype, size marshal.OutInt) { size.Set(t.Layout.Size()) }

// TypeGetExtent is MPI_Type_get_extent.
func TypeGetExtent(t *marshal.Datatype, lower, extent marshal.OutInt) {
	l, e := t.Layout.Bounds()
	lower.Set(l)
	extent.Set(e)
}

// TypeGetTrueExtent is MPI_Type_get_true_extent.
func TypeGetTrueExtent(t *marshal.Datatype, lower, extent marshal.OutInt) {
	l, e := t.Layout.TrueBounds()
	lower.Set(l)
	extent.Set(e)
}

// GetElements is MPI_Get_elements.
func GetElements(s *marshal.Status, t *marshal.Datatype, count marshal.OutInt) {
	n, whole := t.Layout.Elements(s.Size())
	if !whole {
		n = abi.MPI_UNDEFINED
	}
	count.Set(n)
}

// StatusSetElements is MPI_Status_set_elements.
func StatusSetElements(s *marshal.Status, t *marshal.Datatype, count marshal.Count) {
	s.SetSize(t.Layout.SizeOfElements(count))
}
