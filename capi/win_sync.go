package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/rma"
)

// An Assertion is a set of the MPI_MODE flags for windows.
type Assertion int

// AsAssertion decodes an assertion.
func (c *Call) AsAssertion(p Param) Assertion {
	const known = abi.MPI_MODE_NOCHECK | abi.MPI_MODE_NOPRECEDE | abi.MPI_MODE_NOPUT | abi.MPI_MODE_NOSTORE | abi.MPI_MODE_NOSUCCEED
	flags := c.AsInt(p)
	if flags&^known != 0 {
		c.reject(p, errclass.Assert.Errorf("%#x is no assertion", flags))
	}
	return Assertion(flags)
}

// WinFence is MPI_Win_fence.
func WinFence(assert Assertion, w *Win) error {
	w.shortcut.close()
	return w.core.Fence(assert&abi.MPI_MODE_NOSUCCEED != 0)
}

// WinPost is MPI_Win_post.
func WinPost(g *Group, _ Assertion, w *Win) error { return w.core.Post(g.core) }

// WinStart is MPI_Win_start.
func WinStart(g *Group, _ Assertion, w *Win) error { return w.core.Start(g.core) }

// WinComplete is MPI_Win_complete.
func WinComplete(w *Win) error {
	w.shortcut.close()
	return w.core.Complete()
}

// WinWait is MPI_Win_wait.
func WinWait(w *Win) error { return w.core.Wait() }

// WinTest is MPI_Win_test.
func WinTest(w *Win, flag OutInt) error {
	done, err := w.core.Test()
	flag.SetBool(done)
	return err
}

// WinLock is MPI_Win_lock.
func WinLock(lockType, rank int, assert Assertion, w *Win) error {
	mode := rma.Exclusive
	if lockType == abi.MPI_LOCK_SHARED {
		mode = rma.Concurrent
	} else if lockType != abi.MPI_LOCK_EXCLUSIVE {
		return errclass.Locktype.Errorf("%d is neither MPI_LOCK_EXCLUSIVE nor MPI_LOCK_SHARED", lockType)
	}
	return w.shortcut.openUnless(w.core.Lock(rank, mode, assert&abi.MPI_MODE_NOCHECK != 0), rank)
}

// WinUnlock is MPI_Win_unlock.
func WinUnlock(rank int, w *Win) error {
	w.shortcut.close()
	err := w.core.Unlock(rank)
	if err == nil && rank != abi.MPI_PROC_NULL {
		w.shortcut.allowLock(w.core)
	}
	return err
}

// WinLockAll is MPI_Win_lock_all.
func WinLockAll(assert Assertion, w *Win) error {
	return w.core.LockAll(assert&abi.MPI_MODE_NOCHECK != 0)
}

// WinUnlockAll is MPI_Win_unlock_all.
func WinUnlockAll(w *Win) error {
	w.shortcut.close()
	return w.core.UnlockAll()
}

// WinFlush is MPI_Win_flush.
func WinFlush(rank int, w *Win) error { return w.core.Flush(rank) }

// WinFlushAll is MPI_Win_flush_all.
func WinFlushAll(w *Win) error { return w.core.FlushAll() }

// WinFlushLocal is MPI_Win_flush_local.
func WinFlushLocal(rank int, w *Win) error { return w.core.FlushLocal(rank) }

// WinFlushLocalAll is MPI_Win_flush_local_all.
func WinFlushLocalAll(w *Win) error { return w.core.FlushLocalAll() }

// WinSync is MPI_Win_sync.
func WinSync(w *Win) { w.core.Sync() }
