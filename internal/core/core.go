// Package core holds the fast paths that Go and C share.
package core

import (
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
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
	// Observed says that an observer is active, so every fast path misses.
	Observed bool
	// Spins is how often a fast path may poll before it misses.
	Spins int
	// Owed has the neighbours that must be woken.
	Owed      [4096]group.Proc
	OwedCount int
}

// TryEnter begins a fast path. If it reports true, the caller must Leave.
func (c *Core) TryEnter() bool {
	if !c.TryLock() {
		return false
	}
	if c.Observed {
		c.Unlock()
		return false
	}
	return true
}

// Leave ends a fast path, and returns Done or Wake. Even a caller that then reports a
// miss owes nothing more, since the general path unlocks the engine.
func (c *Core) Leave() Result {
	result := Done
	if c.OwedCount > 0 {
		result = Wake
	}
	c.Unlock()
	return result
}

// Spin pauses after a futile poll, of which there have been turn before, and reports
// whether to poll again.
func (c *Core) Spin(turn int) bool {
	if turn >= c.Spins || c.Contended() {
		return false
	}
	cpu.Pause()
	return true
}

// WakeLater has a neighbour woken, if it sleeps, when the engine is next unlocked.
func (c *Core) WakeLater(proc group.Proc) {
	for _, owed := range c.Owed[:c.OwedCount] {
		if owed == proc {
			return
		}
	}
	c.Owed[c.OwedCount] = proc
	c.OwedCount++
}
