// Package engine moves messages for one rank: it matches them, picks their
// protocols, tracks their requests and keeps them advancing.
//
// A send starts in send.go, leaves through outbox.go, reaches the other rank's
// arrive.go and meets its receive in recv.go. Large messages are copied
// directly where they can be (rendezvous.go). Whoever waits does the polling
// (wait.go), and background.go stands in while the program computes.
//
// The other files are, by subject:
//
//	requests  request, slot, await, custom, task, probe, cancel, buffered
//	peers     context, peer, directory, frames, budget, credit, parcel
//	waiting   idle, pace, yield, lock
//	failures  failure, death, fate, agree, decline, cause
//	tools     audit, inspect, trace, statistics
//
// One lock guards an engine. Exported methods take it, except those of
// [Locked]; unexported ones expect it held.
package engine

import (
	"errors"
	"sync"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/observe/trace"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport"
)

// The special ranks and tags, with their values in MPI's standard ABI.
const (
	AnySource = match.AnySource
	AnyTag    = match.AnyTag
	ProcNull  = -3
)

// MaxTag is the largest tag.
const MaxTag = 1<<31 - 1

// Config says where a rank stands and how it reaches the others.
type Config struct {
	Job        uint64
	Rank, Size int
	// Transports are asked for each link in order. The engine closes them.
	Transports []transport.Transport
	Host       memory.Host
	// Domain reaches the peers' memory. Nil means that of Host.
	Domain memory.Domain
	// Node numbers the hosts of the job's ranks. Nil means one host.
	Node func(rank int) int
	// InProcess says that the ranks are goroutines of one process.
	InProcess bool
	// ForeignThreads says that callers are C threads, for which yielding to
	// another goroutine costs two thread switches.
	ForeignThreads bool
	Settings       settings.Settings
	// Trace records the rank's calls, unless it is nil.
	Trace *trace.Recorder
}

// An Engine is one rank's end of a job. It is safe from many goroutines.
type Engine struct {
	latch

	transports []transport.Transport
	peers      []*peer
	busy       []*peer // those with something left to send
	lastPeer   struct {
		context *Context
		rank    int
		peer    *peer
	}
	header transport.Header
	words  [maxControl]byte

	posted     match.Receives[*request]
	unexpected match.Messages[message]
	probing    match.Receives[*request]
	claimed    map[match.Key]*Message // those whose senders still wait
	budget     budget
	parcels    parcelPool
	transfers  []*request // those with a get or put in flight

	sent, received Traffic

	requests  requestTable
	tasks     []*request
	resting   int // tasks that are not in that list
	callbacks fifo[*request]
	finished  uint64 // counts requests that became ready
	orphanErr error  // the first error of a request that nobody could wait for

	waiting    waiting
	background background
	broken     error
	anyLost    bool // a peer is lost or a plane is shut, so operations must check
	recovery   recovery

	contexts  map[ContextID]*Context
	lastID    ContextID
	directory directory
	config    Config

	pace
	yielder Yielder
	seating func() seating

	watch   watch
	auditor auditor
}

// New starts an engine.
func New(config Config) *Engine {
	if config.Domain == nil {
		config.Domain = config.Host.Domain(config.Settings.KernelCopy)
	}
	e := &Engine{
		latch:    latch{foreignThreads: config.ForeignThreads},
		config:   config,
		pace:     newPace(config.Host.Oversubscribed()),
		peers:    make([]*peer, config.Size),
		contexts: map[ContextID]*Context{},
		lastID:   SelfID,
		budget:   newBudget(config.Settings.EagerBudget, config.Size),
	}
	e.seating = sync.OnceValue(e.findSeating)
	e.background.init()
	for _, t := range config.Transports {
		e.attach(t)
	}
	go e.standBy()
	return e
}

// Self returns this process, which is also its rank in the job.
func (e *Engine) Self() group.Proc { return group.Proc(e.config.Rank) }

// Size returns the number of ranks in this process's job.
func (e *Engine) Size() int { return e.config.Size }

// Host returns the memory that this process shares with its neighbours.
func (e *Engine) Host() memory.Host { return e.config.Host }

// Domain returns the way to the peers' memory.
func (e *Engine) Domain() memory.Domain { return e.config.Domain }

// Settings returns the user's settings, which the caller must not change.
func (e *Engine) Settings() *settings.Settings { return &e.config.Settings }

// Attach adds a transport, for peers that the earlier ones do not reach.
func (e *Engine) Attach(t transport.Transport) {
	e.lock()
	defer e.unlock()
	e.attach(t)
	if e.background.armed {
		t.Arm()
	}
}

func (e *Engine) attach(t transport.Transport) {
	t.Start((*receiver)(e))
	e.transports = append(e.transports, t)
}

// Close stops the engine and its transports. Operations still pending fail.
func (e *Engine) Close() error {
	e.Do(func(Locked) { e.heed() }) // So that Unreported knows of the last arrivals.
	e.Interrupt(errClosed)
	e.background.stop()
	e.lock()
	defer e.unlock()
	var errs []error
	for _, t := range e.transports {
		errs = append(errs, t.Close())
	}
	e.transports = nil
	return errors.Join(errs...)
}
