package collectives

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/progress"
)

// A Form says which of a collective's three procedures was called, and takes
// the parameters that this one adds.
type Form struct {
	out        marshal.OutRequest // null in the blocking form
	persistent bool
}

// AsForm decodes the form of MPI_Bcast and its like.
func AsForm(c *marshal.Call) Form { return Form{} }

// AsFormNonblocking decodes the form of MPI_Ibcast and its like.
func AsFormNonblocking(c *marshal.Call, request marshal.Param) Form {
	return Form{out: c.AsOutRequest(request)}
}

// AsFormPersistent decodes the form of MPI_Bcast_init and its like. No hint changes anything.
func AsFormPersistent(c *marshal.Call, info, request marshal.Param) Form {
	c.AsInfo(info)
	return Form{c.AsOutRequest(request), true}
}

func (f Form) blocking() bool { return f.out.Address == 0 }

// run runs, starts or prepares a call. held, if not nil, is a datatype that
// the program's own operation will be given, and so must outlive the request.
func (f Form) run(c *marshal.Comm, call *coll.Call, held *marshal.Datatype) error {
	if f.blocking() {
		return c.Core.Team.Run(call)
	}
	return f.issue(c.Core.Team, call, held)
}

func (f Form) issue(team *coll.Team, call *coll.Call, held *marshal.Datatype) error {
	if err := team.Check(call); err != nil {
		return err
	}
	var r progress.Request
	if f.persistent {
		r = team.Init(call)
	} else {
		r = team.StartNonblocking(call)
	}
	if held == nil {
		f.out.Set(r)
		return nil
	}
	held.Retain()
	f.out.SetWith(r, &marshal.Hooks{Release: func() error { held.Release(); return nil }})
	return nil
}

// scratch returns n zero values: in kept for the blocking form, or else new ones,
// which the request keeps.
func scratch[T any](f Form, kept *[]T, n int) []T {
	if !f.blocking() {
		return make([]T, n)
	}
	*kept = append((*kept)[:0], make([]T, n)...)
	return *kept
}

// Barrier is MPI_Barrier.
func Barrier(c *marshal.Comm, f Form) error { return f.run(c, &coll.Call{Kind: coll.Barrier}, nil) }
