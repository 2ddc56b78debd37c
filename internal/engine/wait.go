package engine

import (
	"slices"
	"time"
)

// A waiter is a goroutine that waits for some number of requests.
type waiter struct {
	need   int
	signal chan struct{}
	parked bool
	// since is when it first parked, or zero.
	since      time.Duration
	prev, next *waiter
	whereabouts
}

// waiting is the engine's account of its waiters. One of them is the poller. The
// others are parked, or soon will be, and so is one that has polled in vain for long.
type waiting struct {
	poller     *waiter
	lastParked *waiter
	free       *waiter
	wokeOther  bool
	caughtUp   bool // with a burst of messages, during this call
	// company is positive for some waits after two goroutines have waited at once.
	company int
	// futile counts the tests in a row that found nothing.
	futile int
	peeks  uint
	// reminded is when remind last nudged.
	reminded time.Duration
}

func (e *Engine) newWaiter(need int) *waiter {
	w := e.waiting.free
	if w == nil {
		w = &waiter{signal: make(chan struct{}, 1)}
	}
	e.waiting.free = w.next
	w.need, w.since = need, 0
	return w
}

func (e *Engine) freeWaiter(w *waiter) { w.next, e.waiting.free = e.waiting.free, w }

func (r *request) addWaiter(w *waiter) {
	if r.waiter != nil {
		r.others = append(r.others, r.waiter)
	}
	r.waiter = w
}

func (r *request) removeWaiter(w *waiter) {
	r.others = slices.DeleteFunc(r.others, func(other *waiter) bool { return other == w })
	if r.waiter == w {
		r.popWaiter()
	}
}

func (r *request) popWaiter() *waiter {
	w := r.waiter
	r.waiter = nil
	if last := len(r.others) - 1; last >= 0 {
		r.waiter, r.others = r.others[last], r.others[:last]
	}
	return w
}

func (e *Engine) notifyWaiters(r *request) {
	r.reported = true
	for r.waiter != nil {
		w := r.popWaiter()
		if w.need--; w.need == 0 && w.parked {
			e.unpark(w)
			e.waiting.wokeOther = true
		}
	}
}

// wait returns true when w's need is met, or false once expired is closed.
//
// The newest waiter takes over the polling, so a goroutine that waits for a
// rare message does not stand between a busy one and its messages.
func (e *Engine) wait(w *waiter, expired <-chan struct{}) bool {
	if e.waiting.poller != nil {
		e.waiting.company = companyWaits
	} else if e.waiting.company > 0 {
		e.waiting.company--
	}
	for first := true; w.need > 0; first = false {
		if expired != nil && isClosed(expired) {
			return false
		}
		if first || e.waiting.poller == nil {
			e.waiting.poller = w
			e.disarm()
			e.poll(w, expired)
			if e.waiting.poller == w {
				e.waiting.poller = nil
				if w.need <= 0 || expired != nil && isClosed(expired) || !e.arm() {
					continue
				}
			}
		}
		if w.need > 0 {
			e.park(w, expired)
		}
	}
	return true
}

// poll advances the engine until w is satisfied, replaced or out of patience.
func (e *Engine) poll(w *waiter, expired <-chan struct{}) {
	var p patience
	for {
		if e.waiting.caughtUp {
			e.fallBehind()
		}
		if finished := e.finished; e.progress() {
			e.renew(&p)
			e.waiting.caughtUp = e.posted.Len() >= burstLength && e.finished-finished-1 < burstLength
		} else if !e.idle(&p) {
			return
		}
		if w.need <= 0 {
			return
		}
		if e.wanted() || e.waiting.wokeOther {
			e.giveWay()
		}
		if w.need <= 0 || e.waiting.poller != w && !e.pollsBeside(w) || expired != nil && isClosed(expired) {
			return
		}
	}
}

// pollsBeside reports whether a poller that was replaced should carry on. Parking a
// C thread and waking it take several thread switches, so those take turns instead.
func (e *Engine) pollsBeside(w *waiter) bool {
	if e.foreignThreads && e.waiting.poller == nil {
		e.waiting.poller = w
		e.disarm()
	}
	return e.foreignThreads
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (e *Engine) park(w *waiter, expired <-chan struct{}) {
	e.locate(w)
	if w.since == 0 {
		w.since = now()
	}
	w.parked, w.prev, w.next = true, e.waiting.lastParked, nil
	if w.prev != nil {
		w.prev.next = w
	}
	e.waiting.lastParked = w
	if e.waiting.poller == nil && !e.background.armed {
		e.handOver()
	}
	e.unlock()
	select {
	case <-w.signal:
		e.lock()
	case <-expired:
		e.lock()
		if w.parked {
			e.unpark(w)
		}
		<-w.signal
	}
}

func (e *Engine) unpark(w *waiter) {
	if w.prev != nil {
		w.prev.next = w.next
	}
	if w.next != nil {
		w.next.prev = w.prev
	} else {
		e.waiting.lastParked = w.prev
	}
	w.parked = false
	w.signal <- struct{}{}
}

// leave unlocks the engine at the end of a call that may have left work behind.
func (e *Engine) leave() {
	e.waiting.caughtUp, e.bulky = false, false
	if e.waiting.poller == nil && e.unfinished() {
		e.handOver()
	}
	e.unlock()
}

// glance polls once, unless ready is true already, and returns ready's answer.
func (e *Engine) glance(ready func() bool) bool {
	if ready() {
		return true
	}
	e.disarm()
	moved := e.progress()
	if moved {
		if e.waiting.futile = 0; ready() {
			return true
		}
	}
	if e.remind(); moved {
		return false
	}
	// A loop of tests is a wait by other means, and owes the same courtesies.
	e.waiting.futile++
	if e.Trace() != nil {
		e.Trace().Futile()
	}
	if e.waiting.futile%testsPerNudge == 0 {
		e.nudge()
	}
	if e.sharesCPU || e.waiting.futile%testsPerYield == 0 {
		e.yield(e.config.InProcess)
	}
	return false
}

// spinBriefly polls for about as long as it would take to wake a goroutine.
func (e *Engine) spinBriefly(ready func() bool) {
	if e.waiting.poller != nil {
		return
	}
	e.disarm()
	for range briefSpins {
		if e.progress(); ready() || e.sharesCPU {
			return
		}
	}
}

// progress does all the work that can be done now, and reports whether there was any.
func (e *Engine) progress() bool {
	if e.broken != nil {
		return e.failAll()
	}
	moved := false
	for _, t := range e.transports {
		if t.Poll() {
			moved = true
		}
	}
	if len(e.transfers) > 0 && e.pollTransfers() {
		moved = true
	}
	if len(e.busy) > 0 && e.drainOutboxes() {
		moved = true
	}
	if !e.callbacks.empty() {
		e.runCallbacks()
		moved = true
	}
	if len(e.tasks) > 0 && e.advanceTasks() {
		moved = true
	}
	e.background.polled = true
	if !moved {
		e.background.rung = false
	}
	return moved
}
