package progress

import (
	"runtime"
	"time"

	"github.com/covey-mpi/covey/internal/cpu"
)

// Locked is proof that a worker's lock is held. It is valid only during the call that it
// was passed to, in which the methods that take the lock must not be used.
type Locked struct{ w *Worker }

// Held returns the proof for a device, whose code always runs with the lock held.
func (w *Worker) Held() Locked { return Locked{w} }

// Do calls f with the worker locked.
func (w *Worker) Do(f func(Locked)) {
	w.lock()
	defer w.leave()
	f(Locked{w})
}

// A Call is one of the program's, which holds the lock until Leave.
type Call struct {
	Locked
	observed bool
}

// Enter begins a call of the program's on the general path.
func (w *Worker) Enter() Call {
	observed := w.config.Calls != nil && w.config.Calls.Enter()
	w.lock()
	return Call{Locked{w}, observed}
}

// Leave ends the call.
func (c Call) Leave() {
	if c.w.leave(); c.observed {
		c.w.config.Calls.Leave()
	}
}

// LeaveCore ends a fast path that began with [core.Core.TryEnter].
func (w *Worker) LeaveCore() {
	if w.core.OwesWakeUps() {
		w.unlock()
	} else {
		w.core.Unlock()
	}
}

// leave unlocks the worker at the end of a call that may have left work behind.
func (w *Worker) leave() {
	w.waiting.hints = 0
	if w.waiting.poller == nil && w.unfinished() {
		w.handOver()
	}
	w.unlock()
}

// A fast path spins for about as long as the policy does before it yields. It does not poll
// other transports meanwhile, so with those it spins less.
const coreSpins, coreSpinsAmongTransports = 512, 64

// unlock also tells the fast paths what they may do until the next lock.
func (w *Worker) unlock() {
	c := &w.core
	w.wakeSleepers()
	c.MayPoll = w.waiting.count == 0 && !w.background.armed && !w.unfinished()
	switch {
	case !c.MayPoll || w.policy.SharesCPU || w.waiting.concurrent > 0 || w.scopes.cancelled > 0:
		c.Spins = 0
	case c.OtherTransports:
		c.Spins = coreSpinsAmongTransports
	default:
		c.Spins = coreSpins
	}
	c.Unlock()
}

// wakeSleepers wakes the neighbours that a fast path has found asleep.
func (w *Worker) wakeSleepers() {
	if w.core.OwesWakeUps() {
		for _, proc := range w.core.TakeSleepers() {
			w.device.WakePeer(proc)
		}
	}
}

func (w *Worker) lock() {
	if !w.core.TryLock() {
		w.contend()
	}
}

// relock takes the lock after those who are waiting for it.
func (w *Worker) relock() {
	if w.core.Contended() || !w.core.TryLock() {
		w.contend()
	}
}

const (
	lockSpins  = 100
	lockYields = 200
	lockSleep  = 50 * time.Microsecond
)

// contend waits for the lock. Unlocking wakes nobody, so one goroutine watches it and the
// rest queue. C threads neither queue nor yield to goroutines.
func (w *Worker) contend() {
	w.core.Contenders.Add(1)
	if !w.config.ForeignThreads {
		w.queue.Lock()
		defer w.queue.Unlock()
	}
	for tries := 0; w.core.Held() || !w.core.TryLock(); tries++ {
		switch {
		case tries < lockSpins:
			cpu.Pause()
		case tries > lockSpins+lockYields:
			time.Sleep(lockSleep)
		case tries%16 == 0 && !w.config.ForeignThreads:
			runtime.Gosched()
		default:
			cpu.Yield()
		}
	}
	w.core.Contenders.Add(-1)
}
