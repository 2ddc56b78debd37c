package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A rank that declines an exchange does not know which messages it would have had in
// it. So it tells every peer, and discards what each sends under the tag, up to the
// acknowledgement that the peer's engine sends at once. Nothing is left in any queue.
//
// A frame of opDecline bears the exchange as Tag and Stamp, and the sender's rank and
// plane as Source and ID.

// An Exchange is the messages under one tag of a plane. Its number tells apart the
// uses of that tag.
type Exchange struct {
	Tag    int
	Number uint64
}

// Declined says which peers have declined an exchange, and why the first one did.
// The rank must neither send to them nor receive from them in it.
type Declined struct {
	Cause error
	By    []int
}

// acknowledgement is the stamp of the last message to a rank that has declined.
const acknowledgement = math.MaxUint64

type declineKey struct {
	plane ContextID
	Exchange
}

// declines are what the members of a communicator have declined, for as long as it matters.
type declines struct {
	heard   map[declineKey]*Declined
	pending [Planes]func(Exchange) bool
	due     int // uses of heard until it is pruned
}

// Decline tells c's peers that this rank takes no part in an exchange. Their receives
// from it are cancelled. It does not wait.
func (l Locked) Decline(c *Context, x Exchange, cause error) {
	e := l.engine
	if cmp.Or(e.broken, l.Shut(c)) != nil {
		return
	}
	for rank, proc := range c.peers.All() {
		if proc != e.Self() {
			l.discard(c, rank, x.Tag)
			e.tellWhy(e.peer(proc), cause, transport.Header{
				Op: opDecline, Context: uint32(c.PeerID(rank)), Source: int32(c.rank), ID: uint32(c.id), Tag: int32(x.Tag), Stamp: x.Number,
			}, rank)
		}
	}
	e.nudge()
}

// discard receives a peer's messages under a tag, up to its acknowledgement.
func (l Locked) discard(c *Context, source, tag int) {
	l.Then(l.Irecv(c, &Incoming{Source: source, Tag: tag}), func(l Locked, status *Status, err error) {
		// The receive is cancelled if the peer declines too. It still acknowledges.
		class := errclass.Of(err)
		if status.Stamp != acknowledgement && (err == nil || class == errclass.Truncate || class == errclass.Cancelled) {
			l.discard(c, source, tag)
		}
	})
}

func (e *Engine) hearDecline(p *peer, h *transport.Header, cause error, ownRank int) {
	key := declineKey{ContextID(h.Context), Exchange{int(h.Tag), h.Stamp}}
	envelope := match.Key{Context: h.Context, Source: h.Source, Tag: h.Tag}
	for r := e.posted.Take(envelope); r != nil; r = e.posted.Take(envelope) {
		r.entry = 0
		e.fail(r, errCancelled)
	}
	if f := e.fateOf(key.plane.base()); f != nil {
		f.declines.add(key, int(h.Source), cause)
	}
	// It is a message, and not a control frame, so that it overtakes none.
	l, back := Locked{e}, &Context{engine: e, peers: group.Of(p.proc), rank: ownRank, id: key.plane, peerIDs: []ContextID{ContextID(h.ID) - key.plane%Planes}}
	l.Forget(l.Isend(back, &Outgoing{Tag: key.Tag, Stamp: acknowledgement}))
}

// KeepDeclined has the engine remember that an exchange of c was declined only while
// pending, which is called with the engine locked, says that this rank has yet to end it.
func (c *Context) KeepDeclined(pending func(Exchange) bool) {
	c.engine.Do(func(Locked) { c.fate.declines.pending[c.id%Planes] = pending })
}

// AnyDeclined reports false if [Locked.Declined] is sure to return nil.
func (l Locked) AnyDeclined(c *Context) bool { return c.fate.declines.heard != nil }

// Declined returns nil unless a peer has declined an exchange.
func (l Locked) Declined(c *Context, x Exchange) *Declined {
	d := &c.fate.declines
	d.prune()
	return d.heard[declineKey{c.id, x}]
}

func (d *declines) add(key declineKey, rank int, cause error) {
	if d.prune(); d.heard == nil {
		d.heard = map[declineKey]*Declined{}
	}
	if d.heard[key] == nil {
		d.heard[key] = &Declined{Cause: cause}
	}
	d.heard[key].By = append(d.heard[key].By, rank)
}

// prune forgets the exchanges that have ended, seldom enough to take constant time for each call.
func (d *declines) prune() {
	const leastPeriod = 16
	if d.due--; d.due > 0 {
		return
	}
	maps.DeleteFunc(d.heard, func(key declineKey, _ *Declined) bool {
		pending := d.pending[key.plane%Planes]
		return pending != nil && !pending(key.Exchange)
	})
	if d.due = leastPeriod + len(d.heard); len(d.heard) == 0 {
		d.heard = nil
	}
}

// Has reports whether a rank is among those that have declined. d may be nil.
func (d *Declined) Has(rank int) bool { return d != nil && slices.Contains(d.By, rank) }
