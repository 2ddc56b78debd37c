package core

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/group"
)

// The special ranks and tags, with their values in MPI's standard ABI.
const (
	AnySource = match.AnySource
	AnyTag    = match.AnyTag
	ProcNull  = -3
)

// MaxTag is the largest tag.
const MaxTag = 1<<31 - 1

// A ContextID names a matching space at the rank that receives in it. Each
// member of a communicator picks its own.
type ContextID uint32

// Subcontexts is the number of matching spaces that come with one reserved id.
const Subcontexts = 8

// Base returns the id of subcontext 0.
func (id ContextID) Base() ContextID { return id - id%Subcontexts }

// A Context is a matching space: its messages meet only its receives. Its exported
// fields never change, and need no lock.
type Context struct {
	ID ContextID
	// Rank is the source that this process's messages bear.
	Rank  int
	Group *group.Group
	// PeerIDs has each peer's id of subcontext 0. It is nil if all equal this rank's.
	PeerIDs []ContextID
	// Protocol is the context of package protocol that holds this one.
	Protocol any

	index uint32 // in the table, or zero
	freed bool
	used  bool // RemoveContext has found a slot that refers to it
}

// PeerID returns the id under which a peer receives.
func (x *Context) PeerID(rank int) ContextID {
	if x.PeerIDs == nil {
		return x.ID
	}
	return x.PeerIDs[rank] + x.ID%Subcontexts
}

// HasRank reports whether rank names a peer.
func (x *Context) HasRank(rank int) bool { return uint(rank) < uint(x.Group.Size()) }

// MaySend reports whether a message can go to dest, other than ProcNull, with tag.
func (x *Context) MaySend(dest, tag int) bool { return x.HasRank(dest) && uint(tag) <= MaxTag }

// MayReceive reports whether a receive can ask for source, other than ProcNull, and tag.
func (x *Context) MayReceive(source, tag int) bool {
	return (x.HasRank(source) || source == AnySource) && (uint(tag) <= MaxTag || tag == AnyTag)
}

// Pattern returns the key of a receive.
func (x *Context) Pattern(source, tag int) match.Key {
	return match.Key{Context: uint32(x.ID), Source: int32(source), Tag: int32(tag)}
}

// A contextTable lets a slot name its context by an index.
type contextTable struct {
	// all is replaced to grow, so that a slot's context can be read with no lock.
	all   atomic.Pointer[[]*Context]
	free  []uint32
	freed []*Context // those that slots may still refer to
	newly int        // how many of them have come since the last collection
}

func (t *contextTable) at(index uint32) *Context { return (*t.all.Load())[index] }

// AddContext lets Isend and Irecv work in x.
//
//direct:never
func (c *Core) AddContext(x *Context) {
	t := &c.contexts
	if len(t.free) > 0 {
		x.index, t.free = t.free[len(t.free)-1], t.free[:len(t.free)-1]
		(*t.all.Load())[x.index] = x
		return
	}
	all := []*Context{nil}
	if old := t.all.Load(); old != nil {
		all = *old
	}
	x.index, all = uint32(len(all)), append(all, x)
	t.all.Store(&all)
}

// RemoveContext lets go of x once its pending requests have ended.
//
//direct:never
func (c *Core) RemoveContext(x *Context) {
	const slotsPerCall = 256 // so that a call takes constant time, on average
	t := &c.contexts
	x.freed, t.freed = true, append(t.freed, x)
	if t.newly++; t.newly*slotsPerCall < len(c.slots) {
		return
	}
	for _, s := range c.slots {
		if s.context != 0 {
			x := t.at(s.context)
			x.used = x.freed
		}
	}
	kept := t.freed[:0]
	for _, x := range t.freed {
		if x.used {
			x.used, kept = false, append(kept, x)
		} else {
			(*t.all.Load())[x.index], t.free, x.index = nil, append(t.free, x.index), 0
		}
	}
	clear(t.freed[len(kept):])
	t.freed, t.newly = kept, 0
}
