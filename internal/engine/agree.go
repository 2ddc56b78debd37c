package engine

import (
	"math"
	"slices"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/transport"
)

// An agreement is led by the lowest living member. The others vote, the leader
// proposes an outcome, all accept it, and the leader commits it. A new leader that
// holds a proposal repeats it. So once any rank has committed an outcome, every
// living member holds it, and no other can be proposed. That lets a rank that has
// finished answer a straggler with a bare commit, and keep nothing.
//
// A frame of opAgree bears its step as Tag, the agreement's number as Stamp, and
// the sender's rank and context as Source and ID.
const (
	stepVote    = iota // words: flags, token, deaths acknowledged
	stepPart           // words: a part of a proposal
	stepPropose        // words: its last part
	stepAccept
	stepCommit
)

// An Outcome is the result of an agreement, the same on all members.
type Outcome struct {
	// Flags is the AND of the survivors' flags.
	Flags uint64
	// Tokens has that of each member, or zero if it is dead.
	Tokens []uint32
	// Unacknowledged says that some survivor had not acknowledged all the dead.
	Unacknowledged bool
}

type agreementKey struct {
	id     ContextID
	number uint64
}

// A ballot is a member's vote, and the way to answer it.
type ballot struct {
	flags, token, acknowledged uint64

	from *peer // nil for this rank's own
	id   ContextID
}

// An Agreement brings the living members of a communicator to one outcome, even
// if it is revoked and whoever dies meanwhile.
type Agreement struct {
	// Outcome is valid once the agreement's request has succeeded.
	Outcome

	key     agreementKey
	members *Context // nil while only the votes of others are here
	ballots map[int]ballot
	leader  int
	voted   bool // for this leader
	// proposal is the flags, whether any death is unacknowledged, and runs of tokens.
	proposal, partial []uint64
	accepted          map[int]bool // nil until this rank proposes
	heard             int          // the leader needs no more of the ranks below this
	committed         bool
}

// Agree starts the next agreement of c's communicator. The token must not be zero.
func (c *Context) Agree(flags uint64, token uint32) (*Agreement, Request) {
	e, f := c.engine, c.fate
	e.lock()
	defer e.leave()
	a := e.agreement(agreementKey{f.id, f.agreements})
	f.agreements++
	a.members = f.members
	a.ballots[a.members.rank] = ballot{flags: flags, token: uint64(token), acknowledged: uint64(f.acknowledged)}
	return a, Locked{e}.Launch(a.members, a)
}

func (e *Engine) agreement(key agreementKey) *Agreement {
	all := &e.recovery.agreements
	if *all == nil {
		*all = map[agreementKey]*Agreement{}
	}
	if (*all)[key] == nil {
		(*all)[key] = &Agreement{key: key, ballots: map[int]ballot{}}
	}
	return (*all)[key]
}

func (a *Agreement) peer(rank int) *peer { return a.members.engine.peer(a.members.peers.Proc(rank)) }

func (a *Agreement) gone(rank int) bool { return rank != a.members.rank && a.peer(rank).lost != nil }

func (a *Agreement) frame(step int32, to ContextID) transport.Header {
	return transport.Header{
		Op: opAgree, Flags: transport.Urgent, Tag: step, Stamp: a.key.number,
		Context: uint32(to), Source: int32(a.members.rank), ID: uint32(a.key.id),
	}
}

func (a *Agreement) send(rank int, step int32, words ...uint64) {
	a.members.engine.tell(a.peer(rank), a.frame(step, a.members.PeerID(rank).base()), words...)
}

// broadcast reaches all living followers, since those below the leader are dead.
func (a *Agreement) broadcast(step int32, words ...uint64) {
	for rank := a.leader + 1; rank < a.members.Size(); rank++ {
		a.send(rank, step, words...)
	}
}

// Advance implements [Task].
func (a *Agreement) Advance(l Locked) (moved, done bool, err error) {
	if !a.committed {
		for a.gone(a.leader) {
			a.follow(a.leader + 1)
		}
		if a.leader == a.members.rank {
			moved = a.lead()
		} else if moved = !a.voted; moved {
			a.vote(l.engine)
		}
	}
	if !a.committed {
		return moved, false, nil
	}
	return true, true, a.finish(l.engine)
}

func (a *Agreement) follow(leader int) { a.leader, a.voted, a.partial = leader, false, nil }

