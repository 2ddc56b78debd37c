package comm

import (
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Two goroutines that race for a communicator may happen to run one after the other, for
// example if their threads share a CPU. No rank would then see both at once. So a call from
// a new goroutine first yields to the others, before it has sent anything.

const (
	// sleepTime is long enough for the system to run a thread that was waiting for the CPU.
	sleepTime = 100 * time.Microsecond
	// A correct program gains nothing by sleeping, so a token bucket limits it: sleepBurst
	// times at first, and then once in sleepPeriod.
	sleepPeriod = 20 * time.Millisecond
	sleepBurst  = 16
)

// sleeps is the process's token bucket.
var sleeps struct {
	sync.Mutex
	fullAt time.Time // when it will be full again
}

// yieldToCallers yields to any goroutine that is about to call, and reports whether one has.
func yieldToCallers(called func() bool) bool {
	if runtime.Gosched(); called() {
		return true
	}
	if !takeSleep() {
		return false
	}
	// time.Sleep would take a millisecond. A signal that cuts the sleep short does no harm.
	_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(sleepTime.Nanoseconds())))
	if runtime.Gosched(); !called() {
		return false
	}
	sleeps.Lock()
	defer sleeps.Unlock()
	sleeps.fullAt = time.Time{} // The program is wrong, so more sleeps are worth their cost.
	return true
}

func takeSleep() bool {
	sleeps.Lock()
	defer sleeps.Unlock()
	now := time.Now()
	debt := max(sleeps.fullAt.Sub(now), 0)
	if debt >= sleepBurst*sleepPeriod {
		return false
	}
	sleeps.fullAt = now.Add(debt + sleepPeriod)
	return true
}
