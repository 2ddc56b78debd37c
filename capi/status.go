package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// An OutStatus points at a status, or is MPI_STATUS_IGNORE.
type OutStatus struct{ address Address }

// AsOutStatus decodes a pointer to a status, or to an array of them.
func (c *Call) AsOutStatus(p Param) OutStatus { return OutStatus{c.AsAddress(p)} }

var emptyStatus = engine.Status{Source: engine.AnySource, Tag: engine.AnyTag}

// Set stores all of s. The standard leaves the error field alone.
func (o OutStatus) Set(s *engine.Status) {
	if to := at[abi.Status](o.address); to != nil {
		to.Source, to.Tag, to.Cancelled = int32(s.Source), int32(s.Tag), 0
		to.SetSize(s.Size)
	}
}

// SetSize stores a status that tells only how many packed bytes were moved.
func (o OutStatus) SetSize(n int) {
	o.Set(&engine.Status{Source: engine.AnySource, Tag: engine.AnyTag, Size: n})
}

func (o OutStatus) setEmpty() {
	o.Set(&emptyStatus)
	o.setError(nil)
}

func (o OutStatus) setError(err error) {
	if to := at[abi.Status](o.address); to != nil {
		to.Error = int32(errclass.Of(err))
	}
}

// report stores the outcome of a request and returns its error. In C, being
// cancelled is no error.
func (o OutStatus) report(s *engine.Status, err error) error {
	o.Set(s)
	if err == nil || errclass.Of(err) != errclass.Cancelled {
		return err
	}
	if to := at[abi.Status](o.address); to != nil {
		to.Cancelled = 1
	}
	return nil
}

// element returns status i of an array.
func (o OutStatus) element(i int) OutStatus {
	if o.address == 0 {
		return o
	}
	return OutStatus{o.address + Address(i*abi.MPI_F_STATUS_SIZE*4)}
}

// A Status is an MPI_Status that must be there.
type Status = abi.Status

// AsStatus decodes a pointer to a status that cannot be MPI_STATUS_IGNORE.
func (c *Call) AsStatus(p Param) *Status { return at[Status](c.required(p)) }

// GetCount is MPI_Get_count.
func GetCount(s *Status, t *Datatype, count OutInt) {
	switch size := t.layout.Size(); {
	case s.Size() == 0:
		count.Set(0)
	case size == 0 || s.Size()%size != 0:
		count.Set(abi.MPI_UNDEFINED)
	default:
		count.Set(s.Size() / size)
	}
}

// TestCancelled is MPI_Test_cancelled.
func TestCancelled(s *Status, flag OutInt) { flag.SetBool(s.Cancelled != 0) }

// StatusSetCancelled is MPI_Status_set_cancelled.
func StatusSetCancelled(s *Status, flag int) { s.Cancelled = int32(flag) }

// StatusGetSource is MPI_Status_get_source.
func StatusGetSource(s *Status, source OutInt) { source.Set(int(s.Source)) }

// StatusGetTag is MPI_Status_get_tag.
func StatusGetTag(s *Status, tag OutInt) { tag.Set(int(s.Tag)) }

// StatusGetError is MPI_Status_get_error.
func StatusGetError(s *Status, code OutInt) { code.Set(int(s.Error)) }

// StatusSetSource is MPI_Status_set_source.
func StatusSetSource(s *Status, source int) { s.Source = int32(source) }

// StatusSetTag is MPI_Status_set_tag.
func StatusSetTag(s *Status, tag int) { s.Tag = int32(tag) }

// StatusSetError is MPI_Status_set_error.
func StatusSetError(s *Status, code int) { s.Error = int32(code) }
