package requests

import "github.com/covey-mpi/covey/capi/marshal"

// GetCount is MPI_Get_count.
func GetCount(s *marshal.Status, t *marshal.Datatype, count marshal.OutInt) {
	count.Set(t.CountIn(s.Size()))
}

// TestCancelled is MPI_Test_cancelled.
func TestCancelled(s *marshal.Status, flag marshal.OutInt) { flag.SetBool(s.Cancelled != 0) }

// StatusSetCancelled is MPI_Status_set_cancelled.
func StatusSetCancelled(s *marshal.Status, flag int) { s.Cancelled = int32(flag) }

// StatusGetSource is MPI_Status_get_source.
func StatusGetSource(s *marshal.Status, source marshal.OutInt) { source.Set(int(s.Source)) }

// StatusGetTag is MPI_Status_get_tag.
func StatusGetTag(s *marshal.Status, tag marshal.OutInt) { tag.Set(int(s.Tag)) }

// StatusGetError is MPI_Status_get_error.
func StatusGetError(s *marshal.Status, code marshal.OutInt) { code.Set(int(s.Error)) }

// StatusSetSource is MPI_Status_set_source.
func StatusSetSource(s *marshal.Status, source int) { s.Source = int32(source) }

// StatusSetTag is MPI_Status_set_tag.
func StatusSetTag(s *marshal.Status, tag int) { s.Tag = int32(tag) }

// StatusSetError is MPI_Status_set_error.
func StatusSetError(s *marshal.Status, code int) { s.Error = int32(code) }
