package capi

import (
	"math"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Request is a request as C sees it. Most need nothing but core: their handle
// is the engine's own, which is too large for an int, and no Request is stored.
type Request struct {
	core engine.Request
	*Hooks
}

// Hooks extend a request. All are optional, and run on the program's thread
// with nothing locked.
type Hooks struct {
	// Target hears of errors, in place of the communicator of the request.
	Target *Object
	// Report runs whenever the program learns that the operation is complete,
	// perhaps more than once. It may change the status, and returns the error.
	Report func(status *Status, err error) error
	// Release runs when the program's handle expires.
	Release func() error
	// Cancel replaces the engine's.
	Cancel func() error
	// Owner belongs to whoever made the request.
	Owner any
}

var requests = table[Request]{kind: requestKind, noun: "request", class: errclass.Request, null: abi.MPI_REQUEST_NULL}

// An OutRequest points at the handle of a request.
type OutRequest struct{ OutHandle }

// AsOutRequest decodes a pointer to a request.
func (c *Call) AsOutRequest(p Param) OutRequest { return OutRequest{c.AsOutHandle(p)} }

// Set stores the handle of r.
func (o OutRequest) Set(r engine.Request) { o.OutHandle.Set(Handle(r.Handle())) }

// SetWith stores a handle for r with hooks.
func (o OutRequest) SetWith(r engine.Request, hooks *Hooks) {
	o.OutHandle.Set(requests.add(&Request{r, hooks}))
}

// findRequest returns the request of h, which is the zero value if h is null.
func findRequest(h Handle) (Request, error) {
	if h > math.MaxInt32 {
		if core, ok := process.engine.Lookup(uint64(h)); ok {
			return Request{core: core}, nil
		}
		return Request{}, errclass.Request.Errorf("%#x is no request, or one that has been completed or freed", uintptr(h))
	}
	if h == abi.MPI_REQUEST_NULL {
		return Request{}, nil
	}
	r, err := requests.lookup(h)
	if err != nil {
		return Request{}, err
	}
	return *r, nil
}

// findRealRequest is findRequest for a handle that must not be null.
func findRealRequest(h Handle) (Request, error) {
	if h == abi.MPI_REQUEST_NULL {
		return Request{}, requests.invalid(h)
	}
	return findRequest(h)
}

// AsRequest decodes a request that is not null.
func (c *Call) AsRequest(p Param) Request {
	r, err := findRealRequest(c.AsHandle(p))
	if err != nil {
		c.reject(p, err)
	} else if target := r.target(r.core.Context()); target != nil {
		c.blame(target)
	}
	return r
}

// ownerOf returns the Owner of r's hooks, if that is a T.
func ownerOf[T any](r Request) (owner T, ok bool) {
	if r.Hooks != nil {
		owner, ok = r.Owner.(T)
	}
	return owner, ok
}

// target returns the object that hears of the errors of r, whose context is
// given because r may have expired. It returns nil if there is none.
func (r Request) target(context *engine.Context) *Object {
	if r.Hooks != nil && r.Target != nil {
		return r.Target
	}
	if context != nil {
		if core, ok := context.Owner.(*comm.Comm); ok {
			if c, ok := core.Face.(*Comm); ok {
				return &c.Object
			}
		}
	}
	return nil
}

// raise marks err, which may be nil, for the handler of r.
func (r Request) raise(context *engine.Context, err error) error {
	if err == nil {
		return nil
	}
	return r.target(context).raise(err)
}

// runReport lets the hooks see the outcome of a complete operation.
func (r Request) runReport(out OutStatus, err error) error {
	if r.Hooks == nil || r.Report == nil {
		return err
	}
	status := at[Status](out.address)
	if status == nil {
		status = new(Status)
	}
	return r.Report(status, err)
}

// expire nulls the handle of a request that the engine has released, and
// returns err or else the error of doing so.
func (r Request) expire(handle *Handle, err error) error {
	if r.Hooks != nil {
		if _, ok := r.Owner.(*generalized); !ok {
			requests.remove(*handle)
		}
		if r.Release != nil {
			if failed := r.Release(); err == nil {
				err = failed
			}
		}
	}
	nullRequest(handle)
	return err
}

func nullRequest(handle *Handle) {
	if requestNumbers.used.Load() {
		requestNumbers.forget(*handle)
	}
	*handle = abi.MPI_REQUEST_NULL
}

// RequestFree is MPI_Request_free.
func RequestFree(handle OutRequest) error {
	r, err := findRealRequest(handle.Get())
	if err != nil {
		return err
	}
	context := r.core.Context()
	if r.core.Kind() == engine.Running {
		if complete, _ := r.core.Peek(nil); !complete {
			return r.raise(context, errclass.Request.Errorf("a nonblocking collective must be completed, not freed"))
		}
	}
	r.core.Free()
	return r.raise(context, r.expire(at[Handle](handle.address), nil))
}

// Cancel is MPI_Cancel.
func Cancel(handle OutRequest) error {
	r, err := findRealRequest(handle.Get())
	if err != nil {
		return err
	}
	context := r.core.Context()
	if r.Hooks != nil && r.Cancel != nil {
		return r.raise(context, r.Cancel())
	}
	return r.raise(context, r.core.Cancel())
}

func start(h Handle) error {
	r, err := findRealRequest(h)
	if err != nil {
		return err
	}
	return r.raise(r.core.Context(), r.core.Start())
}

// Start is MPI_Start.
func Start(handle OutRequest) error { return start(handle.Get()) }

// Startall is MPI_Startall.
func Startall(count Count, array Handles) error {
	handles, err := array.Slice(count)
	for i := 0; err == nil && i < count; i++ {
		err = start(handles[i])
	}
	return err
}
