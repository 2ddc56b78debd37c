package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/covey-mpi/covey/internal/cpu"
)

// A latch is the engine's lock. Every call takes it and it is seldom contended, so
// it is made to cost one atomic instruction where a sync.Mutex costs two. The price
// is that unlocking wakes nobody: one contender watches it, and the rest queue.
type latch struct {
	held       atomic.Uint64
	contenders atomic.Int32 // a poller, which spins with the latch held, gives way to them
	queue      sync.Mutex
	// foreignThreads is [Config.ForeignThreads]. Those neither queue nor yield to goroutines.
	foreignThreads bool
}

const (
	latchSpins  = 100
	latchYields = 200
	latchNap    = 50 * time.Microsecond
)

func (l *latch) lock() {
	if !l.held.CompareAndSwap(0, 1) {
		l.contend()
	}
}

func (l *latch) tryLock() bool { return l.held.CompareAndSwap(0, 1) }

func (l *latch) unlock() { cpu.Release(&l.held, 0) }

func (l *latch) wanted() bool { return l.contenders.Load() != 0 }

func (l *latch) contend() {
	l.contenders.Add(1)
	if !l.foreignThreads {
		l.queue.Lock()
		defer l.queue.Unlock()
	}
	for tries := 0; l.held.Load() != 0 || !l.held.CompareAndSwap(0, 1); tries++ {
		switch {
		case tries < latchSpins:
			cpu.Pause()
		case tries > latchSpins+latchYields:
			time.Sleep(latchNap)
		case tries%16 == 0 && !l.foreignThreads:
			runtime.Gosched()
		default:
			cpu.Yield()
		}
	}
	l.contenders.Add(-1)
}

// relock takes the latch after those who are waiting for it.
func (l *latch) relock() {
	if l.wanted() {
		l.contend()
	} else {
		l.lock()
	}
}
