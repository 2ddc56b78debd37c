// Package core holds the fast paths that Go and C share, and the state that they use:
// request slots, match queues, unexpected buffers, credits and shared-memory queues.
//
// C calls them directly, on its own stack and without Go's runtime. So a fast path may
// read Go pointers, but may not store one, allocate, panic, or call through an interface.
// It works on what was allocated before, linked by index, and reports a miss for
// anything else. The caller then takes the general path, in package protocol. A miss
// changes nothing, except that a poll may have taken in some messages. The build of the C
// library checks the machine code for these rules.
//
// Functions marked //direct:never are for the general path only. All methods
// expect the lock held, unless they say otherwise.
package core

import (
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

// A Result is the outcome of a fast path.
type Result uint8

// The results.
const (
	Miss Result = iota // the caller must take the general path
	Done
	Wake // done, but the caller must lock and unlock the engine, which wakes a sleeping peer
)

// A Core is the part of one rank's state that the fast paths use.
type Core struct {
	Lock
	// Disabled makes every fast path miss. An observer is active, or the engine has stopped.
	Disabled bool
	// MayPoll says that nobody else waits and no other work is pending, so a fast path may poll.
	MayPoll bool
	// OtherTransports says that some messages do not come through Queues.
	OtherTransports bool
	// Spins is how often a fast path may repeat a futile poll before it misses.
	Spins int
	// FutileTests counts the tests in a row that found nothing.
	FutileTests uint
	polls       uint
	goal        goal
	sleeping    int // the length of the list in sleepers

	// Queues is nil unless the rank uses shared memory.
	Queues *queue.Set
	// Peers has the processes that have been used, by their [group.Proc].
	Peers []*Peer

	slots      []*Slot
	free       uint32
	contexts   contextTable
	Posted     match.Receives
	Unexpected match.Messages
	Buffers    Buffers
	Budget     Budget

	Sent, Received Traffic

	sleepers [queue.MaxRanks]group.Proc
}

// Traffic counts messages and the bytes of their payloads.
type Traffic struct{ Messages, Bytes int }

// Count adds a message.
func (t *Traffic) Count(size int) {
	t.Messages++
	t.Bytes += size
}

// TryEnter takes the lock for a fast path. If it reports true, the caller must Leave.
func (c *Core) TryEnter() bool {
	if !c.TryLock() {
		return false
	}
	if c.Disabled {
		c.Unlock()
		return false
	}
	return true
}

// Leave ends a fast path, and returns Done or Wake. A caller that goes on to report a
// miss owes nothing, since the general path unlocks the engine too.
func (c *Core) Leave() Result {
	result := Done
	if c.OwesWakeUps() {
		result = Wake
	}
	c.Unlock()
	return result
}

// Spin pauses after a futile poll, of which there have been turn before, and reports
// whether to poll again.
func (c *Core) Spin(turn int) bool {
	if turn >= c.Spins || c.Contended() || c.OwesWakeUps() {
		return false
	}
	cpu.Pause()
	return true
}

// WakeLater has a neighbour woken, if it sleeps, when the engine is next unlocked.
func (c *Core) WakeLater(proc group.Proc) {
	for _, sleeper := range c.sleepers[:c.sleeping] {
		if sleeper == proc {
			return
		}
	}
	c.sleepers[c.sleeping] = proc
	c.sleeping++
}

// OwesWakeUps reports whether WakeLater has been called since the last TakeSleepers.
func (c *Core) OwesWakeUps() bool { return c.sleeping > 0 }

// TakeSleepers returns the neighbours that are to be woken, and forgets them.
func (c *Core) TakeSleepers() []group.Proc {
	sleepers := c.sleepers[:c.sleeping]
	c.sleeping = 0
	return sleepers
}

// Trim frees the memory that a flood of messages or receives has left.
//
//direct:never
func (c *Core) Trim() {
	c.Posted.Trim()
	c.Unexpected.Trim()
	c.Buffers.trim()
}
