package protocol

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
)

// The special ranks and tags, and the largest tag.
const (
	AnySource = core.AnySource
	AnyTag    = core.AnyTag
	ProcNull  = core.ProcNull
	MaxTag    = core.MaxTag
)

// A ContextID names a matching space at the rank that receives in it.
type ContextID = core.ContextID

// The ids that every rank knows without asking.
const (
	WorldID ContextID = iota * core.Subcontexts
	SelfID
	JobID // for starting and ending the job itself
)

// A Context is a matching space: its messages meet only its receives.
type Context struct {
	core   core.Context
	engine *Engine
	user   bool // see MarkUser

	// Owner belongs to the layer that made the context, and Failures to package ulfm.
	Owner, Failures any
}

// ReserveID returns an id that this rank does not use, and holds it until a
// context that is made with it is freed.
func (e *Engine) ReserveID() (id ContextID) {
	e.Do(func(progress.Locked) {
		// Ids go round before they repeat, so that a message left in a freed
		// context cannot turn up in a new one.
		for used := true; used || e.lastID <= JobID; {
			e.lastID += core.Subcontexts
			_, used = e.contexts[e.lastID]
		}
		id, e.contexts[e.lastID] = e.lastID, nil
		for _, o := range e.observers {
			o.Reserved(id)
		}
	})
	return id
}

// ReleaseID gives back a reserved id.
func (e *Engine) ReleaseID(id ContextID) {
	e.Do(func(progress.Locked) {
		if c := e.contexts[id]; c != nil {
			e.core.RemoveContext(&c.core)
		}
		delete(e.contexts, id)
		for _, o := range e.observers {
			o.Freed(id)
		}
	})
}

// NewContext returns the context in which this process has the given rank and
// id, and addresses peers, whose ids are peerIDs. Nil means that they equal id.
func (e *Engine) NewContext(rank int, peers *group.Group, id ContextID, peerIDs []ContextID) *Context {
	c := e.NewUnregisteredContext(rank, peers, id, peerIDs)
	e.Do(func(progress.Locked) {
		e.contexts[id] = c
		e.core.AddContext(&c.core)
		for _, o := range e.observers {
			o.Made(c)
		}
	})
	return c
}

// NewUnregisteredContext is NewContext for one that only sends. It needs no lock, and no Free.
func (e *Engine) NewUnregisteredContext(rank int, peers *group.Group, id ContextID, peerIDs []ContextID) *Context {
	c := &Context{engine: e, core: core.Context{ID: id, Rank: rank, Group: peers, PeerIDs: peerIDs}}
	c.core.Protocol = c
	return c
}

// Subcontext returns the nth matching space over the same peers, for 0 < n < [core.Subcontexts].
// It starts with c's Owner, and lasts as long as subcontext 0.
func (c *Context) Subcontext(n int) *Context {
	return c.SubcontextOver(n, c.Rank(), c.Peers(), c.core.PeerIDs)
}

// SubcontextOver is [Context.Subcontext] for other peers, among whom this process has the
// given rank. peerIDs are as for [Engine.NewContext].
func (c *Context) SubcontextOver(n, rank int, peers *group.Group, peerIDs []ContextID) *Context {
	sub := c.engine.NewUnregisteredContext(rank, peers, c.ID().Base()+ContextID(n), peerIDs)
	sub.Owner, sub.Failures = c.Owner, c.Failures
	return sub
}

// Free gives back the context's id. Operations that are under way still finish.
func (c *Context) Free() {
	if c.ID() == c.ID().Base() {
		c.engine.ReleaseID(c.ID())
	}
}

// MarkUser says that the messages of c are the program's own, and not the library's.
func (c *Context) MarkUser() { c.user = true }

// User reports whether MarkUser has been called.
func (c *Context) User() bool { return c.user }

// ContextOf returns the context of an operation or a request, or nil if it has none.
func ContextOf(of *core.Context) *Context {
	if of == nil {
		return nil
	}
	return of.Protocol.(*Context)
}

// Core returns the context as the fast paths and package progress know it.
func (c *Context) Core() *core.Context { return &c.core }

// Engine returns the engine of the context.
func (c *Context) Engine() *Engine { return c.engine }

// ID returns the id under which this rank receives.
func (c *Context) ID() ContextID { return c.core.ID }

// PeerID returns the id under which a peer receives.
func (c *Context) PeerID(rank int) ContextID { return c.core.PeerID(rank) }

// Rank returns the source that this process's messages bear.
func (c *Context) Rank() int { return c.core.Rank }

// Size returns the number of peers.
func (c *Context) Size() int { return c.core.Group.Size() }

// Peers returns the processes that ranks in this context stand for.
func (c *Context) Peers() *group.Group { return c.core.Group }

func (c *Context) peer(rank int) *Peer { return c.engine.peer(c.core.Group.Proc(rank)) }

// CheckDest returns an error unless a message can be sent to dest with tag.
func (c *Context) CheckDest(dest, tag int) error {
	if !c.core.HasRank(dest) && dest != ProcNull {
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

// Run does a task and returns its error.
func (c *Context) Run(t progress.Task) error { return c.engine.Run(&c.core, t) }

// Launch is [progress.Locked.Launch].
func (c *Context) Launch(t progress.Task) (r progress.Request) {
	c.engine.Do(func(l progress.Locked) { r = l.Launch(&c.core, t) })
	return r
}

// Persistent is [progress.Locked.Persistent].
func (c *Context) Persistent(start func(progress.Locked) progress.Request, free func()) (r progress.Request) {
	c.engine.Do(func(l progress.Locked) { r = l.Persistent(&c.core, start, free) })
	return r
}

// Custom is [progress.Locked.Custom].
func (c *Context) Custom(cancel func()) (r progress.Request) {
	c.engine.Do(func(l progress.Locked) { r = l.Custom(&c.core, cancel) })
	return r
}

// Completed is [progress.Locked.Completed].
func (c *Context) Completed(status progress.Status, err error) (r progress.Request) {
	c.engine.Do(func(l progress.Locked) { r = l.Completed(&c.core, status, err) })
	return r
}
