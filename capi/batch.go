package capi

import (
	"sync"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A batch completes an array of requests. The engine reports them while it is
// locked; their hooks, which may call MPI, run afterwards.
type batch struct {
	handles  []Handle
	cores    []engine.Request
	hooks    []*Hooks
	statuses OutStatus // one for each outcome, in order
	outcomes []outcome
}

type outcome struct {
	index   int
	active  bool
	expires bool
	context *engine.Context
	err     error
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func newBatch(count int, array Handles, statuses OutStatus) (*batch, error) {
	handles, err := array.Slice(count)
	if err != nil {
		return nil, err
	}
	b := batches.Get().(*batch)
	b.handles, b.statuses = handles, statuses
	for i, h := range handles {
		r, err := findRequest(h)
		if err != nil {
			b.release()
			return nil, errclass.Request.Errorf("request %d: %w", i, err)
		}
		b.cores, b.hooks = append(b.cores, r.core), append(b.hooks, r.Hooks)
	}
	return b, nil
}

func (b *batch) release() {
	b.cores, b.hooks, b.outcomes = b.cores[:0], b.hooks[:0], b.outcomes[:0]
	batches.Put(b)
}

// report is an [engine.Report].
func (b *batch) report(index int, status *engine.Status, err error) {
	core := b.cores[index]
	err = b.statuses.element(len(b.outcomes)).report(status, err)
	b.outcomes = append(b.outcomes, outcome{index, core.Active(), core.Kind() != engine.Persistent, core.Context(), err})
}

// peek reports one request if it is complete, and leaves it as it is.
func (b *batch) peek(index int) bool {
	var status engine.Status
	done, err := b.cores[index].Peek(&status)
	if done {
		b.report(index, &status, err)
	}
	return done
}

func (b *batch) peekAll() bool {
	for i := range b.cores {
		if !b.peek(i) {
			b.outcomes = b.outcomes[:0]
			return false
		}
	}
	return true
}

// some reports up to limit complete requests, and returns as [engine.WaitSome] does.
func (b *batch) some(how manner, limit int) int {
	switch how {
	case waiting:
		return engine.WaitSome(b.cores, limit, b.report)
	case testing:
		return engine.TestSome(b.cores, limit, b.report)
	}
	count := engine.NoneActive
	for i := 0; i < len(b.cores) && count < limit; i++ {
		if b.cores[i].Active() {
			b.peek(i)
			count = len(b.outcomes)
		}
	}
	return count
}

// settle finishes the requests that were reported. Their errors go into the
// statuses if inStatus is set.
func (b *batch) settle(how manner, inStatus bool) error {
	var first error
	for i := range b.outcomes {
		o := &b.outcomes[i]
		r, status := Request{Hooks: b.hooks[o.index]}, b.statuses.element(i)
		if o.active && r.Hooks != nil {
			o.err = r.runReport(status, o.err)
		}
		if o.expires && how != peeking {
			o.err = r.expire(&b.handles[o.index], o.err)
		}
		if inStatus {
			status.setError(o.err)
		}
		if o.err != nil && first == nil {
			if first = o.err; inStatus {
				first = errclass.InStatus.Errorf("request %d: %w", o.index, o.err)
			}
			first = r.raise(o.context, first)
		}
	}
	return first
}