// vote first names the dead, so that the outcome leaves out all that any survivor knew of.
func (a *Agreement) vote(e *Engine) {
	for _, proc := range a.members.fate.failed {
		id := e.Identify(proc)
		e.tell(a.peer(a.leader), transport.Header{Op: opObituary, Stamp: id.Job, Source: id.Rank})
	}
	own := a.ballots[a.members.rank]
	a.send(a.leader, stepVote, own.flags, own.token, own.acknowledged)
	a.voted = true
}

func (a *Agreement) lead() (moved bool) {
	if a.proposal == nil {
		if !a.heardAll(func(rank int) bool { return a.ballots[rank].token != 0 }) {
			return false
		}
		a.proposal = a.count()
	}
	if moved = a.accepted == nil; moved {
		a.accepted, a.heard = map[int]bool{a.leader: true}, 0
		rest := a.proposal
		for ; len(rest) > maxControl/8; rest = rest[maxControl/8:] {
			a.broadcast(stepPart, rest[:maxControl/8]...)
		}
		a.broadcast(stepPropose, rest...)
	}
	a.committed = a.heardAll(func(rank int) bool { return a.accepted[rank] })
	return moved
}

func (a *Agreement) heardAll(answered func(rank int) bool) bool {
	for a.heard < a.members.Size() && (answered(a.heard) || a.gone(a.heard)) {
		a.heard++
	}
	return a.heard == a.members.Size()
}

// count makes a proposal of the survivors' ballots.
func (a *Agreement) count() []uint64 {
	const one = 1 << 32 // A run is its length above its token.
	flags, dead, acknowledged := uint64(math.MaxUint64), uint64(0), uint64(math.MaxUint64)
	var runs []uint64
	for rank := range a.members.Size() {
		b := a.ballots[rank]
		if a.gone(rank) {
			b.token = 0
			dead++
		} else {
			flags, acknowledged = flags&b.flags, min(acknowledged, b.acknowledged)
		}
		if last := len(runs) - 1; last >= 0 && runs[last]%one == b.token {
			runs[last] += one
		} else {
			runs = append(runs, one|b.token)
		}
	}
	return append([]uint64{flags, dead - acknowledged}, runs...)
}

var errDeserted = errclass.ProcFailed.Errorf("a member has freed the communicator, or failed to make it")

// finish passes the commit on to those who may wait for it here.
func (a *Agreement) finish(e *Engine) error {
	delete(e.recovery.agreements, a.key)
	if a.leader == a.members.rank {
		a.broadcast(stepCommit)
	} else {
		for _, b := range a.ballots {
			if b.from != nil {
				e.tell(b.from, a.frame(stepCommit, b.id))
			}
		}
	}
	if a.proposal == nil {
		return errDeserted
	}
	a.Flags, a.Unacknowledged = a.proposal[0], a.proposal[1] != 0
	for _, run := range a.proposal[2:] {
		a.Tokens = append(a.Tokens, slices.Repeat([]uint32{uint32(run)}, int(run>>32))...)
	}
	for rank, token := range a.Tokens {
		if token == 0 {
			e.bury(a.members.peers.Proc(rank), errHearsay)
		}
	}
	return nil
}

// awaitsAgreement reports whether this rank may yet begin an agreement.
func (e *Engine) awaitsAgreement(key agreementKey) bool {
	c, reserved := e.contexts[key.id]
	if c != nil {
		return key.number >= c.fate.agreements
	}
	return reserved || key.id == WorldID
}

func (e *Engine) hearAgreement(p *peer, h *transport.Header, payload []byte) {
	key, rank := agreementKey{ContextID(h.Context), h.Stamp}, int(h.Source)
	answer := transport.Header{Op: opAgree, Flags: transport.Urgent, Tag: stepCommit, Stamp: h.Stamp, Context: h.ID}
	a := e.recovery.agreements[key]
	switch {
	case h.Tag == stepVote && (a != nil || e.awaitsAgreement(key)):
		e.agreement(key).ballots[rank] = ballot{word(payload, 0), word(payload, 1), word(payload, 2), p, ContextID(h.ID)}
	case a == nil || a.members == nil:
		if h.Tag == stepVote || h.Tag == stepPropose {
			e.tell(p, answer)
		}
	case h.Tag == stepCommit:
		a.committed = true
	case h.Tag == stepAccept:
		a.accepted[rank] = true
	case rank >= a.leader:
		if rank > a.leader {
			a.follow(rank)
		}
		for i := range len(payload) / 8 {
			a.partial = append(a.partial, word(payload, i))
		}
		if h.Tag == stepPropose {
			a.proposal, a.voted = a.partial, true
			a.send(rank, stepAccept)
		}
	}
}
