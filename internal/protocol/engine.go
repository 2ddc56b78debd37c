// Package protocol moves messages for one rank: it matches them and picks their protocols.
//
// Most short messages on one host take the fast paths of package core, which the calls
// here try first. On the general path a send starts in send.go, leaves through outbox.go,
// reaches the other rank's arrive.go and meets its receive in recv.go. frames.go lists the
// protocols. Package progress does the waiting, and whatever else must see messages
// is an [Observer].
//
// The worker's lock guards an engine. Exported methods take it, unless they belong to
// [Locked] or [Transfer], or are given a [progress.Locked].
package protocol

import (
	"errors"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/policy"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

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
	// ForeignThreads and Calls are those of [progress.Config].
	ForeignThreads bool
	Calls          progress.CallObserver
	Settings       settings.Settings
}

// An Engine is one rank's end of a job. It is safe from many goroutines.
type Engine struct {
	progress.Worker
	// Collectives belongs to package coll.
	Collectives any

	core   *core.Core
	locked progress.Locked
	config Config

	transports []transport.Transport
	peers      []*Peer
	backlog    []*Peer // those with something left to send
	throttled  []*Peer // those that were told that this rank is over its budget
	anyLost    bool
	header     transport.Header
	words      [MaxWords * 8]byte

	transfers []*Transfer // by the index of their operations
	copying   []remoteCopy
	probes    match.Receives
	probed    map[match.Key]*Message // those of matched probes whose senders still wait
	arriving  map[uint32]*inflow     // by the unexpected buffers that they fill

	contexts  map[ContextID]*Context
	lastID    ContextID
	directory directory
	finish    finish

	observers, active []Observer
}

// New starts an engine. Each of attach may add an observer, before the first frame comes.
func New(config Config, attach ...func(Locked)) *Engine {
	if config.Domain == nil {
		config.Domain = config.Host.Domain(config.Settings.KernelCopy)
	}
	e := &Engine{config: config, contexts: map[ContextID]*Context{}, lastID: SelfID, arriving: map[uint32]*inflow{}}
	e.core, e.locked = e.Core(), e.Held()
	e.core.Budget = newBudget(config.Settings.EagerBudget, config.Size)
	localRank, localSize := e.placeOnHost()
	e.Start(progress.Config{
		Host:      policy.Host{Ranks: localSize, Oversubscribed: config.Host.Oversubscribed(), InProcess: config.InProcess},
		LocalRank: localRank, ForeignThreads: config.ForeignThreads, Survive: config.Settings.Survive, Calls: config.Calls,
	}, (*device)(e))
	e.Do(func(l progress.Locked) {
		for _, f := range attach {
			f(e.Locked(l))
		}
		for _, t := range config.Transports {
			e.addTransport(t)
		}
	})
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

// AddTransport adds a transport, for peers that the earlier ones do not reach.
func (e *Engine) AddTransport(t transport.Transport) {
	e.Do(func(progress.Locked) { e.addTransport(t) })
}

func (e *Engine) addTransport(t transport.Transport) {
	if shared, ok := t.(interface{ Queues() *queue.Set }); ok {
		e.core.Queues = shared.Queues()
	} else {
		e.core.OtherTransports = true
	}
	t.Start((*receiver)(e))
	if e.transports = append(e.transports, t); e.locked.Armed() {
		t.Arm()
	}
}

// Interrupt fails all operations, present and future, with err, once no peer can write their
// buffers. It is for when the job is over but the process goes on.
func (e *Engine) Interrupt(err error) {
	e.WithLock(true, func(l progress.Locked) {
		if l.Stopped() != nil {
			return
		}
		e.awaitPuts()
		e.Host().Stopped(e.Self()).Store(true)
		for _, p := range e.peers {
			if p != nil {
				p.EagerLimit, p.Lost, p.outbox = -1, err, outbox{}
			}
		}
		e.anyLost, e.backlog = true, nil
		e.awaitCopies()
		l.Stop(err)
	})
}

// Close stops the engine and its transports. Operations still pending fail.
func (e *Engine) Close() error {
	e.Do(progress.Locked.Drain) // So that Unreported knows of the last arrivals.
	e.Interrupt(progress.ErrClosed)
	e.Worker.Close()
	var errs []error
	e.WithLock(true, func(progress.Locked) {
		for _, t := range e.transports {
			errs = append(errs, t.Close())
		}
		e.transports = nil
	})
	return errors.Join(errs...)
}
