package engine

import (
	"github.com/covey-mpi/covey/internal/group"
)

// This file serves tasks that watch shared memory, which the engine cannot see.

// Armed reports whether the engine may sleep if this poll finds nothing. A task
// that cannot move must then see to it that a neighbour's store wakes the engine.
func (l Locked) Armed() bool { return l.engine.background.armed }

// Lost returns the error of a process that has failed, and otherwise nil.
func (l Locked) Lost(proc group.Proc) error {
	if !l.engine.anyLost {
		return nil
	}
	return l.engine.unreachable(l.engine.peer(proc))
}

// PersistentWithFree is [Context.Persistent], and calls free, with the engine
// locked, when the request is freed.
func (c *Context) PersistentWithFree(start func(Locked) Request, free func()) Request {
	r := c.Persistent(start)
	c.engine.Do(func(Locked) { r.slot.free = free })
	return r
}
