package coll

import (
	"sync"
	"unsafe"

	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/policy"
)

// FastPath returns what [Team.Run] tries first, for a caller that cannot enter Go.
func (t *Team) FastPath() *segment.FastPath { return &t.fast }

// runFast reports whether the fast path has done a call.
func (t *Team) runFast(c *Call) bool {
	var key segment.Key
	if !shm.KeyOf(&key, c) {
		return false
	}
	send, recv := c.Send.First.Base, c.Recv.First.Base
	switch t.fast.Run(&key, send, recv) {
	case core.Done:
		return true
	case core.Wake:
		t.local.Engine().Do(func(progress.Locked) {})
		return true
	}
	if !t.oversubscribed {
		return false
	}
	r := spareRetries.Get().(*retry)
	*r = retry{fast: &t.fast, key: key, send: send, recv: recv}
	done := t.local.Run(r) == nil && r.done // The general path meets any error again.
	*r = retry{}
	spareRetries.Put(r)
	return done
}

// A retry is a task that polls the fast path. On an oversubscribed host nearly every call
// misses, since the other ranks need the CPU in order to post. Each rank then resumes with
// a cold cache, so the general path's larger state would make the collective a fifth slower.
//
// A retry cannot sleep or see a failure. It gives up in time for the general path to.
type retry struct {
	fast       *segment.FastPath
	key        segment.Key
	send, recv unsafe.Pointer
	polls      int
	done       bool
}

// maxRetryPolls matters if another goroutine keeps the engine from ever preparing to sleep.
const maxRetryPolls = 512

var spareRetries = sync.Pool{New: func() any { return new(retry) }}

// Advance implements [progress.Task].
func (r *retry) Advance(l progress.Locked) (moved, done bool, err error) {
	outcome := r.fast.Poll(&r.key, r.send, r.recv)
	if r.polls++; outcome == segment.Pending && !l.Armed() && r.polls < maxRetryPolls {
		if r.fast.AwaitsOtherCPUs(&r.key) {
			l.Hint(policy.AwaitsOtherCPUs)
		}
		return false, false, nil
	}
	r.done = outcome == segment.Finished
	return true, true, nil
}
