package engine

import "context"

// engineOf returns the engine of the requests, or nil if all are zero values.
func engineOf(requests []Request) *Engine {
	for _, r := range requests {
		if r.slot != nil {
			return r.slot.engine
		}
	}
	return nil
}

// SameEngine reports whether r and other can be waited for together.
func (r Request) SameEngine(other Request) bool {
	return r.slot == nil || other.slot == nil || r.slot.engine == other.slot.engine
}

// Await waits until need of the active requests are complete, or all of them if
// there are fewer. It reports none of them. Its only error is that of ctx.
func Await(ctx context.Context, requests []Request, need int) error {
	e := engineOf(requests)
	if e == nil {
		return nil
	}
	if e.Trace().Enter() {
		defer e.Trace().Leave()
	}
	e.lock()
	defer e.leave()
	if _, timed := ctx.Deadline(); timed {
		e.watch.deadlines++
		defer e.watch.endDeadline()
	}
	if !e.await(requests, need, ctx.Done()) {
		return ctx.Err()
	}
	return nil
}

func (e *Engine) await(requests []Request, need int, expired <-chan struct{}) bool {
	pending := 0
	for _, handle := range requests {
		switch r := handle.current(); {
		case r == nil:
		case !r.ready():
			pending++
		case need > 0:
			r.reported = true // A cancel must not make it pending again.
			need--
		}
	}
	if need = min(need, pending); need == 0 {
		return true
	}
	w := e.newWaiter(need)
	for _, handle := range requests {
		if r := handle.current(); r != nil && !r.ready() {
			r.addWaiter(w)
		}
	}
	satisfied := e.wait(w, expired)
	if !satisfied || need < pending {
		for _, handle := range requests {
			if r := handle.current(); r != nil {
				r.removeWaiter(w)
			}
		}
	}
	e.freeWaiter(w)
	return satisfied
}

// A Report receives the outcome of requests[index]. It runs with the engine
// locked, so it must not call the engine, and status is valid only meanwhile.
type Report func(index int, status *Status, err error)

// WaitAll waits for every request, and reports each in order.
func WaitAll(requests []Request, report Report) { waitAll(requests, report, true) }

// WaitAllQuietly is WaitAll, but need not report a request that has succeeded and, if it is
// a receive, has just filled its buffer.
func WaitAllQuietly(requests []Request, report Report) { waitAll(requests, report, false) }

func waitAll(requests []Request, report Report, everyOne bool) {
	e := engineOf(requests)
	if e == nil {
		for i := range requests {
			report(i, &emptyStatus, nil)
		}
		return
	}
	if e.Trace().Enter() {
		defer e.Trace().Leave()
	}
	e.lock()
	defer e.leave()
	// One by one, so that early requests are released while later ones travel.
	for i, handle := range requests {
		if r := handle.slot; handle.live() && r.awaits == 0 && r.extras == nil { // The path of most requests.
			if everyOne || r.err != nil || r.kind == Receiving && r.status.Size != r.data.Size {
				report(i, &r.status, r.err)
			}
			r.expire()
			e.recycle(r)
			continue
		}
		for !handle.ready() {
			e.await(requests[i:i+1], 1, nil)
		}
		e.reportOne(i, handle.current(), report)
	}
}

func (e *Engine) reportOne(index int, r *request, report Report) {
	if r == nil {
		report(index, &emptyStatus, nil)
		return
	}
	if r.extras != nil {
		e.observeResult(r)
	}
	report(index, &r.status, r.err)
	r.reported = true
	e.release(r)
}

// TestAll reports every request in order if all are complete, and else none.
func TestAll(requests []Request, report Report) bool {
	e := engineOf(requests)
	if e == nil {
		WaitAll(requests, report)
		return true
	}
	if e.Trace().Enter() {
		defer e.Trace().Leave()
	}
	e.lock()
	defer e.leave()
	complete := e.glance(func() bool {
		for _, r := range requests {
			if !r.ready() {
				return false
			}
		}
		return true
	})
	for i := 0; complete && i < len(requests); i++ {
		e.reportOne(i, requests[i].current(), report)
	}
	return complete
}

// NoneActive is what WaitSome and TestSome return if there is nothing to wait for.
const NoneActive = -1

// WaitSome waits for one of the active requests. It reports those that are
// complete, up to limit, and returns their number.
func WaitSome(requests []Request, limit int, report Report) int {
	return some(requests, limit, report, true)
}

// TestSome is WaitSome without the wait.
func TestSome(requests []Request, limit int, report Report) int {
	return some(requests, limit, report, false)
}

func some(requests []Request, limit int, report Report, wait bool) int {
	e := engineOf(requests)
	if e == nil {
		return NoneActive
	}
	if e.Trace().Enter() {
		defer e.Trace().Leave()
	}
	e.lock()
	defer e.leave()
	count := 0
	collect := func() bool {
		count = e.collect(requests, limit, report)
		return count != 0
	}
	if !wait {
		e.glance(collect)
		return count
	}
	for !collect() {
		e.await(requests, 1, nil)
	}
	return count
}

func (e *Engine) collect(requests []Request, limit int, report Report) int {
	count := NoneActive
	for i, handle := range requests {
		r := handle.current()
		if r == nil {
			continue
		}
		if count = max(count, 0); r.ready() {
			e.reportOne(i, r, report)
			if count++; count == limit {
				break
			}
		}
	}
	return count
}
