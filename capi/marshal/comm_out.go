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

// A NewComm is a communicator that is about to be made from a parent.
type NewComm struct {
	Out    OutComm
	Parent *Comm
	Info   *Info
}

// Of prepares for a new communicator from parent, with the hints in info. It sets
// the handle to null, where it stays if the call fails.
func (o OutComm) Of(parent *Comm, info *Info) NewComm {
	o.Handle.Set(abi.MPI_COMM_NULL)
	return NewComm{o, parent, info}
}

// Set takes the results of a call that makes a communicator, which may be nil.
func (n NewComm) Set(core *comm.Comm, err error) error {
	if core != nil {
		n.Out.Handle.Set(n.Register(core).Handle)
	}
	return err
}

// Register gives core a handle, the hints, and what it inherits from the parent.
func (n NewComm) Register(core *comm.Comm) *Comm {
	c := wrapComm(core)
	c.Inherit(&n.Parent.Object)
	c.SessionBuffer = n.Parent.SessionBuffer
	c.SetHints(n.Info)
	c.Handle = Comms.Add(c)
	return c
}

// Duplicate is [NewComm.Set], and also copies the parent's attributes.
func (n NewComm) Duplicate(core *comm.Comm, err error) error {
	if err != nil {
		return err
	}
	c := n.Register(core)
	if err := n.Parent.CopyAttributes(&c.Object); err != nil {
		Comms.Remove(c.Handle)
		return cmp.Or(err, core.Free())
	}
	n.Out.Handle.Set(c.Handle)
	return nil
}
