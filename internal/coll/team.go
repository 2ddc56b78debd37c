package coll

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/observe"
	"github.com/covey-mpi/covey/internal/observe/trace"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/topology"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// A Team is the ranks that do collectives together. All must start their
// collectives in the same order, but see [Team.StartNonblocking].
type Team struct {
	local, remote *protocol.Context // remote is nil but for an intercommunicator
	ranks         algorithm.Team
	trace         *trace.Recorder
	// oversubscribed says that the host has more ranks than CPUs.
	oversubscribed bool
	unplanned      atomic.Uint32 // how many such collectives have begun

	// tally needs no lock, since the program's calls have an order.
	tally tally

	// The engine's lock guards the rest.
	ledger *ledger
	fast   segment.FastPath
	main   Sequence
	// nonblocking has the collectives of [Team.StartNonblocking].
	nonblocking Sequence
	// reserved counts the other sequences, and unfreed has the numbers of those in use.
	reserved uint64
	unfreed  map[uint64]bool
	// recent keeps the plans of blocking calls. Only the head of main may use them.
	recent [8]*operation
}

func newTeam(local, remote *protocol.Context) *Team {
	e := local.Engine()
	t := &Team{local: local, remote: remote, trace: observe.Trace(e), oversubscribed: e.Host().Oversubscribed(), ranks: algorithm.Team{
		Rank: local.Rank(), Size: local.Size(), Peers: local.Size(), Checking: e.Settings().Check, Chunk: algorithm.DefaultChunk,
	}}
	t.main.team, t.main.nextSetup = t, never
	t.nonblocking.team, t.nonblocking.nextSetup = t, never
	t.fast.Init(e.Core(), &t.main.SequenceCounters)
	ulfm.KeepDeclined(local, t.pending)
	e.Do(func(l progress.Locked) {
		t.ledger = ledgerOf(l, e)
		t.ledger.live[t] = true
	})
	return t
}

// NewTeam returns the team of a context that nothing else uses. It does not communicate.
func NewTeam(c *protocol.Context) *Team {
	t := newTeam(c, nil)
	t.ranks.Placement, t.main.nextSetup, t.nonblocking.nextSetup = sync.OnceValue(t.place), firstSetup, firstSetup
	if c.ID()-c.ID()%core.Subcontexts == protocol.WorldID {
		// A host cannot tell whether another has opened its segment, and all must agree on a setup.
		if t.main.segment, t.main.broken = t.members().OpenWorld(); t.main.segment != nil || !t.ranks.Placement().OneHost() {
			t.main.nextSetup = never
		}
	}
	return t
}

func (t *Team) place() *algorithm.Placement {
	c, host := t.local, t.local.Engine().Host()
	return algorithm.Place(c.Size(), c.Engine().Nodes(c.Peers()), func(ranks []int) algorithm.Interior {
		if !(shm.Members{Context: c, Ranks: ranks}).ShareMemory() {
			return algorithm.Interior{}
		}
		return algorithm.Interior{
			Oversubscribed: t.oversubscribed,
			Location:       func(rank int) topology.Location { return host.Location(c.Peers().Proc(rank)) },
		}
	})
}

// members returns the ranks that would share a segment with this one.
func (t *Team) members() shm.Members {
	return shm.Members{Context: t.local, Ranks: t.ranks.Placement().Neighbours(t.ranks.Rank)}
}

// NewInterTeam returns the team of an intercommunicator. It shares the context
// of local, whose own collectives it does not disturb, though none may be declined.
func NewInterTeam(local *Team, remote *protocol.Context) *Team {
	t := newTeam(local.local, remote)
	t.ranks.Inter, t.ranks.Peers = true, remote.Size()
	ulfm.KeepDeclined(remote, t.pending)
	return t
}

// Run does a collective.
func (t *Team) Run(c *Call) error {
	switch t.tally.add(c); {
	case t.runFast(c):
		return nil
	case t.trace != nil:
		return t.runTraced(c)
	}
	return t.runGeneral(c)
}

