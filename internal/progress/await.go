package progress

import (
	"context"
	"slices"

	"github.com/covey-mpi/covey/internal/core"
)

// workerOf returns the worker of the requests, or nil if all are zero values.
func workerOf(requests []Request) *Worker {
	for _, r := range requests {
		if r.op != nil {
			return r.op.worker
		}
	}
	return nil
}

// SameWorker reports whether r and other can be waited for together.
func (r Request) SameWorker(other Request) bool {
	return r.op == nil || other.op == nil || r.op.worker == other.op.worker
}

// Await waits until need of the active requests are complete, or all of them if
// there are fewer. It reports none of them. Its only error is that of ctx.
func Await(ctx context.Context, requests []Request, need int) error {
	w := workerOf(requests)
	if w == nil {
		return nil
	}
	defer w.Enter().Leave()
	if _, timed := ctx.Deadline(); timed {
		w.waiting.deadlines++
		defer func() { w.waiting.deadlines-- }()
	}
	if !w.await(requests, need, ctx.Done()) {
		return ctx.Err()
	}
	return nil
}

func (w *Worker) await(requests []Request, need int, expired <-chan struct{}) bool {
	pending := 0
	for _, r := range requests {
		switch op := r.current(); {
		case op == nil:
		case !op.Ready():
			pending++
		case need > 0:
			op.adopt().setReported() // A cancel must not make it pending again.
			need--
		}
	}
	if need = min(need, pending); need == 0 {
		return true
	}
	t := w.newWaiter(need)
	for _, r := range requests {
		if op := r.current(); op != nil && !op.Ready() {
			op.addWaiter(t)
		}
	}
	satisfied := w.wait(t, expired)
	if !satisfied || need < pending {
		for _, r := range requests {
			if op := r.current(); op != nil {
				op.removeWaiter(t)
			}
		}
	}
	w.freeWaiter(t)
	return satisfied
}

// A Report receives the outcome of requests[index]. It runs with the worker
// locked, so it must not call the worker, and status is valid only meanwhile.
type Report func(index int, status *Status, err error)

// report reports a ready operation, which may be nil, and releases it.
func (w *Worker) report(index int, op *Operation, report Report) {
	status, err := w.result(op)
	if report(index, status, err); op != nil {
		op.release()
	}
}

// WaitAll waits for every request, and reports each in order. It goes one by one, so that
// early requests are released while later ones travel.
func WaitAll(requests []Request, report Report) {
	w, i := workerOf(requests), 0
	if w == nil {
		for i := range requests {
			report(i, &emptyStatus, nil)
		}
		return
	}
	if w.core.TryEnter() {
		for ; i < len(requests); i++ {
			op := requests[i].current()
			if op != nil && !w.core.Wait(&op.Slot) {
				break
			}
			w.report(i, op, report)
		}
		if w.LeaveCore(); i == len(requests) {
			return
		}
	}
	defer w.Enter().Leave()
	for ; i < len(requests); i++ {
		w.awaitOne(requests[i])
		w.report(i, requests[i].current(), report)
	}
}

// A Releaser is a fast path that completes requests whose outcome is plain: they have
// succeeded and, if they are receives, have just filled their buffers.
type Releaser struct{ w *Worker }

// EnterCore begins a fast path for requests like r. If it reports true, the caller must Leave.
func (r Request) EnterCore() (Releaser, bool) {
	if r.op == nil {
		return Releaser{}, false
	}
	return Releaser{r.op.worker}, r.op.worker.core.TryEnter()
}

// Release waits a short while for r, and releases it if its outcome is plain. It reports
// whether r is inactive now.
func (f Releaser) Release(r Request) bool {
	if r.op != nil && r.op.worker != f.w {
		return false
	}
	op := r.current()
	if op == nil {
		return true
	}
	if !f.w.core.Wait(&op.Slot) || op.Kind != core.Sending && !op.Filled() {
		return false
	}
	op.release()
	return true
}

// Leave ends the fast path.
func (f Releaser) Leave() { f.w.LeaveCore() }

// TestAll reports every request in order if all are complete, and else none.
func TestAll(requests []Request, report Report) bool {
	w := workerOf(requests)
	if w == nil {
		WaitAll(requests, report)
		return true
	}
	complete := false
	w.pollFor(requests, false, func() bool {
		complete = !slices.ContainsFunc(requests, func(r Request) bool { return !r.ready() })
		for i := 0; complete && i < len(requests); i++ {
			w.report(i, requests[i].current(), report)
		}
		return complete
	})
	return complete
}

// pollFor polls once, or if wait is true for as long as it takes, until done reports true.
// That depends on the completion of some of the requests.
func (w *Worker) pollFor(requests []Request, wait bool, done func() bool) {
	if w.core.TryEnter() {
		answered := done()
		if !answered && !slices.ContainsFunc(requests, Request.needsGeneralPath) {
			completed, ok := w.core.PollAny(wait)
			answered = completed && done() || ok && !wait
		}
		if w.LeaveCore(); answered {
			return
		}
	}
	defer w.Enter().Leave()
	if !wait {
		w.pollOnce(done)
		return
	}
	for !done() {
		w.await(requests, 1, nil)
	}
}

func (r Request) needsGeneralPath() bool {
	op := r.current()
	return op != nil && !op.worker.core.ShmOnly(&op.Slot)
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
	w := workerOf(requests)
	if w == nil {
		return NoneActive
	}
	count := 0
	w.pollFor(requests, wait, func() bool {
		count = w.collect(requests, limit, report)
		return count != 0
	})
	return count
}

func (w *Worker) collect(requests []Request, limit int, report Report) int {
	count := NoneActive
	for i, r := range requests {
		op := r.current()
		if op == nil {
			continue
		}
		if count = max(count, 0); op.Ready() {
			w.report(i, op, report)
			if count++; count == limit {
				break
			}
		}
	}
	return count
}
