package comm

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/race"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// Collectives are matched by their order. If two goroutines call them on one communicator
// at once, the order is undefined, and another rank may have the opposite one without
// noticing. So concurrent calls fail the communicator's collectives on all ranks, for good.

// A guard finds concurrent calls. It holds the number of the goroutine that made the
// last one, plus inside while that is under way.
type guard struct {
	caller atomic.Uint64
	order  race.Point // with which the race detector also finds unordered calls that do not overlap
}

const inside = 1

// Guard gives c the rules of Go: collective calls must not be concurrent, and one that a rank
// declines fails on the others. It is called before c is shared.
func (c *Comm) Guard() {
	c.guarded = true
	c.collectives.caller.Store(cpu.Goroutine())
	c.agreements.caller.Store(cpu.Goroutine())
}

// enter begins a call by a goroutine. If another is under way, it still goes on, and fails
// in its team. If the same goroutine made the last call, a plain store suffices: should it
// overwrite another goroutine's, that one finds its number gone.
func (g *guard) enter(c *Comm, caller uint64) {
	if g.order.CollectiveCall(); g.caller.Load() == caller {
		cpu.Release(&g.caller, caller+inside)
	} else {
		g.changeCaller(c, caller)
	}
}

func (g *guard) changeCaller(c *Comm, caller uint64) {
	if g.caller.Swap(caller+inside)&inside != 0 || yieldToCallers(func() bool { return g.caller.Load() != caller+inside }) {
		_ = c.failConcurrentCalls() // The team returns it too.
	}
}

// leave ends a call, and reports whether it was alone.
func (g *guard) leave(caller uint64) (alone bool) {
	g.order.CollectiveCall()
	alone = g.caller.Load() == caller+inside
	cpu.Release(&g.caller, caller)
	return alone
}

// failConcurrentCalls fails the collectives of c on all ranks, and returns why.
func (c *Comm) failConcurrentCalls() error {
	if err := c.Usable(); err != nil {
		return err
	}
	cause := coll.ConcurrentCallsError(c.rank)
	c.Engine().Do(func(l progress.Locked) {
		c.wholeTeam.ReportConcurrentCalls(l, c.rank)
		ulfm.Abandon(l, c.P2P, cause)
	})
	return cause
}

// Exclusively runs the steps of one blocking collective call.
func (c *Comm) Exclusively(steps func() error) error { return c.within(&c.collectives, steps) }

func (c *Comm) within(g *guard, steps func() error) error {
	if !c.guarded {
		return steps()
	}
	caller := cpu.Goroutine()
	g.enter(c, caller)
	if err := steps(); g.leave(caller) {
		return err
	}
	return c.failConcurrentCalls()
}

// Issue is [Comm.Exclusively] for a call that starts or prepares a collective.
func (c *Comm) Issue(steps func() (progress.Request, error)) (progress.Request, error) {
	caller := cpu.Goroutine()
	c.collectives.enter(c, caller)
	r, err := steps()
	return c.issued(caller, r, err)
}

// issued ends a call that has made a request, or failed to.
func (c *Comm) issued(caller uint64, r progress.Request, err error) (progress.Request, error) {
	if c.collectives.leave(caller) {
		return r, err
	}
	err = c.failConcurrentCalls()
	_ = r.Wait(nil) // It now ends at once, and lets go of its buffers.
	r.Free()
	return progress.Request{}, err
}

// Construct is [Comm.Exclusively] for a call that makes a communicator. If that fails
// before it has begun any collective, it declines the first.
func (c *Comm) Construct(steps func() (*Comm, error)) (made *Comm, err error) {
	err = c.Exclusively(func() error {
		begun := c.wholeTeam.Begun()
		if made, err = steps(); err != nil && c.wholeTeam.Begun() == begun {
			c.decline(c.wholeTeam.Decline, err)
		}
		return err
	})
	if err != nil && made != nil {
		made.release()
		made = nil
	}
	return made, err
}

// agree waits for the agreement that start begins. Agreements have an order of their
// own, and also work once the team has failed, so they look for concurrent calls themselves.
func (c *Comm) agree(start func() (progress.Request, error)) error {
	return c.within(&c.agreements, func() error {
		request, err := start()
		if err == nil {
			err = request.Wait(nil)
		}
		if cause := ulfm.Abandoned(c.P2P); errclass.Of(cause) == errclass.Comm {
			return cause
		}
		return err
	})
}
