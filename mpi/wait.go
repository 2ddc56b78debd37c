package mpi

import (
	"context"
	"errors"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/observe/trace"
	"github.com/covey-mpi/covey/internal/progress"
)

// What [WaitAny] and [TestAny] return in place of an index.
const (
	NoneActive   = -1 // every request is inactive
	NoneComplete = -2
)

// A Completion is the outcome of one of several requests.
type Completion struct {
	Index  int
	Status Status
	Err    error
}

// StartAll starts each request, and returns the errors of those it could not.
func StartAll(requests ...Request) error {
	if t := traceOf(requests); t.Enter() {
		return trace.After(t, StartAll(requests...))
	}
	var errs []error
	for _, r := range requests {
		if err := r.Start(); err != nil {
			errs = append(errs, err)
		}
	}
	return joined(errs)
}

// batch is how many requests are converted on the stack.
const batch = 64

// WaitAll waits for every request, also after one has failed, and returns all their errors.
func WaitAll(requests ...Request) error {
	if requests = releasePlain(requests); len(requests) == 0 {
		return nil
	}
	return waitAll(requests)
}

// releasePlain completes requests from the last one back, while the fast path can, and
// returns the rest. Programs tend to list sends last, and messages to arrive in order, so
// the sends are dealt with while one poll takes in all the messages.
func releasePlain(requests []Request) []Request {
	n := len(requests)
	if n == 0 {
		return nil
	}
	if fast, ok := requests[n-1].core.EnterCore(); ok {
		for n > 0 && requests[n-1].plain() && fast.Release(requests[n-1].core) {
			n--
		}
		fast.Leave()
	}
	return requests[:n]
}

func waitAll(requests []Request) error {
	if len(requests) > batch && traceOf(requests).Enter() {
		return trace.After(traceOf(requests), waitAll(requests))
	}
	var errs []error
	var space [batch]progress.Request
	for len(requests) > 0 {
		n := 0
		for ; n < min(batch, len(requests)) && requests[n].plain() && requests[n].comm == requests[0].comm; n++ {
			space[n] = requests[n].core
		}
		if n == 0 {
			if _, err := requests[0].Wait(); err != nil {
				errs = append(errs, err)
			}
			n = 1
		} else {
			progress.WaitAll(space[:n], func(i int, raw *progress.Status, err error) {
				if _, err := requests[i].outcome(raw, err); err != nil {
					errs = append(errs, err)
				}
			})
		}
		requests = requests[n:]
	}
	return joined(errs)
}

func (r Request) plain() bool { return r.site == nil || r.deliver == nil }

// WaitAllContext is [WaitAll] with [Request.WaitContext] for each request.
func WaitAllContext(ctx context.Context, requests ...Request) error {
	var errs []error
	for _, r := range requests {
		if _, err := r.WaitContext(ctx); err != nil {
			errs = append(errs, err)
		}
	}
	return joined(errs)
}

// joined keeps a lone error as the *OpError that it is.
func joined(errs []error) error {
	switch len(errs) {
	case 0:
		return nil
	case 1:
		return errs[0]
	}
	return errors.Join(errs...)
}

// TestAll reports all the requests if all are complete, and otherwise none.
func TestAll(requests ...Request) (complete bool, err error) {
	var space [batch]progress.Request
	cores, failed := coresOf(requests, space[:0])
	if failed != nil {
		return false, failed.Err
	}
	var notable outcomes
	complete = progress.TestAll(cores, func(i int, raw *progress.Status, err error) {
		if r := &requests[i]; err != nil || !r.plain() || r.site != nil && r.unit.Size > 0 && raw.Size%r.unit.Size != 0 {
			notable.add(i, raw, err)
		}
	})
	var errs []error
	for _, done := range notable.convert(requests) {
		if done.Err != nil {
			errs = append(errs, done.Err)
		}
	}
	return complete, joined(errs)
}

// WaitAny waits for one of the active requests, reports it and returns its index.
func WaitAny(requests ...Request) (index int, status Status, err error) {
	return first(requests, true)
}

// TestAny is [WaitAny] without the wait.
func TestAny(requests ...Request) (index int, status Status, err error) {
	return first(requests, false)
}

// WaitSome waits for one of the active requests, and reports all that are
// complete. It returns nil if none is active.
func WaitSome(requests ...Request) []Completion { return several(requests, true) }

// TestSome is [WaitSome] without the wait.
func TestSome(requests ...Request) []Completion { return several(requests, false) }

var errManyRanks = errclass.Request.Errorf("the requests belong to different ranks")

// coresOf appends the engine's requests to cores. If one cannot be waited for with
// the others, it returns that one's failure instead.
func coresOf(requests []Request, cores []progress.Request) ([]progress.Request, *Completion) {
	var witness progress.Request
	for i := range requests {
		r := &requests[i]
		core := r.core
		if r.comm == nil && r.site != nil { // A nil communicator's refusal belongs to no rank.
			if _, _, err := r.Test(); err != nil {
				return nil, &Completion{Index: i, Err: err}
			}
			core = progress.Request{}
		}
		if !core.SameWorker(witness) {
			return nil, &Completion{Index: i, Err: r.comm.check(r.call, errManyRanks)}
		}
		if cores = append(cores, core); witness == (progress.Request{}) {
			witness = core
		}
	}
	return cores, nil
}

func first(requests []Request, wait bool) (int, Status, error) {
	var space [batch]progress.Request
	cores, failed := coresOf(requests, space[:0])
	if failed != nil {
		return failed.Index, Status{}, failed.Err
	}
	var raw progress.Status
	var err error
	index, count := 0, 0
	note := func(i int, status *progress.Status, cause error) { index, raw, err = i, *status, cause }
	if wait {
		count = progress.WaitSome(cores, 1, note)
	} else {
		count = progress.TestSome(cores, 1, note)
	}
	switch count {
	case progress.NoneActive:
		return NoneActive, Status{}, nil
	case 0:
		return NoneComplete, Status{}, nil
	}
	status, err := requests[index].outcome(&raw, err)
	return index, status, err
}

func several(requests []Request, wait bool) []Completion {
	var space [batch]progress.Request
	cores, failed := coresOf(requests, space[:0])
	if failed != nil {
		return []Completion{*failed}
	}
	var all outcomes
	if wait {
		progress.WaitSome(cores, len(cores), all.add)
	} else {
		progress.TestSome(cores, len(cores), all.add)
	}
	return all.convert(requests)
}

// outcomes keeps what the engine reports, to be converted once it is unlocked again.
type outcomes struct {
	done []Completion
	raws []progress.Status
}

func (o *outcomes) add(i int, raw *progress.Status, err error) {
	o.done, o.raws = append(o.done, Completion{Index: i, Err: err}), append(o.raws, *raw)
}

func (o *outcomes) convert(requests []Request) []Completion {
	for i := range o.done {
		done := &o.done[i]
		done.Status, done.Err = requests[done.Index].outcome(&o.raws[i], done.Err)
	}
	return o.done
}
