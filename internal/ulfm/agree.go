package ulfm

import (
	"cmp"
	"math"
	"slices"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/transport"
)

// An agreement is led by the lowest living member. The others vote, the leader
// proposes an outcome, all accept it, and the leader commits it. A new leader that
// holds a proposal repeats it. So once any rank has committed an outcome, every
// living member holds it, and no other can be proposed. That lets a rank that has
// finished answer a late one with a bare commit, and keep nothing.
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
	id     protocol.ContextID
	number uint64
}

// A vote is a member's contribution, and the way to answer it.
type vote struct {
	flags, token, acknowledged uint64

	from *protocol.Peer // nil for this rank's own
	id   protocol.ContextID
}

// An Agreement brings the living members of a communicator to one outcome, even
// if it is revoked and whoever dies meanwhile.
type Agreement struct {
	// Outcome is valid once the agreement's request has succeeded.
	Outcome

	tracker *tracker
	key     agreementKey
	members *protocol.Context // nil while only the votes of others are here
	votes   map[int]vote
	leader  int
	voted   bool // for this leader
	// proposal is the flags, whether any death is unacknowledged, and runs of tokens.
	proposal, partial []uint64
	accepted          map[int]bool // nil until this rank proposes
	heard             int          // the leader needs no more of the ranks below this
	committed         bool
	detachedFor, err  error
}

// Agree starts the next agreement of c's communicator. The token must not be zero.
func Agree(c *protocol.Context, flags uint64, token uint32) (a *Agreement, r progress.Request) {
	with(c, func(s *state) {
		a = s.tracker.agreement(agreementKey{s.id, s.agreements})
		s.agreements++
		a.members = s.members
		a.votes[a.members.Rank()] = vote{flags: flags, token: uint64(token), acknowledged: uint64(s.acknowledged)}
		r = s.tracker.engine.Launch(a.members.Core(), a)
	})
	return a, r
}

func (d *tracker) agreement(key agreementKey) *Agreement {
	if d.agreements[key] == nil {
		d.agreements[key] = &Agreement{tracker: d, key: key, votes: map[int]vote{}}
	}
	return d.agreements[key]
}

func (a *Agreement) peer(rank int) *protocol.Peer {
	return a.tracker.engine.Peer(a.members.Peers().Proc(rank))
}

func (a *Agreement) gone(rank int) bool { return rank != a.members.Rank() && a.peer(rank).Lost != nil }

func (a *Agreement) frame(step int32, to protocol.ContextID) transport.Header {
	return transport.Header{
		Op: opAgree, Flags: transport.Urgent, Tag: step, Stamp: a.key.number,
		Context: uint32(to), Source: int32(a.members.Rank()), ID: uint32(a.key.id),
	}
}

func (a *Agreement) send(rank int, step int32, words ...uint64) {
	a.peer(rank).SendControl(a.frame(step, a.members.PeerID(rank).Base()), words...)
}

// broadcast reaches all living followers, since those below the leader are dead.
func (a *Agreement) broadcast(step int32, words ...uint64) {
	for rank := a.leader + 1; rank < a.members.Size(); rank++ {
		a.send(rank, step, words...)
	}
}

// Advance implements [progress.Task].
func (a *Agreement) Advance(l progress.Locked) (moved, done bool, err error) {
	if err, a.detachedFor = a.detachedFor, nil; err != nil {
		l.Forget(l.Launch(a.members.Core(), a))
		return true, true, err
	}
	if !a.committed {
		for a.gone(a.leader) {
			a.follow(a.leader + 1)
		}
		if a.leader == a.members.Rank() {
			moved = a.lead()
		} else if moved = !a.voted; moved {
			a.sendVote()
		}
	}
	if !a.committed && !a.needsFinished(l) {
		return moved, false, nil
	}
	return true, true, a.finish()
}

// Detach implements [progress.Detachable].
func (a *Agreement) Detach(cause error) {
	a.tracker.disrupted = true
	a.detachedFor = errclass.Cancelled.Errorf("%w, so the agreement goes on without the caller", cause)
}

// needsFinished reports whether the rank that holds up a has finished without beginning it. After
// a death that cannot be told, since a rank that has finished it may be about to answer.
func (a *Agreement) needsFinished(l progress.Locked) bool {
	awaited := a.leader
	if a.leader == a.members.Rank() {
		awaited = a.heard
	}
	if a.proposal == nil && len(a.tracker.dead) == 0 {
		a.err = a.members.Engine().Finished(l, a.members.Peers().Proc(awaited))
	}
	return a.err != nil
}

