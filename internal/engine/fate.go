package engine

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A plane is shut when its communicator is revoked or, if it needs all members,
// when one dies or abandons it. Every living member comes to shut the same planes. Each
// then fails its own receives there and refuses what it is sent, which ends the others' sends.
// A transfer that was matched runs to its end, so no buffer is released early.

var errRevoked = errclass.Revoked.Errorf("the communicator has been revoked")

// A fate is what has befallen a communicator. All its planes share it.
type fate struct {
	id      ContextID
	members *Context // nil before Enrol
	halt    func()

	fragile, spared uint8 // sets of planes

	revoked   bool
	herald    *peer // told of the revocation, and answers for telling the others
	abandoned error
	declines  declines

	failed       []group.Proc // in the order in which they became known
	acknowledged int          // a prefix of failed
	cause        error        // of the first
	agreements   uint64       // how many this rank has begun
}

// recovery is the engine's knowledge of failures.
type recovery struct {
	dead []*peer
	// fates has those that shut a plane, also before their contexts are made and after they are freed.
	fates      map[ContextID]*fate
	agreements map[agreementKey]*Agreement
	causes     map[*peer][]byte // the text that has come ahead of each peer's next frame
}

func (id ContextID) base() ContextID { return id - id%Planes }

func (id ContextID) bit() uint8 { return 1 << (id % Planes) }

// shut returns the reason why a plane is shut, or nil. f may be nil.
func (f *fate) shut(plane ContextID) error {
	switch {
	case f == nil:
	case f.revoked && f.spared&plane.bit() == 0:
		return errRevoked
	case f.fragile&plane.bit() != 0:
		return cmp.Or(f.abandoned, f.cause)
	}
	return nil
}

// Shut returns the reason why nothing can be sent or received in c, or nil.
func (l Locked) Shut(c *Context) error {
	if !l.engine.anyLost {
		return nil
	}
	return c.fate.shut(c.id)
}

// Dead returns the members of c's communicator that are known to have died. The engine
// must be locked for as long as the result is used.
func (c *Context) Dead() []group.Proc { return c.fate.failed }

// Enrol makes c, which reaches every member, the plane that speaks for its
// communicator. The fragile planes need all members, and the spared ones outlive
// a revocation. halt is called, with the engine locked, whenever planes are shut.
func (c *Context) Enrol(fragile, spared uint8, halt func()) {
	e, f := c.engine, c.fate
	e.lock()
	defer e.leave()
	f.members, f.halt, f.fragile, f.spared = c, halt, fragile, spared
	for _, p := range e.recovery.dead {
		e.mourn(f, p)
	}
	if f.revoked {
		halt()
		e.herald(f)
	}
	if f.abandoned != nil {
		halt()
	}
	if f.cause != nil || f.abandoned != nil {
		e.sweep()
	}
}

// NeedAll makes c a fragile plane: it is shut once any member is dead.
func (c *Context) NeedAll() {
	c.engine.Do(func(Locked) {
		if c.fate.fragile |= c.id.bit(); c.fate.cause != nil {
			c.engine.sweep()
		}
	})
}

// newFate returns the fate of a new context, which may have been revoked already.
func (e *Engine) newFate(id ContextID) *fate {
	if f := e.recovery.fates[id]; f != nil {
		return f
	}
	return &fate{id: id}
}

// fateOf returns the fate of a context that exists, is yet to be made, or has pending
// operations. For any other it returns nil.
func (e *Engine) fateOf(id ContextID) *fate {
	c, reserved := e.contexts[id]
	switch {
	case c != nil:
		return c.fate
	case reserved || id == WorldID:
		return e.keepFate(e.newFate(id))
	}
	return e.liveFates()[id]
}

func (e *Engine) keepFate(f *fate) *fate {
	if e.recovery.fates == nil {
		e.recovery.fates = map[ContextID]*fate{}
	}
	e.recovery.fates[f.id] = f
	return f
}

// liveFates returns those of the contexts, and of freed ones with pending operations.
func (e *Engine) liveFates() map[ContextID]*fate {
	fates := map[ContextID]*fate{}
	for r := range e.requests.all() {
		if r.context != nil && r.context.fate != nil {
			fates[r.context.fate.id] = r.context.fate
		}
	}
	for id, c := range e.contexts {
		if c != nil {
			fates[id] = c.fate
		}
	}
	return fates
}

// condemn has the engine heed a fate.
func (e *Engine) condemn(f *fate) {
	e.keepFate(f)
	e.anyLost, e.lastPeer.context = true, nil
	if f.halt != nil {
		f.halt()
	}
}

// forgetFate keeps of a freed context just enough to refuse its late messages.
func (e *Engine) forgetFate(id ContextID) {
	switch f := e.recovery.fates[id]; {
	case f == nil:
	case f.revoked || f.cause != nil || f.abandoned != nil:
		e.recovery.fates[id] = &fate{id: id, fragile: f.fragile, revoked: f.revoked, abandoned: f.abandoned, cause: f.cause}
	default:
		delete(e.recovery.fates, id)
	}
}

// sweep ends the receives and probes that have become hopeless, and refuses the
// messages of shut planes.
func (e *Engine) sweep() {
	for r := range e.requests.all() {
		if r.entry != 0 {
			e.settleLost(r)
		}
	}
	for entry := e.unexpected.First(); entry != 0; {
		next := e.unexpected.Next(entry)
		e.screen(entry)
		entry = next
	}
	e.watch.sleeps++ // Whoever looks for a deadlock must start again.
	e.background.ring()
}

