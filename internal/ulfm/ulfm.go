// Package ulfm handles failures, as MPI's user-level failure mitigation specifies: it
// records dead processes (failure.go), revokes communicators (revoke.go) and brings
// their survivors to agree (agree.go). It also lets a rank decline a collective (decline.go).
//
// It is an observer of the engine, and costs nothing until something has failed.
//
// A subcontext is closed when its communicator is revoked or, if it needs all members,
// when one dies. If a member abandons it, so are all the library's own. Every living member comes to close the same subcontexts. Each
// then fails its own receives there and refuses what it is sent, which ends the others' sends.
// A transfer that was matched runs to its end, so no buffer is released early.
package ulfm

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/transport"
)

const (
	opRefused       = protocol.ULFMOps + iota // the message's subcontext is closed; Tag is the class of the cause
	opRevoke                                  // the communicator of Context is revoked
	opAbandon                                 // it is abandoned; with a cause
	opFailureNotice                           // the process of job Stamp and rank Source is dead
	opAgree                                   // see agree.go
	opDecline                                 // see decline.go; with a cause
)

// A tracker is one rank's knowledge of failures. The engine's lock guards it.
type tracker struct {
	protocol.NopObserver
	engine protocol.Locked
	dead   []*protocol.Peer
	// kept has the states that close a subcontext, also before their contexts are made and after they are freed.
	kept       map[protocol.ContextID]*state
	agreements map[agreementKey]*Agreement
	disrupted  bool
}

// A state is the failure state of a communicator. All its subcontexts share it.
type state struct {
	tracker *tracker
	id      protocol.ContextID
	members *protocol.Context // nil before Register

	needAll, irrevocable subcontexts

	revoked    bool
	propagator *protocol.Peer // told this rank of the revocation, and answers for telling the others
	abandoned  error
	declines   declines

	failed       []group.Proc // in the order in which they became known
	acknowledged int          // a prefix of failed
	cause        error        // of the first
	agreements   uint64       // how many this rank has begun
}

// subcontexts is a set, with a bit for each.
type subcontexts = uint8

func bitOf(id protocol.ContextID) subcontexts { return 1 << (id % core.Subcontexts) }

// Attach gives an engine failure handling. It is for [protocol.New].
func Attach(l protocol.Locked) {
	l.Attach(&tracker{engine: l, kept: map[protocol.ContextID]*state{}, agreements: map[agreementKey]*Agreement{}})
}

// Disrupted reports whether this rank knows of a death, a revocation or a call that was given up.
func Disrupted(_ progress.Locked, e *protocol.Engine) bool {
	return protocol.ObserverOf[*tracker](e).disrupted
}

// stateOf returns nil for a context that belongs to no communicator. c may be nil.
func stateOf(c *protocol.Context) *state {
	if c == nil {
		return nil
	}
	s, _ := c.Failures.(*state)
	return s
}

// with calls f with the state of c's communicator, and the engine locked.
func with(c *protocol.Context, f func(*state)) {
	c.Engine().Do(func(progress.Locked) { f(stateOf(c)) })
}

// Register makes c, which reaches every member, the subcontext that speaks for its communicator.
// The two sets have a bit for each subcontext that needs all members, and that is irrevocable.
func Register(c *protocol.Context, needAll, irrevocable uint8) {
	with(c, func(s *state) {
		s.members, s.needAll, s.irrevocable = c, needAll, irrevocable
		for _, p := range s.tracker.dead {
			s.markFailed(p)
		}
		if s.revoked {
			s.propagate()
		}
		if s.cause != nil || s.abandoned != nil {
			s.tracker.sweep()
		}
	})
}

// NeedAll has c closed once any member is dead.
func NeedAll(c *protocol.Context) {
	with(c, func(s *state) {
		if s.needAll |= bitOf(c.ID()); s.cause != nil {
			s.tracker.sweep()
		}
	})
}

// closed returns the reason why a subcontext is closed, or nil. s may be nil.
func (s *state) closed(id protocol.ContextID) error {
	switch {
	case s == nil:
	case s.revoked && s.irrevocable&bitOf(id) == 0:
		return errRevoked
	case s.needAll&bitOf(id) != 0:
		return cmp.Or(s.abandoned, s.cause)
	case id != id.Base() && s.irrevocable&bitOf(id) == 0:
		return s.abandoned
	}
	return nil
}

// close has the engine respect a state that closes subcontexts.
func (s *state) close() {
	s.tracker.kept[s.id], s.tracker.disrupted = s, true
	s.tracker.engine.Activate(s.tracker)
}

