// Package window is the fast path of one-sided communication: contiguous accesses to targets
// whose memory is mapped here, flushes with nothing to wait for, and locks that are free.
//
// Package rma calls it first and handles the rest, and the C library calls it without the Go
// runtime. So it stores no pointer, allocates nothing and never waits. Each fast path reports
// whether it did the call; if not, it has changed nothing. All are safe from many threads.
package window

import "sync/atomic"

// A Window is the part of a window's state that the fast paths need. Package rma fills in
// the plain fields before their first use.
type Window struct {
	// Targets is nil if a tracer must see every call, which makes the fast paths miss.
	Targets []Target
	// AllInEpoch says that an epoch allows access to every target.
	AllInEpoch atomic.Bool
	// Outstanding counts the messages and errors that a flush may have to wait for or report.
	Outstanding atomic.Int32
	// Owner is what this process writes into an accumulate lock. It is not zero.
	Owner          uint32
	Oversubscribed bool

	syncs  atomic.Uint32 // since the last yield
	Epochs Epochs
}

// A Target is one rank's part of a window, as an origin sees it.
type Target struct {
	// Memory is nil unless the part is mapped here. LockBlock is then mapped too.
	Memory []byte
	// LockBlock is nil unless the target is this process or a neighbour.
	LockBlock *LockBlock
	// Unit is the bytes in a displacement of one.
	Unit int
	// InEpoch says that an epoch allows access to this target in particular.
	InEpoch atomic.Uint32

	// Locked says that MPI_Win_lock has begun an epoch. The epochs' lock guards it.
	Locked bool
	// Held is what this process has added to the target's lock, or zero.
	Held LockType
}

// target returns nil for a rank that is not in the window.
func (w *Window) target(rank int) *Target {
	if uint(rank) >= uint(len(w.Targets)) {
		return nil
	}
	return &w.Targets[rank]
}

// syncsPerYield lets the other ranks of an oversubscribed host run while one polls a window.
const syncsPerYield = 1024

// Sync is MPI_Win_sync, a full memory barrier. It misses when the caller should yield
// the CPU, until [Window.Yielded].
func (w *Window) Sync() bool {
	w.syncs.Add(1)
	return w.completeBarrier() < syncsPerYield || !w.Oversubscribed
}

// completeBarrier makes a full memory barrier of the atomic update before it, and returns
// w.syncs. On arm64 without LSE, a later plain load may pass the update's store. An atomic
// load may not, and nothing later passes that.
func (w *Window) completeBarrier() uint32 { return w.syncs.Load() }

// Yielded notes that the caller has yielded the CPU.
func (w *Window) Yielded() { w.syncs.Store(0) }

// Flush is MPI_Win_flush and MPI_Win_flush_local. It does a memory barrier, which is enough
// in two cases. Either the target is mapped, so each access was complete when it returned,
// or the window has no message outstanding. Otherwise it misses.
func (w *Window) Flush(rank int) bool {
	t := w.target(rank)
	return t != nil && w.Accessible(t) && (t.Memory != nil || w.Outstanding.Load() == 0) && w.Sync()
}

// FlushAll is MPI_Win_flush_all and MPI_Win_flush_local_all.
func (w *Window) FlushAll() bool {
	return w.Targets != nil && w.AllInEpoch.Load() && w.Outstanding.Load() == 0 && w.Sync()
}
