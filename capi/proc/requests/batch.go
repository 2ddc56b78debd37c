package requests

import (
	"fmt"
	"sync"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
)

// A batch completes an array of requests. The engine reports them while it is
// locked; their hooks, which may call MPI, run afterwards.
type batch struct {
	handles  []marshal.Handle
	cores    []progress.Request
	hooks    []*marshal.Hooks
	mode     completionMode
	inStatus bool              // errors go into the statuses
	statuses marshal.OutStatus // one for each request that is reported, in order
	indexes  []int             // of those requests
	outcomes []outcome         // of those that have hooks or errors
}

type outcome struct {
	place   int // in indexes
	active  bool
	expires bool
	context *core.Context
	err     error
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func newBatch(count int, array marshal.Handles, how completionMode, statuses marshal.OutStatus) (*batch, error) {
	handles, err := array.Slice(count)
	if err != nil {
		return nil, err
	}
	b := batches.Get().(*batch)
	b.handles, b.mode, b.statuses, b.inStatus = handles, how, statuses, true
	for i, h := range handles {
		r, err := marshal.FindRequest(h)
		if err != nil {
			b.release()
			return nil, errclass.Request.Errorf("request %d: %w", i, err)
		}
		b.cores, b.hooks = append(b.cores, r.Core), append(b.hooks, r.Hooks)
	}
	return b, nil
}

func (b *batch) release() {
	b.cores, b.hooks, b.indexes, b.outcomes = b.cores[:0], b.hooks[:0], b.indexes[:0], b.outcomes[:0]
	batches.Put(b)
}

// report is a [progress.Report].
func (b *batch) report(index int, status *progress.Status, err error) {
	r, place := b.cores[index], len(b.indexes)
	b.indexes = append(b.indexes, index)
	out := b.statuses.Element(place)
	expires := b.mode != peeking && r.Kind() != core.Persistent
	if err != nil || b.hooks[index] != nil {
		b.outcomes = append(b.outcomes, outcome{place, r.Active(), expires && !staysActive(err), r.Context(), out.Report(status, err)})
		return
	}
	if out.Set(status); b.inStatus {
		out.SetError(nil)
	}
	if expires {
		b.handles[index] = abi.MPI_REQUEST_NULL
	}
}

// peek reports one request if it is complete, and leaves it as it is.
func (b *batch) peek(index int) bool {
	var status progress.Status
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

// some reports up to limit complete requests, and returns as [progress.WaitSome] does.
func (b *batch) some(limit int) int {
	switch b.mode {
	case waiting:
		return progress.WaitSome(b.cores, limit, b.report)
	case polling:
		return progress.TestSome(b.cores, limit, b.report)
	}
	count := progress.NoneActive
	for i := 0; i < len(b.cores) && count < limit; i++ {
		if b.cores[i].Active() {
			b.peek(i)
			count = len(b.indexes)
		}
	}
	return count
}

// finish finishes the requests that have hooks or errors, and returns the first error.
func (b *batch) finish() (first error) {
	for _, o := range b.outcomes {
		index, status, err := b.indexes[o.place], b.statuses.Element(o.place), o.err
		r := marshal.Request{Hooks: b.hooks[index]}
		if o.active {
			err = r.RunReport(status, err)
		}
		if o.expires {
			err = r.Expire(&b.handles[index], err)
		}
		if b.inStatus {
			if status.SetError(err); err != nil {
				err = marshal.InStatus(fmt.Errorf("request %d: %w", index, err))
			}
		}
		if first == nil {
			first = r.Raise(o.context, err)
		}
	}
	return first
}
