package marshal

import (
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// An OutStatus points at a status, or is MPI_STATUS_IGNORE.
type OutStatus struct{ Address Address }

// AsOutStatus decodes a pointer to a status, or to an array of them.
func (c *Call) AsOutStatus(p Param) OutStatus { return OutStatus{c.AsAddress(p)} }

// EmptyStatus is the standard's empty status.
var EmptyStatus = progress.Status{Source: protocol.AnySource, Tag: protocol.AnyTag}

// Set stores all of s. The standard leaves the error field alone.
func (o OutStatus) Set(s *progress.Status) { o.SetMessage(s.Source, s.Tag, s.Size) }

// SetMessage is Set for a message of so many bytes.
func (o OutStatus) SetMessage(source, tag, size int) {
	if to := At[abi.Status](o.Address); to != nil {
		to.Source, to.Tag, to.Cancelled = int32(source), int32(tag), 0
		to.SetSize(size)
	}
}

// SetSuccess is SetError(nil), for a direct call.
func (o OutStatus) SetSuccess() {
	if to := At[abi.Status](o.Address); to != nil {
		to.Error = abi.MPI_SUCCESS
	}
}

// SetSize stores a status that tells only how many packed bytes were moved.
func (o OutStatus) SetSize(n int) { o.SetMessage(protocol.AnySource, protocol.AnyTag, n) }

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
func (o OutStatus) Report(s *progress.Status, err error) error {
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
