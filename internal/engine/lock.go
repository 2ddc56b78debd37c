package engine

import (
	"runtime"
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/cpu"
)

// A latch is the engine's lock. Every call takes it and it is seldom contended, so
// it is made to cost one atomic instruction where a sync.Mutex costs two. The price
// is that unlocking wakes nobody: one contender watches it, and the rest queue.
type latch struct {
	core  core.Core
	queue sync.Mutex
	// foreignThreads is [Config.ForeignThreads]. Those neither queue nor yield to goroutines.
	foreignThreads bool
}

const (
	latchSpins  = 100
	latchYields = 200
	latchNap    = 50 * time.Microsecond
)

func (l *latch) lock() {
	if !l.core.TryLock() {
		l.contend()
	}
}

func (l *latch) tryLock() bool { return l.core.TryLock() }

// Core returns the state of the fast paths.
func (e *Engine) Core() *core.Core { return &e.core }

func (e *Engine) unlock() {
	c := &e.core
	for ; c.OwedCount > 0; c.OwedCount-- {
		e.config.Host.Wake(c.Owed[c.OwedCount-1])
	}
	c.Observed, c.Spins = e.anyLost || e.config.Settings.Check || e.Trace() != nil, 512
	if e.sharesCPU || e.waiting.company > 0 || e.waiting.poller != nil || e.unfinished() {
		c.Spins = 0
	}
	c.Unlock()
}

func (l *latch) wanted() bool { return l.core.Contended() }

func (l *latch) contend() {
	l.core.Contenders.Add(1)
	if !l.foreignThreads {
		l.queue.Lock()
		defer l.queue.Unlock()
	}
	for tries := 0; l.core.Held() || !l.core.TryLock(); tries++ {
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
	l.core.Contenders.Add(-1)
}

// relock takes the latch after those who are waiting for it.
func (l *latch) relock() {
	if l.wanted() {
		l.contend()
	} else {
		l.lock()
	}
}