// screen refuses an unexpected message if its plane is shut.
func (e *Engine) screen(entry match.Entry) {
	plane := ContextID(e.unexpected.Key(entry).Context)
	why := e.recovery.fates[plane.base()].shut(plane)
	if why == nil {
		return
	}
	envelope, m := e.removeUnexpected(entry)
	if e.drop(m.parcel); m.op == opRTS || m.flags&flagSynchronous != 0 {
		e.tell(e.peer(m.from), transport.Header{Op: opRefused, ID: envelope.SendID, Tag: int32(errclass.Of(why))})
	}
}

// screenArrival is screen for the message that has just been held. It reports a refusal.
func (e *Engine) screenArrival(envelope match.Key) bool {
	plane := ContextID(envelope.Context)
	refused := e.recovery.fates[plane.base()].shut(plane) != nil
	if refused {
		e.screen(e.unexpected.FindSend(envelope))
	}
	return refused
}

var (
	errMemberFailed    = errclass.ProcFailed.Errorf("a member of the communicator has failed")
	errMemberAbandoned = errclass.Comm.Errorf("a member has given up the collectives of the communicator")
)

func (e *Engine) takeRefusal(p *peer, r *request, class errclass.Class) {
	hearsay := errMemberFailed
	switch class {
	case errclass.Revoked:
		e.revoke(r.context.fate, p)
	case errclass.Comm:
		hearsay = errMemberAbandoned
	}
	r.err = cmp.Or(r.context.fate.shut(r.context.id), hearsay)
	e.occur(r, eventReply)
}

// nobody stands for the peers of a shut plane, and has room for no message.
var nobody = peer{eager: -1}

// Revoke shuts the planes of c's communicator on every member. It does not wait.
func (c *Context) Revoke() {
	c.engine.Do(func(Locked) { c.engine.revoke(c.fate, nil) })
}

// Revoked reports whether this rank has heard that c's communicator is revoked.
func (c *Context) Revoked() (revoked bool) {
	c.engine.Do(func(Locked) { revoked = c.engine.glance(func() bool { return c.fate.revoked }) })
	return revoked
}

func (e *Engine) revoke(f *fate, from *peer) {
	if !f.revoked {
		f.revoked, f.herald = true, from
		e.condemn(f)
		e.herald(f)
		e.sweep()
	}
}

// herald tells all members of a revocation, unless a living process is seeing to that.
func (e *Engine) herald(f *fate) {
	if f.members == nil || f.herald != nil && f.herald.lost == nil {
		return
	}
	f.herald = nil
	e.tellMembers(f, func(p *peer, _ int, id ContextID) {
		e.tell(p, transport.Header{Op: opRevoke, Flags: transport.Urgent, Context: uint32(id)})
	})
}

// tellMembers calls tell for each other member, with its rank and its id of the communicator.
func (e *Engine) tellMembers(f *fate, tell func(p *peer, rank int, id ContextID)) {
	c := f.members
	for rank, proc := range c.peers.All() {
		// The ids of a nonblocking duplicate read as the world's until they have arrived.
		if id := c.PeerID(rank).base(); rank != c.rank && (id != WorldID || f.id == WorldID) {
			tell(e.peer(proc), rank, id)
		}
	}
	e.nudge()
}

// Abandon shuts the fragile planes of c's communicator on every member, for a cause of
// class Comm. It does not wait. If this rank dies meanwhile, its death shuts the same planes.
func (l Locked) Abandon(c *Context, cause error) {
	if e := l.engine; c.fate.abandoned == nil && e.broken == nil {
		e.abandon(c.fate, cause)
		e.tellMembers(c.fate, func(p *peer, rank int, id ContextID) {
			e.tellWhy(p, cause, transport.Header{Op: opAbandon, Context: uint32(id)}, rank)
		})
	}
}

// Abandoned returns the cause for which a member has abandoned c's communicator, or nil.
func (c *Context) Abandoned() (cause error) {
	c.engine.Do(func(Locked) { cause = c.fate.abandoned })
	return cause
}

func (e *Engine) abandon(f *fate, cause error) {
	if f.abandoned == nil {
		f.abandoned = cause
		e.condemn(f)
		e.sweep()
	}
}

// obeyRecovery handles the control frames of the files on failures.
func (e *Engine) obeyRecovery(p *peer, h *transport.Header, payload []byte) {
	switch id := ContextID(h.Context); h.Op {
	case opRefused:
		e.takeRefusal(p, e.requests.at(h.ID), errclass.Class(h.Tag))
	case opRevoke:
		e.revoke(cmp.Or(e.fateOf(id), e.newFate(id)), p)
	case opCause:
		e.hearCause(p, payload)
	case opAbandon:
		_, cause := e.takeWhy(p, payload)
		e.abandon(cmp.Or(e.fateOf(id), e.newFate(id)), cause)
	case opDecline:
		rank, cause := e.takeWhy(p, payload)
		e.hearDecline(p, h, cause, rank)
	case opObituary:
		e.bury(e.Resolve(Identity{h.Stamp, h.Source}), errHearsay)
	default:
		e.hearAgreement(p, h, payload)
	}
}
