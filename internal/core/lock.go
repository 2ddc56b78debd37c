package core

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/cpu"
)

// A Lock is a spin lock that costs one atomic instruction, where a sync.Mutex costs two.
// Unlocking wakes nobody. Package progress has the way to wait for it.
type Lock struct {
	held atomic.Uint64
	// Contenders counts those who wait for the lock. A poller, which spins with the
	// lock held, gives way to them.
	Contenders atomic.Int32
}

// TryLock takes the lock if it is free.
func (l *Lock) TryLock() bool { return l.held.CompareAndSwap(0, 1) }

// Unlock frees the lock.
func (l *Lock) Unlock() { cpu.Release(&l.held, 0) }

// Held reports whether somebody has the lock.
func (l *Lock) Held() bool { return l.held.Load() != 0 }

// Contended reports whether somebody waits for the lock.
func (l *Lock) Contended() bool { return l.Contenders.Load() != 0 }
