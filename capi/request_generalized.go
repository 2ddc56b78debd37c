package capi

import (
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A generalized request is an operation that the program carries out itself.
type generalized struct {
	handle                     Handle
	query, free, cancel, state Address
	events                     atomic.Uint32
}

// A generalized request, and its handle, last until both of these have happened.
const (
	completed = 1 << iota
	released
)

// GrequestStart is MPI_Grequest_start.
func GrequestStart(query, free, cancel, state Address, out OutRequest) {
	g := &generalized{query: query, free: free, cancel: cancel, state: state}
	out.SetWith(process.self.core.P2P.Custom(nil), &Hooks{
		Target:  defaultTarget(),
		Report:  g.report,
		Cancel:  g.runCancel,
		Release: func() error { return g.note(released) },
		Owner:   g,
	})
	g.handle = out.Get()
}

// GrequestComplete is MPI_Grequest_complete.
func GrequestComplete(r Request) error {
	g, ok := ownerOf[*generalized](r)
	if !ok || g.events.Load()&completed != 0 {
		return errclass.Request.Errorf("the request is not an incomplete generalized request")
	}
	err := g.note(completed) // first, so that whoever is woken runs the free callback
	r.core.Complete(emptyStatus, nil)
	return err
}

func (g *generalized) note(event uint32) error {
	if g.events.Or(event)|event != completed|released {
		return nil
	}
	requests.remove(g.handle)
	if g.free == 0 {
		return nil
	}
	return callbackError("free", g.free.call(uintptr(g.state)))
}

func (g *generalized) report(status *Status, _ error) error {
	if g.query == 0 {
		return nil
	}
	kept := status.Error
	code := g.query.call(uintptr(g.state), uintptr(unsafe.Pointer(status)))
	status.Error = kept
	return callbackError("query", code)
}

func (g *generalized) runCancel() error {
	if g.cancel == 0 {
		return nil
	}
	return callbackError("cancel", g.cancel.call(uintptr(g.state), uintptr(g.events.Load()&completed)))
}
