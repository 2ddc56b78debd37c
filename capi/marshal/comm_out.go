package marshal

import (
	"cmp"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/comm"
)

// An OutComm points at the handle of a new communicator.
type OutComm struct{ Handle OutHandle }

// AsOutComm decodes a pointer to a communicator.
func (c *Call) AsOutComm(p Param) OutComm { return OutComm{c.AsOutHandle(p)} }

// An NewComm is a communicator that is yet to be made from a parent.
type NewComm struct {
	Out    OutComm
	Parent *Comm
	Info   *Info
}

// Of returns the maker of a child of parent, with the hints in info. Until that
// succeeds, the handle is null.
func (o OutComm) Of(parent *Comm, info *Info) NewComm {
	o.Handle.Set(abi.MPI_COMM_NULL)
	return NewComm{o, parent, info}
}

// Set takes the results of a call that makes a communicator, which may be nil.
func (h NewComm) Set(core *comm.Comm, err error) error {
	if core != nil {
		h.Out.Handle.Set(h.Register(core).Handle)
	}
	return err
}

func (h NewComm) Register(core *comm.Comm) *Comm {
	c := wrapComm(core)
	c.Inherit(&h.Parent.Object)
	c.SessionBuffer = h.Parent.SessionBuffer
	c.SetHints(h.Info)
	c.Handle = Comms.Add(c)
	return c
}

// Duplicate is adopt, and copies the parent's attributes.
func (h NewComm) Duplicate(core *comm.Comm, err error) error {
	if err != nil {
		return err
	}
	c := h.Register(core)
	if err := h.Parent.CopyAttributes(&c.Object); err != nil {
		Comms.Remove(c.Handle)
		return cmp.Or(err, core.Free())
	}
	h.Out.Handle.Set(c.Handle)
	return nil
}
