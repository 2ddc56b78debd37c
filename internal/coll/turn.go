package coll

import (
	"math"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/engine"
)

// The messages of a collective bear its number in the team's order as their tag,
// or else the number of their reserved Turn.
const (
	tagCounter  = 1<<29 - 1
	interTag    = 1 << 29
	reservedTag = 1 << 30
)

const never = math.MaxUint64

// maxActive bounds the nonblocking collectives of a team that every poll advances.
// Without it, thousands of pending ones would take quadratic time.
const maxActive = 64

// A Turn is a sequence of collectives that all ranks start in the same order.
//
// They are served in that order. One that uses the board, or a tag that later
// ones share, is served until it ends. Any other makes way as soon as it has its
// plan, and runs beside those that follow, up to [maxActive].
type Turn struct {
	team          *Team
	tag           int // zero for the team's own sequence
	begun, served atomic.Uint64
	freed         atomic.Bool
	latest        *[maxActive]engine.Request // by their numbers; the engine's lock guards it

	// The rest belongs to the collective that is being served.
	board     *board
	nextClaim uint64 // the collective before which to try for a board
	broken    error  // messages of a failed collective may be left under the shared tag
}

// Start starts the next collective of the sequence.
func (t *Turn) Start(l engine.Locked, c *Call) engine.Request {
	return t.start(l, borrowOperation(), c)
}

func (t *Turn) start(l engine.Locked, o *operation, c *Call) engine.Request {
	if err := t.team.Check(c); err != nil {
		return l.Launch(t.team.local, refusal{err})
	}
	seq := t.begun.Add(1) - 1
	if o.begin(t, seq, c); t.tag != 0 {
		return l.Launch(t.team.local, o)
	}
	if t.latest == nil {
		t.latest = new([maxActive]engine.Request)
	}
	latest := &t.latest[seq%maxActive]
	*latest = l.LaunchAfter(*latest, t.team.local, o)
	return *latest
}

// A refusal is a task that fails at once.
type refusal struct{ err error }

func (r refusal) Advance(engine.Locked) (moved, done bool, err error) { return true, true, r.err }

func (t *Turn) tagOf(seq uint64) int {
	tag := t.tag
	if tag == 0 {
		tag = int(seq & tagCounter)
	}
	if t.team.remote != nil {
		tag |= interTag
	}
	return tag
}

func (t *Turn) idle() bool { return t.served.Load() == t.begun.Load() }

// makeWay ends the service of collective seq.
func (t *Turn) makeWay(seq uint64) {
	t.served.Store(seq + 1)
	if t.freed.Load() {
		t.free()
	}
}

func (t *Turn) free() {
	t.freed.Store(true)
	if t.idle() && t.board != nil {
		t.board.leave()
	}
}
