package mpi

import (
	"math"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// Further classes of error, beside [ErrProcFailed], for programs that survive failures.
var (
	// ErrProcFailedPending is from a wait for a receive from [AnySource], while a
	// death is not acknowledged. The receive stays active, and keeps its buffer.
	ErrProcFailedPending error = errclass.ProcFailedPending
	// ErrRevoked says that a member has called [Comm.Revoke].
	ErrRevoked error = errclass.Revoked
)

// Revoke makes the operations of c fail with [ErrRevoked] on all its members, also
// those that wait now. It is how one rank calls the others to a recovery: it is not
// collective, and does not wait. [Comm.Agree] and [Comm.Shrink] still work.
func (c *Comm) Revoke() error { return c.check("Revoke", c.orNull().Revoke()) }

// Revoked reports whether this rank has heard that c is revoked.
func (c *Comm) Revoked() bool { return ulfm.Revoked(c.orNull().P2P) }

// Shrink returns a communicator of c's living members, in the same order. They all
// call it, and get the same members, whoever dies meanwhile. A rank that dies during
// the call may be among them.
func (c *Comm) Shrink() (*Comm, error) {
	defer c.span().Leave()
	core, err := c.orNull().Shrink()
	return c.adopt("Shrink", core, err)
}

// Agree reports whether every living member passed true: in an intercommunicator,
// every remote one. They all call it, and get the same result, whoever dies meanwhile.
//
// They also all get [ErrProcFailed], beside a valid result, unless each had
// acknowledged every dead member.
func (c *Comm) Agree(ok bool) (bool, error) {
	defer c.span().Leave()
	var flags uint32
	if ok {
		flags = 1
	}
	flags, err := c.orNull().Agree(flags)
	return flags&1 != 0, c.check("Agree", err)
}

// Failed returns the members that this rank knows to be dead, in the order in
// which it heard of them.
func (c *Comm) Failed() Group {
	failed, _ := ulfm.Failed(c.orNull().P2P)
	return Group{group.Of(failed...), c.orNull().Engine().Self()}
}

// AckFailed acknowledges the deaths that this rank knows of, and returns all that
// it has acknowledged. Those no longer disturb [Comm.Agree] or receives from [AnySource].
func (c *Comm) AckFailed() Group {
	n := ulfm.Acknowledge(c.orNull().P2P, math.MaxInt)
	failed, _ := ulfm.Failed(c.orNull().P2P)
	return Group{group.Of(failed[:n]...), c.orNull().Engine().Self()}
}
