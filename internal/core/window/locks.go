package window

import (
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
)

// A LockBlock is a target's two locks, each on its own cache line. It lies in registered
// memory, so origins take them without the target's help.
type LockBlock struct {
	// AccumulateLock makes accumulates atomic. It is zero, or the holder's [Window.Owner].
	AccumulateLock atomic.Uint32
	_              [60]byte
	// Lock is that of MPI_Win_lock: the sum of the holders' lock types, and [Queued].
	Lock atomic.Uint64
	_    [56]byte
}

// The layout of a LockBlock, in bytes.
const (
	LockBlockSize = int(unsafe.Sizeof(LockBlock{}))
	LockOffset    = int(unsafe.Offsetof(LockBlock{}.Lock))
)

// LockBlockIn views a block as a LockBlock. The block must be aligned to 8 bytes.
func LockBlockIn(block []byte) *LockBlock { return (*LockBlock)(start(block[:LockBlockSize])) }

// TryBeginAtomic takes c's accumulate lock from its owner, which is 0 unless that has died.
func (w *Window) TryBeginAtomic(c *LockBlock, owner uint32) bool {
	taken := c.AccumulateLock.CompareAndSwap(owner, w.Owner)
	w.SyncForRaceDetector()
	return taken
}

// EndAtomic releases c's accumulate lock.
func (w *Window) EndAtomic(c *LockBlock) {
	w.SyncForRaceDetector()
	cpu.Release32(&c.AccumulateLock, 0)
}

// A LockType is MPI_LOCK_EXCLUSIVE or MPI_LOCK_SHARED, as what a holder adds to the lock.
type LockType uint8

// The lock types.
const (
	LockExclusive LockType = 2
	LockShared    LockType = 4
)

// Queued is the bit of a lock that says that ranks wait for it at the target.
const Queued = 1

// Grantable reports whether a lock in this state can be taken. Only a request that may
// overtake passes the ranks that are queued.
func (lt LockType) Grantable(state uint64, overtake bool) bool {
	if overtake {
		state &^= Queued
	}
	return state == 0 || lt == LockShared && state&uint64(LockExclusive|Queued) == 0
}

// TryLock takes the lock if it is grantable.
func (c *LockBlock) TryLock(lt LockType, overtake bool) bool {
	for {
		state := c.Lock.Load()
		if !lt.Grantable(state, overtake) {
			return false
		}
		if c.Lock.CompareAndSwap(state, state+uint64(lt)) {
			return true
		}
	}
}

// Unlock releases the lock and returns its new state. If that is [Queued], the target
// must be told to grant it.
func (c *LockBlock) Unlock(lt LockType) uint64 { return c.Lock.Add(-uint64(lt)) }

// tryUnlock is Unlock if nobody is queued.
func (c *LockBlock) tryUnlock(lt LockType) bool {
	state := c.Lock.Load() &^ Queued
	return c.Lock.CompareAndSwap(state, state-uint64(lt))
}
