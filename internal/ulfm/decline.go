package ulfm

import (
	"maps"
	"math"
	"slices"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/transport"
)

// A rank that declines a collective does not know which messages it would have had in
// it. So it tells every peer, and discards what each sends under the tag, up to the
// acknowledgement that the peer's engine sends at once. Nothing is left in any queue.
//
// A frame of opDecline bears the collective as Tag and Stamp, and the sender's rank and
// subcontext as Source and ID.

// A Collective is the messages under one tag of a subcontext. Its number tells apart the
// uses of that tag.
type Collective struct {
	Tag    int
	Number uint64
}

// Declined says which peers have declined a collective, and why the first one did.
// The rank must neither send to them nor receive from them in it.
type Declined struct {
	Cause error
	By    []int
}

// acknowledgement is the stamp of the last message to a rank that has declined.
const acknowledgement = math.MaxUint64

type declineKey struct {
	context protocol.ContextID
	Collective
}

// declines are what the members of a communicator have declined, for as long as it matters.
type declines struct {
	heard   map[declineKey]*Declined
	pending [core.Subcontexts]func(Collective) bool
	due     int // uses of heard until it is pruned
}

// Decline tells c's peers that this rank takes no part in a collective. Their receives
// from it are cancelled. It does not wait.
func Decline(l progress.Locked, c *protocol.Context, x Collective, cause error) {
	if c.Closed(l) != nil {
		return
	}
	for rank, proc := range c.Peers().All() {
		if proc != c.Engine().Self() {
			discard(l, c, rank, x.Tag)
			sendWithCause(c.Engine().Locked(l).Peer(proc), transport.Header{
				Op: opDecline, Context: uint32(c.PeerID(rank)), Source: int32(c.Rank()), ID: uint32(c.ID()), Tag: int32(x.Tag), Stamp: x.Number,
			}, cause, rank)
		}
	}
	l.WakePeers()
}

// discard receives a peer's messages under a tag, up to its acknowledgement.
func discard(l progress.Locked, c *protocol.Context, source, tag int) {
	l.Then(c.StartRecv(l, &protocol.Incoming{Source: source, Tag: tag}), func(l progress.Locked, status *progress.Status, err error) {
		// The receive is cancelled if the peer declines too. It still acknowledges.
		class := errclass.Of(err)
		if status.Stamp != acknowledgement && (err == nil || class == errclass.Truncate || class == errclass.Cancelled) {
			discard(l, c, source, tag)
		}
	})
}

func (d *tracker) onDecline(p *protocol.Peer, h *transport.Header, words protocol.Words) {
	ownRank, cause := takeCause(p, words)
	key := declineKey{protocol.ContextID(h.Context), Collective{int(h.Tag), h.Stamp}}
	d.engine.CancelReceives(match.Key{Context: h.Context, Source: h.Source, Tag: h.Tag})
	if s := d.find(key.context.Base()); s != nil {
		s.declines.add(key, int(h.Source), cause)
	}
	// It is a message, and not a control frame, so that it overtakes none.
	back := d.engine.Engine().NewUnregisteredContext(ownRank, group.Of(p.Proc), key.context, []protocol.ContextID{protocol.ContextID(h.ID) - key.context%core.Subcontexts})
	d.engine.Forget(back.StartSend(d.engine.Locked, &protocol.Outgoing{Tag: key.Tag, Stamp: acknowledgement}))
}

// KeepDeclined has it remembered that a collective of c was declined only while pending,
// which is called with the engine locked, says that this rank has yet to end it.
func KeepDeclined(c *protocol.Context, pending func(Collective) bool) {
	with(c, func(s *state) { s.declines.pending[c.ID()%core.Subcontexts] = pending })
}

// AnyDeclined reports false if [FindDeclined] is sure to return nil.
func AnyDeclined(_ progress.Locked, c *protocol.Context) bool {
	return stateOf(c).declines.heard != nil
}

// FindDeclined returns nil unless a peer has declined a collective.
func FindDeclined(_ progress.Locked, c *protocol.Context, x Collective) *Declined {
	d := &stateOf(c).declines
	d.prune()
	return d.heard[declineKey{c.ID(), x}]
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

// prune forgets the collectives that have ended, seldom enough to take constant time for each call.
func (d *declines) prune() {
	const leastPeriod = 16
	if d.due--; d.due > 0 {
		return
	}
	maps.DeleteFunc(d.heard, func(key declineKey, _ *Declined) bool {
		pending := d.pending[key.context%core.Subcontexts]
		return pending != nil && !pending(key.Collective)
	})
	if d.due = leastPeriod + len(d.heard); len(d.heard) == 0 {
		d.heard = nil
	}
}

// Has reports whether a rank is among those that have declined. d may be nil.
func (d *Declined) Has(rank int) bool { return d != nil && slices.Contains(d.By, rank) }