func (t *Team) runGeneral(c *Call) error {
	if err := t.Check(c); err != nil {
		return err
	}
	var o *operation
	t.local.Engine().Do(func(progress.Locked) { o = t.operationFor(c).begin(&t.main, t.main.take(), c) })
	return t.local.Run(o)
}

// operationFor returns an operation for a blocking call: if possible, one that has its plan.
func (t *Team) operationFor(c *Call) *operation {
	if t.main.Head != t.main.Started {
		return borrowOperation()
	}
	slot := &t.recent[(3*uint(c.Kind)+uint(c.Root)+5*uint(bits.Len(uint(c.Recv.First.Size))))%uint(len(t.recent))]
	if *slot == nil {
		*slot = borrowOperation()
		(*slot).cached = true
	}
	return *slot
}

// Start starts a collective, which [Team.Check] must pass. Errors surface when the request is reported.
func (t *Team) Start(c *Call) progress.Request { return t.startIn(&t.main, c) }

// StartNonblocking is [Team.Start] for a program's nonblocking collectives, which match only
// each other. MPI also demands one order of these and the blocking ones, but MPICH and Open MPI do
// not, and programs rely on that. So only check mode demands it.
func (t *Team) StartNonblocking(c *Call) progress.Request {
	return t.startIn(t.nonblockingSequence(), c)
}

func (t *Team) nonblockingSequence() *Sequence {
	if t.ranks.Checking {
		return &t.main
	}
	return &t.nonblocking
}

func (t *Team) startIn(s *Sequence, c *Call) (r progress.Request) {
	if t.trace.Enter() {
		return trace.After(t.trace, t.startIn(s, c))
	}
	t.tally.add(c)
	t.local.Engine().Do(func(l progress.Locked) { r = t.observed(l, c, s.Start(l, c)) })
	return r
}

// Init returns a persistent request for a collective, which [Team.Check] must pass.
// Ranks must make these in the same order, but may start them in any.
func (t *Team) Init(c *Call) progress.Request {
	t.tally.add(c)
	s, call := t.Reserve(), *c
	if t.remote == nil && !plan.Ragged.Has(c.Kind) {
		s.nextSetup = firstPersistentSetup
	}
	o := &operation{cached: true}
	return t.local.Persistent(func(l progress.Locked) progress.Request { return t.observed(l, &call, s.start(l, o, &call)) }, s.Free)
}

// Reserve returns a sequence of collectives that is independent of the team's
// own. Ranks must reserve in the same order.
func (t *Team) Reserve() *Sequence {
	s := &Sequence{team: t, nextSetup: never}
	t.local.Engine().Do(func(progress.Locked) {
		if t.reserved++; t.unfreed == nil {
			t.unfreed = map[uint64]bool{}
		}
		s.number, s.tag = t.reserved, reservedTag|int(t.reserved&tagCounter)
		t.unfreed[s.number] = true
	})
	return s
}

// Begun returns how many collectives of the team's own sequences have been called or declined.
func (t *Team) Begun() (n uint64) {
	t.local.Engine().Do(func(progress.Locked) { n = t.main.Started + t.nonblocking.Started })
	return n
}

// Free gives back the team's shared memory, once its pending collectives are done.
func (t *Team) Free() {
	t.local.Engine().Do(func(progress.Locked) {
		t.ledger.remove(t)
		t.nonblocking.Free()
		if t.main.Free(); !t.main.idle() {
			return
		}
		for i, o := range t.recent {
			if o != nil {
				t.recent[i], o.cached = nil, false
				spareOperations.Put(o)
			}
		}
	})
}

// ConcurrentCallsError returns the error of a team on which a rank has made two calls at once.
func ConcurrentCallsError(rank int) error {
	return errclass.Comm.Errorf("two goroutines of rank %d were in collectives of this communicator at once, "+
		"so the ranks may disagree on their order: give each goroutine a Dup", rank)
}

// ReportConcurrentCalls makes the collectives that use the team's shared memory fail with [ConcurrentCallsError].
func (t *Team) ReportConcurrentCalls(_ progress.Locked, rank int) {
	for _, s := range [...]*shm.Segment{t.main.segment, t.nonblocking.segment} {
		if s != nil {
			s.ReportConcurrentCalls(rank)
		}
	}
}
