package coll

import (
	"math/bits"
	"sync"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// A Team is the ranks that do collectives together. All must start their
// collectives in the same order.
type Team struct {
	local, remote *engine.Context // remote is nil but for an intercommunicator
	rank, size    int
	peers         int  // how many ranks have a block in a Call: the remote ones, if any
	checking      bool // compare each call across all ranks
	trace         *trace.Recorder
	algorithms    []algorithm
	placement     func() *placement

	main Turn
	// reserved counts the other turns, and unfreed has the numbers of those in use.
	// The engine's lock guards both.
	reserved uint64
	unfreed  map[uint64]bool
	// recent keeps plans for blocking calls. Whoever is being served owns it.
	recent [8]*operation
}

// NewTeam returns the team of a context that nothing else uses. It does not communicate.
func NewTeam(c *engine.Context) *Team {
	t := &Team{
		local: c, rank: c.Rank(), size: c.Size(), peers: c.Size(),
		checking:   c.Engine().Settings().Check,
		trace:      c.Engine().Trace(),
		algorithms: intraAlgorithms,
		placement:  sync.OnceValue(func() *placement { return placementOf(c) }),
	}
	t.main.team, t.main.nextClaim = t, firstClaim
	if t.main.board, t.main.broken = worldBoard(c); t.main.board != nil {
		t.main.nextClaim = never
	}
	c.KeepDeclined(t.pending)
	return t
}

// NewInterTeam returns the team of an intercommunicator. It shares the context
// of local, whose own collectives it does not disturb, though none may be refused.
func NewInterTeam(local *Team, remote *engine.Context) *Team {
	t := &Team{
		local: local.local, remote: remote, rank: local.rank, size: local.size, peers: remote.Size(),
		checking:   local.checking,
		trace:      local.trace,
		algorithms: interAlgorithms,
	}
	t.main.team, t.main.nextClaim = t, never
	t.local.KeepDeclined(t.pending)
	remote.KeepDeclined(t.pending)
	return t
}

// Run does a collective.
func (t *Team) Run(c *Call) error {
	if t.trace != nil && !c.traced {
		return t.runTraced(c)
	}
	if !t.plainlyRight(c) {
		if err := t.Check(c); err != nil {
			return err
		}
	}
	turn := &t.main
	seq := turn.begun.Add(1) - 1
	if turn.served.Load() != seq {
		return t.local.Run(borrowOperation().begin(turn, seq, c))
	}
	kept := &t.recent[(3*uint(c.Kind)+uint(c.Root)+5*uint(bits.Len(uint(c.Recv.First.Size))))%uint(len(t.recent))]
	if *kept == nil {
		*kept = borrowOperation()
		(*kept).kept = true
	}
	o := (*kept).begin(turn, seq, c)
	if o.hurry() {
		return nil
	}
	return t.local.Run(o)
}

// Start starts a collective, which [Team.Check] must pass. Errors surface when the request is reported.
func (t *Team) Start(c *Call) (r engine.Request) {
	if t.trace.Enter() {
		return trace.After(t.trace, t.Start(c))
	}
	t.local.Engine().Do(func(l engine.Locked) { r = t.audited(l, c, t.main.Start(l, c)) })
	return r
}

// Init returns a persistent request for a collective, which [Team.Check] must pass.
// Ranks must make these in the same order, but may start them in any.
func (t *Team) Init(c *Call) engine.Request {
	turn, call := t.Reserve(), *c
	if t.remote == nil && !varying.has(c.Kind) {
		turn.nextClaim = firstPersistentClaim
	}
	o := &operation{kept: true}
	return t.local.PersistentWithFree(func(l engine.Locked) engine.Request { return t.audited(l, &call, turn.start(l, o, &call)) }, turn.Free)
}

// Reserve returns a sequence of collectives that is independent of the team's
// own. Ranks must reserve in the same order.
func (t *Team) Reserve() *Turn {
	turn := &Turn{team: t, nextClaim: never}
	t.local.Engine().Do(func(engine.Locked) {
		if t.reserved++; t.unfreed == nil {
			t.unfreed = map[uint64]bool{}
		}
		turn.number, turn.tag = t.reserved, reservedTag|int(t.reserved&tagCounter)
		t.unfreed[turn.number] = true
	})
	return turn
}

// Free gives back the team's shared memory, once its pending collectives are done.
func (t *Team) Free() {
	t.local.Engine().Do(func(engine.Locked) {
		if t.main.Free(); !t.main.idle() {
			return
		}
		for i, o := range t.recent {
			if o != nil {
				t.recent[i], o.kept = nil, false
				spareOperations.Put(o)
			}
		}
	})
}
