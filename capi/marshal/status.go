package marshal

import (
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// An OutStatus points at a status, or is MPI_STATUS_IGNORE.
type OutStatus struct{ Address Address }

// AsOutStatus decodes a pointer to a status, or to an array of them.
func (c *Call) AsOutStatus(p Param) OutStatus { return OutStatus{c.AsAddress(p)} }

// EmptyStatus is the standard's empty status.
var EmptyStatus = engine.Status{Source: engine.AnySource, Tag: engine.AnyTag}

// Set stores all of s. The standard leaves the error field alone.
func (o OutStatus) Set(s *engine.Status) {
	if to := At[abi.Status](o.Address); to != nil {
		to.Source, to.Tag, to.Cancelled = int32(s.Source), int32(s.Tag), 0
		to.SetSize(s.Size)
	}
}

// SetSize stores a status that tells only how many packed bytes were moved.
func (o OutStatus) SetSize(n int) {
	o.Set(&engine.Status{Source: engine.AnySource, Tag: engine.AnyTag, Size: n})
}

// SetEmpty stores the standard's empty status.
func (o OutStatus) SetEmpty() {
	o.Set(&EmptyStatus)
	o.SetError(nil)
}

// SetError stores the class of err in the error field.
func (o OutStatus) SetError(err error) {
	if to := At[abi.Status](o.Address); to != nil {
		to.Error = int32(errclass.Of(err))
	}
}

// Report stores the outcome of a request and returns its error. In C, being
// cancelled is no error.
func (o OutStatus) Report(s *engine.Status, err error) error {
	o.Set(s)
	if err == nil || errclass.Of(err) != errclass.Cancelled {
		return err
	}
	if to := At[abi.Status](o.Address); to != nil {
		to.Cancelled = 1
	}
	return nil
}

// Element returns status i of an array.
func (o OutStatus) Element(i int) OutStatus {
	if o.Address == 0 {
		return o
	}
	return OutStatus{o.Address + Address(i*abi.MPI_F_STATUS_SIZE*4)}
}

// A Status is an MPI_Status that must be there.
type Status = abi.Status

// AsStatus decodes a pointer to a status that cannot be MPI_STATUS_IGNORE.
func (c *Call) AsStatus(p Param) *Status { return At[Status](c.AsRealAddress(p)) }
