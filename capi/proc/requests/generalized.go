package requests

import (
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A generalized request is an operation that the program carries out itself.
type generalized struct {
	handle                     marshal.Handle
	query, free, cancel, state marshal.Address
	events                     atomic.Uint32
}

// A generalized request, and its handle, last until both of these have happened.
const (
	completed = 1 << iota
	released
)

// GrequestStart is MPI_Grequest_start.
func GrequestStart(query, free, cancel, state marshal.Address, out marshal.OutRequest) {
	g := &generalized{query: query, free: free, cancel: cancel, state: state}
	out.SetWith(marshal.Self.Core.P2P.Custom(nil), &marshal.Hooks{
		Target:     marshal.DefaultTarget(),
		Report:     g.report,
		Cancel:     g.runCancel,
		Release:    func() error { return g.note(released) },
		KeepHandle: true,
		Owner:      g,
	})
	g.handle = out.Get()
}

// GrequestComplete is MPI_Grequest_complete.
func GrequestComplete(r marshal.Request) error {
	g, ok := marshal.OwnerOf[*generalized](r)
	if !ok || g.events.Load()&completed != 0 {
		return errclass.Request.Errorf("the request is not an incomplete generalized request")
	}
	err := g.note(completed) // first, so that whoever is woken runs the free callback
	r.Core.Complete(marshal.EmptyStatus, nil)
	return err
}

func (g *generalized) note(event uint32) error {
	if g.events.Or(event)|event != completed|released {
		return nil
	}
	marshal.Requests.Remove(g.handle)
	if g.free == 0 {
		return nil
	}
	return marshal.CallbackError("free", g.free.Call(uintptr(g.state)))
}

func (g *generalized) report(status *marshal.Status, _ error) error {
	if g.query == 0 {
		return nil
	}
	kept := status.Error
	code := g.query.Call(uintptr(g.state), uintptr(unsafe.Pointer(status)))
	status.Error = kept
	return marshal.CallbackError("query", code)
}

func (g *generalized) runCancel() error {
	if g.cancel == 0 {
		return nil
	}
	return marshal.CallbackError("cancel", g.cancel.Call(uintptr(g.state), uintptr(g.events.Load()&completed)))
}
