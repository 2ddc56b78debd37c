package comm

import (
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
)

// This file has Go's three forms of a single collective. Each takes argErr, the error in
// the caller's arguments if it has found one, and then declines the collective.

// Run does a collective. It inlines [Comm.Exclusively], since a short one takes only nanoseconds.
func (c *Comm) Run(call *coll.Call, argErr error) error {
	caller, err := cpu.Goroutine(), argErr
	if c.collectives.enter(c, caller); err == nil {
		err = c.Team.Run(call)
	}
	if err != nil {
		_ = c.validate(call, argErr, c.Team.Decline) // It declines a call that took no sequence number.
	}
	if !c.collectives.leave(caller) {
		return c.failConcurrentCalls()
	}
	return err
}

// Start starts a collective. It inlines [Comm.Issue] likewise.
func (c *Comm) Start(call *coll.Call, argErr error) (r progress.Request, err error) {
	caller := cpu.Goroutine()
	c.collectives.enter(c, caller)
	if err = c.validate(call, argErr, c.Team.DeclineNonblocking); err == nil {
		r = c.shown(call, c.Team.StartNonblocking(call))
	}
	return c.issued(caller, r, err)
}

// Init prepares a persistent collective.
func (c *Comm) Init(call *coll.Call, argErr error) (progress.Request, error) {
	return c.Issue(func() (r progress.Request, err error) {
		if err = c.validate(call, argErr, c.Team.DeclineInit); err == nil {
			r = c.shown(call, c.Team.Init(call))
		}
		return r, err
	})
}

// validate returns the error in a call's arguments, if any, and then declines the call.
func (c *Comm) validate(call *coll.Call, argErr error, decline func(cause error)) error {
	if argErr == nil {
		argErr = c.Team.Check(call)
	}
	if argErr != nil {
		c.decline(decline, argErr)
	}
	return argErr
}

// Decline stands for the next collective of c, which this rank cannot join because of an error.
func (c *Comm) Decline(argErr error) { c.decline(c.Team.Decline, argErr) }

// decline tells the other ranks of an error, through one of a team's Decline methods. In C an
// error stays on its own rank, which may repeat the call.
func (c *Comm) decline(tell func(cause error), argErr error) {
	if c.guarded && c.Usable() == nil {
		tell(c.declineCause(argErr))
	}
}

// declineCause returns an error as the other ranks are to read it.
func (c *Comm) declineCause(argErr error) error {
	switch class := errclass.Of(argErr); {
	case coll.IsDeclined(argErr):
		return argErr
	case c.IsInter():
		self := c.Engine().Self()
		return class.Errorf("rank %d of its group (rank %d of its job) refused the call: %v", c.rank, self, argErr)
	default:
		return class.Errorf("rank %d refused the call: %v", c.rank, argErr)
	}
}
