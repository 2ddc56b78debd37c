package rma

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// A hold is an origin's claim on one target's lock.
type hold struct {
	locked bool // by Lock; Window.mu guards it
	mode   Mode // what the origin has added to the target's lock, or zero
	// deferred says that LockAll has left this lock to the first access.
	deferred  atomic.Bool
	acquiring sync.Mutex
}

// lockSpins outlasts a short critical section, at less than the cost of queueing.
const lockSpins = 2000

// Lock begins access to one rank. An unchecked lock relies on the caller's word
// that none conflicts.
func (w *Window) Lock(rank int, mode Mode, unchecked bool) error {
	if w.trace.Enter() {
		return trace.After(w.trace, w.Lock(rank, mode, unchecked))
	}
	if rank == engine.ProcNull {
		return nil
	}
	t, err := w.target(rank)
	if err == nil {
		err = w.beginLock(t)
	}
	if err != nil {
		return err
	}
	if !unchecked {
		if err := w.acquire(t, mode, lock); err != nil {
			w.endLock(t)
			return err
		}
	}
	t.admitted.Store(true)
	return nil
}

// Adopt is [Window.Lock] for a lock that has been taken through [Window.Control].
func (w *Window) Adopt(rank int, mode Mode) error {
	err := w.Lock(rank, mode, true)
	if err == nil {
		w.targets[rank].hold.mode = mode
	}
	return err
}

func (w *Window) beginLock(t *target) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	e := &w.epochs
	if t.hold.locked {
		return e.refuse(fmt.Sprint("lock rank ", t.rank), "this process holds that lock already")
	}
	if e.locks == 0 {
		if err := e.beginAccess("lock a rank"); err != nil {
			return err
		}
	}
	t.hold.locked = true
	e.locks++
	return nil
}

func (w *Window) endLock(t *target) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t.hold.locked = false
	w.epochs.locks--
}

// acquire takes a target's lock: directly if it is free, or else in turn from the server.
func (w *Window) acquire(t *target, mode Mode, how verb) error {
	for spins := 0; t.control != nil && spins < lockSpins; spins++ {
		if t.control.tryLock(mode, how == lockOvertaking) {
			t.hold.mode = mode
			w.showOrder()
			return nil
		}
		if w.crowded {
			break
		}
	}
	w.tell(t, how, mode)
	err := w.wait(t, w.signals.Irecv(&engine.Incoming{Source: t.rank, Tag: tagGrant}))
	if err == nil {
		t.hold.mode = mode
	}
	return err
}

// claim takes a lock that LockAll deferred.
func (w *Window) claim(t *target) error {
	if !t.hold.deferred.Load() {
		return nil
	}
	t.hold.acquiring.Lock()
	defer t.hold.acquiring.Unlock()
	if !t.hold.deferred.Load() {
		return nil
	}
	err := w.acquire(t, Concurrent, lockOvertaking)
	t.hold.deferred.Store(err != nil)
	return err
}

// releaseAfterAccesses releases a lock that only the server can reach, after what was sent before.
func (w *Window) releaseAfterAccesses(t *target) {
	if t.hold.mode != 0 && t.control == nil {
		w.tell(t, unlock, t.hold.mode)
		t.hold.mode = 0
	}
}

// releaseNow releases a neighbour's lock, once the accesses under it are complete.
func (w *Window) releaseNow(t *target) error {
	w.showOrder()
	mode := t.hold.mode
	if t.hold.mode = 0; mode == 0 || !t.control.unlock(mode) {
		return nil
	}
	w.tell(t, handOn, 0)
	return w.settle(t, remotely) // Only a rank that waits wakes a server.
}

// Unlock completes the accesses to a rank, and ends what [Window.Lock] began.
func (w *Window) Unlock(rank int) error {
	if w.trace.Enter() {
		return trace.After(w.trace, w.Unlock(rank))
	}
	if rank == engine.ProcNull {
		return nil
	}
	t, err := w.target(rank)
	if err != nil {
		return err
	}
	w.mu.Lock()
	if !t.hold.locked || !t.admitted.Swap(false) {
		defer w.mu.Unlock()
		return w.epochs.refuse(fmt.Sprint("unlock rank ", rank), "it is not locked")
	}
	w.mu.Unlock()
	w.releaseAfterAccesses(t)
	err = cmp.Or(w.settle(t, remotely), w.releaseNow(t))
	w.endLock(t)
	w.Sync()
	return err
}

// LockAll begins concurrent access to all ranks. It overtakes ranks that wait
// for an exclusive lock, since waiting behind them at two targets could deadlock.
func (w *Window) LockAll(unchecked bool) error {
	if w.trace.Enter() {
		return trace.After(w.trace, w.LockAll(unchecked))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.epochs.beginAccess("lock all ranks")
	if err != nil {
		return err
	}
	for rank := 0; rank < len(w.targets) && !unchecked && err == nil; rank++ {
		if t := &w.targets[rank]; t.control == nil {
			t.hold.deferred.Store(true)
		} else {
			err = w.acquire(t, Concurrent, lockOvertaking)
		}
	}
	if err != nil {
		return cmp.Or(err, w.releaseAll())
	}
	w.epochs.lockedAll = true
	w.open.Store(true)
	return nil
}

// UnlockAll completes all accesses, and ends what [Window.LockAll] began.
func (w *Window) UnlockAll() error {
	if w.trace.Enter() {
		return trace.After(w.trace, w.UnlockAll())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.epochs.lockedAll {
		return w.epochs.refuse("unlock all ranks", "they are not locked")
	}
	w.epochs.lockedAll = false
	w.open.Store(false)
	return w.releaseAll()
}

func (w *Window) releaseAll() error {
	for rank := range w.targets {
		w.targets[rank].hold.deferred.Store(false)
		w.releaseAfterAccesses(&w.targets[rank])
	}
	err := w.settleAll(remotely)
	for rank := range w.targets {
		err = cmp.Or(err, w.releaseNow(&w.targets[rank]))
	}
	w.Sync()
	return err
}
