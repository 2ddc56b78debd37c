package engine

import (
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
)

// A ContextID names a matching space at the rank that receives in it. Each
// member of a communicator picks its own.
type ContextID uint32

// Planes is the number of matching spaces that come with one reserved id.
const Planes = 8

// The ids that every rank knows without asking.
const (
	WorldID ContextID = iota * Planes
	SelfID
	JobID // for starting and ending the job itself
)

// A Context is a matching space: its messages meet only its receives.
type Context struct {
	// Owner belongs to the layer that made the context.
	Owner any

	engine  *Engine
	peers   *group.Group
	rank    int
	id      ContextID
	peerIDs []ContextID // of plane 0; nil if all equal this rank's
	fate    *fate

	exposed  bool // see Expose
	observed bool // by check mode or the trace, which keep its messages off the fast paths
}

// ReserveID returns an id that this rank does not use, and holds it until a
// context that is made with it is freed.
func (e *Engine) ReserveID() ContextID {
	e.lock()
	defer e.unlock()
	return Locked{e}.ReserveID()
}

// ReserveID is [Engine.ReserveID].
func (l Locked) ReserveID() ContextID {
	e := l.engine
	// Ids go round before they repeat, so that a message left in a freed
	// context cannot turn up in a new one.
	for {
		e.lastID += Planes
		if _, used := e.contexts[e.lastID]; !used && e.lastID > JobID {
			e.contexts[e.lastID] = nil
			delete(e.recovery.fates, e.lastID)
			return e.lastID
		}
	}
}

// ReleaseID gives back a reserved id with which no context was made.
func (e *Engine) ReleaseID(id ContextID) {
	e.lock()
	defer e.unlock()
	Locked{e}.ReleaseID(id)
}

// ReleaseID is [Engine.ReleaseID].
func (l Locked) ReleaseID(id ContextID) {
	delete(l.engine.contexts, id)
	l.engine.forgetFate(id)
}

// NewContext returns the context in which this process has the given rank and
// id, and addresses peers, whose ids are peerIDs. Nil means that they equal id.
func (e *Engine) NewContext(rank int, peers *group.Group, id ContextID, peerIDs []ContextID) *Context {
	e.lock()
	defer e.unlock()
	return Locked{e}.NewContext(rank, peers, id, peerIDs)
}

// NewContext is [Engine.NewContext].
func (l Locked) NewContext(rank int, peers *group.Group, id ContextID, peerIDs []ContextID) *Context {
	c := &Context{engine: l.engine, peers: peers, rank: rank, id: id, peerIDs: peerIDs, fate: l.engine.newFate(id)}
	l.engine.contexts[id] = c
	return c
}

// Plane returns the nth matching space over the same peers, for n < Planes. It
// starts with c's Owner, and lasts as long as plane 0.
func (c *Context) Plane(n int) *Context {
	plane := *c
	plane.id, plane.exposed, plane.observed = c.id-c.id%Planes+ContextID(n), false, false
	return &plane
}

// PlaneOver is [Context.Plane] for other peers, among whom this process has the
// given rank. peerIDs are as for [Engine.NewContext].
func (c *Context) PlaneOver(n, rank int, peers *group.Group, peerIDs []ContextID) *Context {
	plane := c.Plane(n)
	plane.rank, plane.peers, plane.peerIDs = rank, peers, peerIDs
	return plane
}

// Free gives back the context's id. Operations that are under way still finish.
func (c *Context) Free() {
	if c.id%Planes == 0 {
		c.engine.ReleaseID(c.id)
	}
}

// Engine returns the engine of the context.
func (c *Context) Engine() *Engine { return c.engine }

// ID returns the id under which this rank receives.
func (c *Context) ID() ContextID { return c.id }

// PeerID returns the id under which a peer receives.
func (c *Context) PeerID(rank int) ContextID {
	if c.peerIDs == nil {
		return c.id
	}
	return c.peerIDs[rank] + c.id%Planes
}

// Rank returns the source that this process's messages bear.
func (c *Context) Rank() int { return c.rank }

// Size returns the number of peers.
func (c *Context) Size() int { return c.peers.Size() }

// Peers returns the processes that ranks in this context stand for.
func (c *Context) Peers() *group.Group { return c.peers }

// peer returns the state of a rank. Programs tend to name the same one again.
func (c *Context) peer(rank int) *peer {
	if last := &c.engine.lastPeer; last.context == c && last.rank == rank {
		return last.peer
	}
	return c.findPeer(rank)
}

func (c *Context) findPeer(rank int) *peer {
	e := c.engine
	if e.anyLost && c.fate.shut(c.id) != nil {
		return &nobody
	}
	e.lastPeer.context, e.lastPeer.rank, e.lastPeer.peer = c, rank, e.peer(c.peers.Proc(rank))
	return e.lastPeer.peer
}

// addresses reports whether rank and tag are ordinary: in range and not special.
func (c *Context) addresses(rank, tag int) bool {
	return uint(rank) < uint(c.Size()) && uint(tag) <= MaxTag
}

// CheckDest returns an error unless a message can be sent to dest with tag.
func (c *Context) CheckDest(dest, tag int) error {
	if uint(dest) >= uint(c.Size()) && dest != ProcNull {
		return errclass.Rank.Errorf("rank %d is not between 0 and %d", dest, c.Size()-1)
	}
	if uint(tag) > MaxTag {
		return errclass.Tag.Errorf("tag %d is not between 0 and %d", tag, MaxTag)
	}
	return nil
}

// CheckSource returns an error unless a receive can ask for source and tag.
func (c *Context) CheckSource(source, tag int) error {
	if source == AnySource {
		source = ProcNull
	}
	if tag == AnyTag {
		tag = 0
	}
	return c.CheckDest(source, tag)
}
