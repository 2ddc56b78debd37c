package progress

import (
	"slices"
	"time"

	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/progress/policy"
)

// A waiter is a goroutine that waits for some number of operations.
type waiter struct {
	need   int
	signal chan struct{}
	parked bool
	// since is when it first parked, or zero.
	since      time.Duration
	prev, next *waiter
	// site is known once it has waited for a while.
	site    place.Site
	located bool

	operations []*Operation // some may have completed
	examineAt  time.Duration
	hasContext bool
}

// waiting is the worker's account of its waiters. One of them is the poller. The
// others are parked, or soon will be, and so is one that has polled in vain for long.
type waiting struct {
	count      int
	poller     *waiter
	lastParked *waiter
	free       *waiter
	wokeOther  bool
	hints      policy.Hints
	// concurrent is positive for some waits after two goroutines have waited at once.
	concurrent int
	deadlines  int           // waits that will end by themselves
	wokePeers  time.Duration // when wakePeersPeriodically last did
	status     Status        // of the fast request that is being reported
}

const concurrentWaits = 1024

func (w *Worker) newWaiter(need int) *waiter {
	t := w.waiting.free
	if t == nil {
		t = &waiter{signal: make(chan struct{}, 1)}
	}
	w.waiting.free = t.next
	t.need, t.since, t.operations = need, 0, t.operations[:0]
	return t
}

func (w *Worker) freeWaiter(t *waiter) { t.next, w.waiting.free = w.waiting.free, t }

func (op *Operation) addWaiter(t *waiter) {
	if op.adopt().waiter != nil {
		op.others = append(op.others, op.waiter)
	}
	op.waiter, t.operations = t, append(t.operations, op)
}

func (op *Operation) removeWaiter(t *waiter) {
	op.others = slices.DeleteFunc(op.others, func(other *waiter) bool { return other == t })
	if op.waiter == t {
		op.popWaiter()
	}
}

func (op *Operation) popWaiter() *waiter {
	t := op.waiter
	op.waiter = nil
	if last := len(op.others) - 1; last >= 0 {
		op.waiter, op.others = op.others[last], op.others[:last]
	}
	return t
}

func (w *Worker) notifyWaiters(op *Operation) {
	op.setReported()
	for op.waiter != nil {
		t := op.popWaiter()
		if t.need--; t.need == 0 && t.parked {
			w.unpark(t)
			w.waiting.wokeOther = true
		}
	}
}

// wait returns true when t's need is met, or false once expired is closed.
//
// The newest waiter takes over the polling, so a goroutine that waits for a
// rare message does not stand between a busy one and its messages.
func (w *Worker) wait(t *waiter, expired <-chan struct{}) bool {
	w.waiting.count++
	defer func() { w.waiting.count-- }()
	if t.hasContext = expired != nil; len(w.scopes.of) > 0 {
		defer w.enterScopes(t)()
	}
	if w.waiting.poller != nil {
		w.waiting.concurrent = concurrentWaits
	} else if w.waiting.concurrent > 0 {
		w.waiting.concurrent--
	}
	for first := true; t.need > 0; first = false {
		if isClosed(expired) {
			return false
		}
		if first || w.waiting.poller == nil {
			w.waiting.poller = t
			w.disarm()
			w.poll(t, expired)
			if w.waiting.poller == t {
				w.waiting.poller = nil
				if t.need <= 0 || isClosed(expired) || !w.arm() {
					continue
				}
			}
		}
		if t.need > 0 {
			w.park(t, expired)
		}
	}
	return true
}

// poll advances the worker until t is satisfied or replaced, or it is time to sleep.
func (w *Worker) poll(t *waiter, expired <-chan struct{}) {
	var p polling
	for {
		if w.progress() {
			w.moved(&p)
		} else if !w.idle(&p) {
			return
		}
		if t.need <= 0 {
			return
		}
		if w.giveWay(); t.need <= 0 || w.waiting.poller != t && !w.keepsPolling(t) || isClosed(expired) {
			return
		}
	}
}

// keepsPolling reports whether a poller that was replaced should carry on. Parking a
// C thread and waking it take several thread switches, so those take turns instead.
func (w *Worker) keepsPolling(t *waiter) bool {
	if w.config.ForeignThreads && w.waiting.poller == nil {
		w.waiting.poller = t
		w.disarm()
	}
	return w.config.ForeignThreads
}

func isClosed(c <-chan struct{}) bool {
	if c == nil {
		return false
	}
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (w *Worker) park(t *waiter, expired <-chan struct{}) {
	if t.since == 0 {
		t.since, t.site, t.located = now(), place.Site{}, false
		t.examineAt = t.since + w.stalls.first
	}
	if w.stalls.first != 0 {
		w.examineBy(t.examineAt)
	}
	// A waiter that only makes way for another poller does not pay for finding its site.
	if !t.located && (w.background.armed || now()-t.since >= policy.SleepAfter) {
		t.site, t.located = place.Here(), true
	}
	t.parked, t.prev, t.next = true, w.waiting.lastParked, nil
	if t.prev != nil {
		t.prev.next = t
	}
	w.waiting.lastParked = t
	if w.waiting.poller == nil && !w.background.armed {
		w.handOver()
	}
	w.unlock()
	select {
	case <-t.signal:
		w.lock()
	case <-expired:
		w.lock()
		if t.parked {
			w.unpark(t)
		}
		<-t.signal
	}
	w.policy.Next(nil, &policy.Event{Kind: policy.Woke, Now: now()})
}

func (w *Worker) unpark(t *waiter) {
	if t.prev != nil {
		t.prev.next = t.next
	}
	if t.next != nil {
		t.next.prev = t.prev
	} else {
		w.waiting.lastParked = t.prev
	}
	t.parked = false
	t.signal <- struct{}{}
}
