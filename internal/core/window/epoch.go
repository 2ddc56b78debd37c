package window

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/cpu"
)

// Epochs records which synchronisation calls are in force. Its other fields and methods
// need its lock, which a fast path only tries.
type Epochs struct {
	lock atomic.Uint32

	// A fence only allows an epoch, which begins with the first access after it.
	Fenced, FenceEpochBegun bool

	Locks     int // the targets that are locked one by one
	LockedAll bool
	Started   bool
	Posted    bool
	Freed     bool
}

// TryLock takes the epochs' lock if it is free.
func (e *Epochs) TryLock() bool { return e.lock.CompareAndSwap(0, 1) }

// Unlock releases the epochs' lock.
func (e *Epochs) Unlock() { cpu.Release32(&e.lock, 0) }

// CanBeginAccess reports whether no access epoch is open.
func (e *Epochs) CanBeginAccess() bool {
	return !e.FenceEpochBegun && e.Locks == 0 && !e.LockedAll && !e.Started && !e.Freed
}

// CanLock reports whether an epoch of MPI_Win_lock on t may begin.
func (e *Epochs) CanLock(t *Target) bool { return !t.Locked && (e.Locks > 0 || e.CanBeginAccess()) }

// BeginLock notes an epoch of MPI_Win_lock. It replaces the epoch that the last fence allowed.
func (e *Epochs) BeginLock(t *Target) {
	e.Fenced, t.Locked = false, true
	e.Locks++
}

// EndLock is the reverse of BeginLock.
func (e *Epochs) EndLock(t *Target) {
	t.Locked = false
	e.Locks--
}

// Accessible reports whether an epoch that has begun allows access to t.
func (w *Window) Accessible(t *Target) bool {
	return w.AllInEpoch.Load() || t.InEpoch.Load() != 0
}

// BeginFenceEpoch begins the epoch that the last fence allows, if there is one. It needs the epochs' lock.
func (w *Window) BeginFenceEpoch() bool {
	e := &w.Epochs
	if !e.Fenced || e.Freed {
		return false
	}
	e.FenceEpochBegun = true
	w.AllInEpoch.Store(true)
	return true
}

// tryBeginFenceEpoch is BeginFenceEpoch for a fast path. It fails if the epochs' lock is held.
func (w *Window) tryBeginFenceEpoch() bool {
	if !w.Epochs.TryLock() {
		return false
	}
	begun := w.BeginFenceEpoch()
	w.Epochs.Unlock()
	return begun
}

// Lock is MPI_Win_lock. With noCheck, which is MPI_MODE_NOCHECK, it takes no lock.
func (w *Window) Lock(rank int, lt LockType, noCheck bool) bool {
	t := w.target(rank)
	if t == nil || t.LockBlock == nil || !w.Epochs.TryLock() {
		return false
	}
	done := w.Epochs.CanLock(t) && (noCheck || t.LockBlock.TryLock(lt, false))
	if done {
		if w.SyncForRaceDetector(); !noCheck {
			t.Held = lt
		}
		w.Epochs.BeginLock(t)
		cpu.Release32(&t.InEpoch, 1)
	}
	w.Epochs.Unlock()
	return done
}

// Unlock is MPI_Win_unlock.
func (w *Window) Unlock(rank int) bool {
	t := w.target(rank)
	if t == nil || t.LockBlock == nil || w.Outstanding.Load() != 0 || !w.Epochs.TryLock() {
		return false
	}
	done := t.Locked && t.InEpoch.Load() != 0 && w.release(t)
	if done {
		t.Held = 0
		cpu.Release32(&t.InEpoch, 0)
		w.Epochs.EndLock(t)
	}
	w.Epochs.Unlock()
	return done
}

// release gives up t's lock, which is a full barrier even if no lock was taken.
func (w *Window) release(t *Target) bool {
	w.SyncForRaceDetector()
	released := (!w.Oversubscribed || w.Sync()) && t.LockBlock.tryUnlock(t.Held)
	w.completeBarrier()
	return released
}
