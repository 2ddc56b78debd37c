package capi

import (
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/engine"
)

// A Form says which of a collective's three procedures was called, and takes
// the parameters that this one adds.
type Form struct {
	out        OutRequest // null in the blocking form
	persistent bool
}

// AsForm decodes the form of MPI_Bcast and its like.
func (c *Call) AsForm() Form { return Form{} }

// AsFormNonblocking decodes the form of MPI_Ibcast and its like.
func (c *Call) AsFormNonblocking(request Param) Form { return Form{out: c.AsOutRequest(request)} }

// AsFormPersistent decodes the form of MPI_Bcast_init and its like. No hint changes anything.
func (c *Call) AsFormPersistent(info, request Param) Form {
	c.AsInfo(info)
	return Form{c.AsOutRequest(request), true}
}

func (f Form) blocking() bool { return f.out.address == 0 }

// carryOut runs, starts or prepares a call. held, if not nil, is a datatype that
// the program's own operation will be given, and so must outlive the request.
func (f Form) carryOut(c *Comm, call *coll.Call, held *Datatype) error {
	if f.blocking() {
		return c.core.Team.Run(call)
	}
	return f.issue(c.core.Team, call, held)
}

func (f Form) issue(team *coll.Team, call *coll.Call, held *Datatype) error {
	if err := team.Check(call); err != nil {
		return err
	}
	var r engine.Request
	if f.persistent {
		r = team.Init(call)
	} else {
		r = team.Start(call)
	}
	if held == nil {
		f.out.Set(r)
		return nil
	}
	held.hold()
	f.out.SetWith(r, &Hooks{Release: func() error { held.release(); return nil }})
	return nil
}

// lists is the memory that describes the blocks of a communicator's blocking
// collectives, of which the standard allows only one at a time.
type lists struct {
	send, recv []Buffer
	counts     []int
}

// room returns n zero values: in kept for the blocking form, or else new ones,
// which the request keeps.
func room[T any](f Form, kept *[]T, n int) []T {
	if !f.blocking() {
		return make([]T, n)
	}
	*kept = append((*kept)[:0], make([]T, n)...)
	return *kept
}

// Barrier is MPI_Barrier.
func Barrier(c *Comm, f Form) error { return f.carryOut(c, &coll.Call{Kind: coll.Barrier}, nil) }
