package rma

import (
	"errors"
	"math"
	"runtime"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/internal/core/window"
	"github.com/covey-mpi/covey/internal/cpu"
)

// anyOwner is what every rank writes into an accumulate lock, unless the job survives
// deaths. Ranks then write their process ids, so that a dead rank's lock can be taken over.
const anyOwner = math.MaxUint32

// beginAtomic takes an accumulate lock. It spins, since nobody holds one for long.
func (w *Window) beginAtomic(c *window.LockBlock) {
	const spinsPerYield, yieldsPerSleep = 256, 1024
	for spins := 1; ; spins++ {
		switch owner := c.AccumulateLock.Load(); {
		case owner == 0 && w.core.TryBeginAtomic(c, 0):
			return
		case spins%(spinsPerYield*yieldsPerSleep) == 0:
			if time.Sleep(time.Millisecond); isDead(owner) && w.core.TryBeginAtomic(c, owner) {
				return
			}
		case spins%spinsPerYield == 0:
			yield()
		}
	}
}

func isDead(owner uint32) bool {
	return owner != 0 && owner != anyOwner && errors.Is(syscall.Kill(int(owner), 0), syscall.ESRCH)
}

// yield offers the CPU to other goroutines and to other processes.
func yield() {
	runtime.Gosched()
	cpu.Yield()
}
