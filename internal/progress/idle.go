package progress

import (
	"runtime"
	"time"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/progress/policy"
)

const (
	// wakePeersEvery makes the cost of waking a small part of a busy rank's time.
	wakePeersEvery = 4 * time.Millisecond

	spinsPerClock = 32
	movesPerClock = 256
	briefSpins    = 200
)

var epoch = time.Now()

// now returns the time since the process started. It is never zero.
func now() time.Duration { return time.Since(epoch) | 1 }

// A polling is one goroutine's run of polls.
type polling struct {
	wait  policy.Wait
	spins int // the futile polls since the last that moved
	moves int
}

// moved starts a new wait after a poll that found something.
func (w *Worker) moved(p *polling) {
	if *p = (polling{moves: p.moves + 1}); p.moves%movesPerClock == 0 {
		w.wakePeersPeriodically()
	}
}

// wakePeersPeriodically is for a rank that waits but is never idle for long.
func (w *Worker) wakePeersPeriodically() {
	if t := now(); t-w.waiting.wokePeers > wakePeersEvery {
		w.waiting.wokePeers = t
		w.device.WakePeers()
	}
}

// WakePeers wakes the peers that have left urgent messages unread, without the delay
// that a wait allows them.
func (l Locked) WakePeers() { l.w.device.WakePeers() }

// idle does what the policy says after a futile poll, and reports whether to poll
// again. It may unlock the worker meanwhile.
func (w *Worker) idle(p *polling) bool {
	others := w.waiting.concurrent > 0
	if p.spins++; p.spins%spinsPerClock != 0 && p.wait.Spinning() && !w.policy.SharesCPU && !others {
		cpu.Pause()
		return true
	}
	start, hints := now(), w.waiting.hints
	w.waiting.hints &^= policy.AwaitsOtherCPUs
	action := w.consult(p, &policy.Event{Kind: policy.FoundNothing, Now: start, OtherWaiters: others, Hints: hints})
	if w.act(action); action&policy.Yield != 0 {
		end := now()
		action = w.consult(p, &policy.Event{Kind: policy.Yielded, Now: end, Took: end - start, Hints: hints})
		if action&policy.Migrate != 0 {
			w.consult(p, &policy.Event{Kind: policy.Migrated, Now: end, Moved: cpu.Migrate(w.config.LocalRank)})
		}
	}
	return action&policy.Sleep == 0
}

// consult completes an event with the measurements that the policy needs, and asks it what to do.
func (w *Worker) consult(p *polling, e *policy.Event) policy.Action {
	needsCPU, needsRunnable := w.policy.Needs(&p.wait, e)
	if needsCPU {
		e.CPU = cpu.Current()
	}
	if needsRunnable {
		e.Runnable = cpu.Runnable()
	}
	return w.policy.Next(&p.wait, e)
}

func (w *Worker) act(action policy.Action) {
	if action&policy.WakePeers != 0 {
		w.device.WakePeers()
	}
	if action&(policy.Yield|policy.ToGoroutines) != 0 {
		w.yield(action&policy.ToGoroutines != 0)
	}
}

// yield offers the CPU to other goroutines, or else to other threads.
func (w *Worker) yield(toGoroutines bool) {
	w.unlock()
	if toGoroutines && !w.config.ForeignThreads {
		runtime.Gosched()
	} else {
		cpu.Yield()
	}
	w.relock()
}

// giveWay lets in the goroutines that want the lock or were just woken.
func (w *Worker) giveWay() {
	if w.core.Contended() || w.waiting.wokeOther {
		w.waiting.wokeOther = false
		w.yield(true)
	}
}

// Hint informs the wait policy. LongCopies holds until the call ends, and AwaitsOtherCPUs for one poll.
func (l Locked) Hint(h policy.Hints) { l.w.waiting.hints |= h }

// PollOnce polls, unless ready is true already, and returns ready's answer. It may
// unlock the worker meanwhile.
func (c Call) PollOnce(ready func() bool) bool { return c.w.pollOnce(ready) }

func (w *Worker) pollOnce(ready func() bool) bool {
	if ready() {
		return true
	}
	w.disarm()
	moved := w.progress()
	if moved {
		if w.core.FutileTests = 0; ready() {
			return true
		}
	}
	if w.wakePeersPeriodically(); moved {
		return false
	}
	if w.config.Calls != nil {
		w.config.Calls.Futile()
	}
	w.core.FutileTests++
	w.act(w.policy.AfterTests(w.core.FutileTests))
	return false
}

// spinBriefly polls for about as long as it would take to wake a goroutine.
func (w *Worker) spinBriefly(ready func() bool) {
	if w.waiting.poller != nil {
		return
	}
	w.disarm()
	for range briefSpins {
		if w.progress(); ready() || w.policy.SharesCPU {
			return
		}
	}
}