// sweep ends the receives and probes that no message can match any more, and refuses the
// messages of closed subcontexts.
func (d *tracker) sweep() {
	d.engine.Recheck()
	for entry := d.engine.Unexpected().First(); entry != 0; {
		next := d.engine.Unexpected().Next(entry)
		d.Unexpected(entry)
		entry = next
	}
}

// find returns the state of a context that exists, is yet to be made, or has pending
// operations. For any other it returns nil.
func (d *tracker) find(id protocol.ContextID) *state {
	c, reserved := d.engine.Contexts()[id]
	switch {
	case c != nil:
		return stateOf(c)
	case reserved || id == protocol.WorldID:
		d.kept[id] = d.keptOrNew(id)
		return d.kept[id]
	}
	return d.live()[id]
}

func (d *tracker) keptOrNew(id protocol.ContextID) *state {
	if s := d.kept[id]; s != nil {
		return s
	}
	return &state{tracker: d, id: id}
}

// live returns the states of the contexts, and of freed ones with pending operations.
func (d *tracker) live() map[protocol.ContextID]*state {
	states := map[protocol.ContextID]*state{}
	for op := range d.engine.Operations() {
		if s := stateOf(protocol.ContextOf(op.Context())); s != nil {
			states[s.id] = s
		}
	}
	for id, c := range d.engine.Contexts() {
		if c != nil {
			states[id] = stateOf(c)
		}
	}
	return states
}

func (d *tracker) Reserved(id protocol.ContextID) { delete(d.kept, id) }

// Made gives a new context its state, which may have been revoked already.
func (d *tracker) Made(c *protocol.Context) { c.Failures = d.keptOrNew(c.ID()) }

// Freed keeps just enough to refuse the context's late messages.
func (d *tracker) Freed(id protocol.ContextID) {
	switch s := d.kept[id]; {
	case s == nil:
	case s.revoked || s.cause != nil || s.abandoned != nil:
		d.kept[id] = &state{tracker: d, id: id, needAll: s.needAll, revoked: s.revoked, abandoned: s.abandoned, cause: s.cause}
	default:
		delete(d.kept, id)
	}
}

func (d *tracker) Closed(c *protocol.Context) error { return stateOf(c).closed(c.ID()) }

// Unexpected refuses a message if its subcontext is closed.
func (d *tracker) Unexpected(entry match.Entry) bool {
	envelope := d.engine.Unexpected().Key(entry)
	id := protocol.ContextID(envelope.Context)
	why := d.kept[id.Base()].closed(id)
	if why == nil {
		return false
	}
	if sender := d.engine.Discard(entry); sender != nil {
		sender.SendControl(transport.Header{Op: opRefused, ID: envelope.SendID, Tag: int32(errclass.Of(why))})
	}
	return true
}

func (d *tracker) Frame(p *protocol.Peer, h *transport.Header, words protocol.Words) bool {
	switch id := protocol.ContextID(h.Context); h.Op {
	case opRefused:
		d.engine.Refused(h.ID, func(c *protocol.Context) error { return stateOf(c).onRefusal(p, c.ID(), errclass.Class(h.Tag)) })
	case opRevoke:
		cmp.Or(d.find(id), d.keptOrNew(id)).revoke(p)
	case opAbandon:
		_, cause := takeCause(p, words)
		cmp.Or(d.find(id), d.keptOrNew(id)).abandon(cause)
	case opFailureNotice:
		d.markFailed(d.engine.Engine().Resolve(protocol.Identity{Job: h.Stamp, Rank: h.Source}), errReported)
	case opAgree:
		d.onAgree(p, h, words)
	case opDecline:
		d.onDecline(p, h, words)
	default:
		return false
	}
	return true
}

// maxCause bounds the text of an error that is sent to a peer.
const maxCause = 512

// sendWithCause sends an urgent control frame with its cause, and the rank of its receiver.
func sendWithCause(p *protocol.Peer, h transport.Header, cause error, rank int) {
	text := cause.Error()
	p.SendText(text[:min(len(text), maxCause)])
	h.Flags |= transport.Urgent
	p.SendControl(h, uint64(errclass.Of(cause)), uint64(rank))
}

// takeCause returns what came with a frame from sendWithCause.
func takeCause(p *protocol.Peer, words protocol.Words) (rank int, cause error) {
	return int(words.At(1)), errclass.Class(words.At(0)).Errorf("%s", p.TakeText())
}
