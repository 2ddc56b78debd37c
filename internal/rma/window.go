// Package rma is one-sided communication: windows of memory that other ranks
// read and update without their owner's help.
//
// An origin that can map a target's memory (reach.go) loads and stores it directly
// (access.go, accumulate.go). Otherwise the kernel copies for it (kernel.go), or it
// packs its accesses into batches (channel.go), which the target's engine applies, in
// the background if need be (server.go). All ways update memory under the same guard,
// and take the same lock (control.go), so they mix freely. epoch.go and lock.go
// synchronise, and flush.go completes accesses.
package rma

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// A Window is one rank's end of a window. It is safe from many goroutines.
type Window struct {
	targets []target
	// open says that an epoch admits access to every target.
	open atomic.Bool
	// unsettled counts the batches and errors that a flush may have to wait for or report.
	unsettled atomic.Int32
	fences    atomic.Uint32
	// holder is what this process writes into a guard.
	holder  uint32
	crowded bool
	dynamic bool
	private bool // some rank may not have mapped some part

	comm     *comm.Comm // private to the window; its own plane carries batches
	signals  *engine.Context
	engine   *engine.Engine
	trace    *trace.Recorder
	owned    []*byte          // blocks of the shared heap
	mappings []memory.Mapping // of the neighbours' blocks

	mu     sync.Mutex
	epochs epochs

	outbound outbound
	server   server
}

// signalPlane carries all messages but batches, under these tags.
const signalPlane = 6

const (
	tagReply = iota
	tagGrant
	tagPost
	tagComplete
)

// A target is what an origin knows of one rank's part of the window.
type target struct {
	base       unsafe.Pointer
	size, unit int
	direct     bool     // base is mapped here, and so is control
	control    *control // nil unless the target is a neighbour
	// admitted says that an epoch admits access to this target in particular.
	admitted atomic.Bool

	rank int
	proc group.Proc
	// address is that of a neighbour's private memory, which the kernel copies until it refuses.
	address  uint64
	copyable atomic.Bool
	// distrust is how many more short accesses avoid a server that was slow to answer.
	distrust atomic.Int32
	copied   []byte // what is being updated; the guard's holder owns it
	hold     hold
	channel  *channel // made at first need, under the engine's lock
}

var errFreed = errclass.Win.Errorf("the window has been freed")

// Group returns the processes of the window.
func (w *Window) Group() *group.Group { return w.comm.Group() }

// Guard gives the window the rules of [comm.Comm.Guard], and returns the communicator
// in whose Exclusively the caller must run Fence and Free.
func (w *Window) Guard() *comm.Comm {
	w.comm.Guard()
	w.signals.NeedAll() // After an overlap, a rank may free the window while others wait for its replies.
	return w.comm
}

// Memory returns a rank's part of the window and its unit of displacement. The
// memory is nil if this process cannot reach it with loads and stores.
func (w *Window) Memory(rank int) (memory []byte, unit int, err error) {
	t, err := w.target(rank)
	if err != nil {
		return nil, 0, err
	}
	if t.direct {
		memory = unsafe.Slice((*byte)(t.base), t.size)
	}
	return memory, t.unit, nil
}

// Control returns the guard and the lock of a mapped rank's memory, for code outside
// Go that keeps the rules of control.go, and what this process writes into a guard.
func (w *Window) Control(rank int) (control unsafe.Pointer, holder uint32) {
	return unsafe.Pointer(w.targets[rank].control), w.holder
}

// Size returns the bytes of a rank's part of the window, or 0 if there is no such rank.
func (w *Window) Size(rank int) int {
	if t, _ := w.target(rank); t != nil {
		return t.size
	}
	return 0
}

func (w *Window) target(rank int) (*target, error) {
	if uint(rank) >= uint(len(w.targets)) {
		return nil, errclass.Rank.Errorf("rank %d is outside the %d ranks of the window", rank, len(w.targets))
	}
	return &w.targets[rank], nil
}

// barrier keeps serving if neighbours may have sent batches. A blocking one would only watch shared memory at first.
func (w *Window) barrier() error {
	call := coll.Call{Kind: coll.Barrier}
	if w.private {
		return w.comm.Team.Start(&call).Wait(nil)
	}
	return w.comm.Team.Run(&call)
}

const freeing = "free the window"

// Idle returns an error if an epoch is open that keeps the window from being freed.
func (w *Window) Idle() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.epochs.needNone(freeing)
}

// Free completes all accesses and releases the window. It is collective.
func (w *Window) Free() error {
	defer w.trace.Span().Leave()
	if err := w.beginFree(); err != nil {
		w.comm.Refuse(err)
		return err
	}
	flushErr := w.settleAll(remotely)
	err := w.barrier()
	if coll.IsRefusal(err) { // The rank that refused still uses the window.
		w.mu.Lock()
		defer w.mu.Unlock()
		w.epochs.freed = false
		return errors.Join(err, flushErr)
	}
	w.engine.Do(w.server.stop)
	return errors.Join(cmp.Or(err, flushErr), w.release(err == nil))
}

func (w *Window) beginFree() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.epochs.needNone(freeing)
	if err == nil {
		w.epochs.freed = true
		w.open.Store(false)
	}
	return err
}

// release gives back all that the window holds. Unless all ranks are known to have
// finished with it, a neighbour may still write to its blocks. Those are then freed
// once every survivor has come here, which no rank waits for.
func (w *Window) release(finished bool) (err error) {
	for rank := range w.targets {
		w.targets[rank].direct = false // The memory may go to the next allocation.
	}
	for _, mapping := range w.mappings {
		mapping.Release()
	}
	if finished {
		err = w.freeBlocks()
	}
	if w.holder != immortal {
		_, arrived := w.comm.P2P.Agree(0, 1)
		w.engine.Do(func(l engine.Locked) {
			l.Then(arrived, func(engine.Locked, *engine.Status, error) { _ = w.freeBlocks() }) // No caller is left to tell.
		})
	}
	return errors.Join(err, w.comm.Free())
}

func (w *Window) freeBlocks() (err error) {
	for _, first := range w.owned {
		err = errors.Join(err, w.engine.Host().Free(first))
	}
	w.owned = nil
	return err
}