func (a *Agreement) follow(leader int) { a.leader, a.voted, a.partial = leader, false, nil }

// sendVote first names the dead, so that the outcome leaves out all that any survivor knew of.
func (a *Agreement) sendVote() {
	for _, proc := range Dead(a.members) {
		id := a.members.Engine().Identify(proc)
		a.peer(a.leader).SendControl(transport.Header{Op: opFailureNotice, Stamp: id.Job, Source: id.Rank})
	}
	own := a.votes[a.members.Rank()]
	a.send(a.leader, stepVote, own.flags, own.token, own.acknowledged)
	a.voted = true
}

func (a *Agreement) lead() (moved bool) {
	if a.proposal == nil {
		if !a.heardAll(func(rank int) bool { return a.votes[rank].token != 0 }) {
			return false
		}
		a.proposal = a.count()
	}
	if moved = a.accepted == nil; moved {
		a.accepted, a.heard = map[int]bool{a.leader: true}, 0
		rest := a.proposal
		for ; len(rest) > protocol.MaxWords; rest = rest[protocol.MaxWords:] {
			a.broadcast(stepPart, rest[:protocol.MaxWords]...)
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

// count makes a proposal of the survivors' votes.
func (a *Agreement) count() []uint64 {
	const one = 1 << 32 // A run is its length above its token.
	flags, dead, acknowledged := uint64(math.MaxUint64), uint64(0), uint64(math.MaxUint64)
	var runs []uint64
	for rank := range a.members.Size() {
		b := a.votes[rank]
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

var errMemberLeft = errclass.ProcFailed.Errorf("a member has finished, freed the communicator, or failed to make it")

// finish passes the commit on to those who may wait for it here.
func (a *Agreement) finish() error {
	delete(a.tracker.agreements, a.key)
	if a.leader == a.members.Rank() {
		a.broadcast(stepCommit)
	} else {
		for _, b := range a.votes {
			if b.from != nil {
				b.from.SendControl(a.frame(stepCommit, b.id))
			}
		}
	}
	if a.proposal == nil {
		return cmp.Or(a.err, errMemberLeft)
	}
	a.Flags, a.Unacknowledged = a.proposal[0], a.proposal[1] != 0
	for _, run := range a.proposal[2:] {
		a.Tokens = append(a.Tokens, slices.Repeat([]uint32{uint32(run)}, int(run>>32))...)
	}
	for rank, token := range a.Tokens {
		if token == 0 {
			a.tracker.markFailed(a.members.Peers().Proc(rank), errReported)
		}
	}
	return nil
}

// awaitsAgreement reports whether this rank may yet begin an agreement.
func (d *tracker) awaitsAgreement(key agreementKey) bool {
	c, reserved := d.engine.Contexts()[key.id]
	if c != nil {
		return key.number >= stateOf(c).agreements
	}
	return reserved || key.id == protocol.WorldID
}

func (d *tracker) onAgree(p *protocol.Peer, h *transport.Header, words protocol.Words) {
	key, rank := agreementKey{protocol.ContextID(h.Context), h.Stamp}, int(h.Source)
	answer := transport.Header{Op: opAgree, Flags: transport.Urgent, Tag: stepCommit, Stamp: h.Stamp, Context: h.ID}
	a := d.agreements[key]
	switch {
	case h.Tag == stepVote && (a != nil || d.awaitsAgreement(key)):
		d.agreement(key).votes[rank] = vote{words.At(0), words.At(1), words.At(2), p, protocol.ContextID(h.ID)}
	case a == nil || a.members == nil:
		if h.Tag == stepVote || h.Tag == stepPropose {
			p.SendControl(answer)
		}
	case h.Tag == stepCommit:
		a.committed = true
	case h.Tag == stepAccept:
		a.accepted[rank] = true
	case rank >= a.leader:
		if rank > a.leader {
			a.follow(rank)
		}
		for i := range words.Len() {
			a.partial = append(a.partial, words.At(i))
		}
		if h.Tag == stepPropose {
			a.proposal, a.voted = a.partial, true
			a.send(rank, stepAccept)
		}
	}
}
