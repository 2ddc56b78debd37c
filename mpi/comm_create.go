package mpi

import (
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/progress"
)

// adopt wraps the result of a call that creates a communicator, which may be nil.
func (c *Comm) adopt(name string, core *comm.Comm, err error) (*Comm, error) {
	if core == nil {
		return nil, c.check(name, err)
	}
	return wrap(core), nil
}

// construct runs a call, collective over c, that creates a communicator.
func (c *Comm) construct(name string, steps func(*comm.Comm) (*comm.Comm, error)) (*Comm, error) {
	defer c.span().Leave()
	core, err := c.orNull().Construct(func() (*comm.Comm, error) { return steps(c.orNull()) })
	return c.adopt(name, core, err)
}

// Dup returns a communicator with the same members and topology, whose messages
// never mix with c's. A library should work on a Dup of what its caller gives it.
func (c *Comm) Dup() (*Comm, error) {
	defer c.span().Leave()
	core, err := c.orNull().Dup()
	return c.adopt("Dup", core, err)
}

// Idup starts a [Comm.Dup]. Use the communicator only once the request has succeeded.
func (c *Comm) Idup() (*Comm, Request) {
	var core *comm.Comm
	request, err := c.orNull().Issue(func() (request progress.Request, err error) {
		core, request, err = c.orNull().Idup()
		return request, err
	})
	if err != nil {
		return nil, c.refused("Idup", err)
	}
	return wrap(core), c.track("Idup", request)
}

// Split divides the ranks by color, which must not be negative. It returns the
// communicator of this rank's color, ordered by key and then by rank in c.
//
// The result is nil for the color [Undefined], and for a color that only one side
// of an intercommunicator passes.
func (c *Comm) Split(color, key int) (*Comm, error) {
	return c.construct("Split", func(core *comm.Comm) (*comm.Comm, error) { return core.Split(color, key) })
}

// Create returns the communicator of g, or nil on a rank that is not in g. Every
// rank of c calls it, and the members of a group all pass that group.
func (c *Comm) Create(g Group) (*Comm, error) {
	return c.construct("Create", func(core *comm.Comm) (*comm.Comm, error) { return core.Create(g.members()) })
}

// CreateGroup is [Comm.Create] for which only the members of g need call. The tag
// tells apart calls that are under way at once, and never matches a message.
func (c *Comm) CreateGroup(g Group, tag Tag) (*Comm, error) {
	defer c.span().Leave()
	core, err := c.orNull().CreateGroup(g.members(), int(tag))
	return c.adopt("CreateGroup", core, err)
}

// IntercommCreate joins c's ranks to a separate group that makes the same call.
// In the intercommunicator that it returns, a rank names a member of the other
// group, and collectives pass data from each group to the other.
//
// The rank leader of c speaks for the group. It must share the communicator peer
// with the other group's leader, whose rank there is remoteLeader, and pass the
// same tag. On other ranks those three arguments are ignored.
func (c *Comm) IntercommCreate(leader int, peer *Comm, remoteLeader int, tag Tag) (*Comm, error) {
	var over *comm.Comm
	if peer != nil {
		over = peer.core
	}
	return c.construct("IntercommCreate", func(core *comm.Comm) (*comm.Comm, error) {
		return core.Intercomm(leader, over, remoteLeader, int(tag))
	})
}

// Merge returns an ordinary communicator of both groups of an intercommunicator.
// If only one group passes high, its ranks come last.
func (c *Comm) Merge(high bool) (*Comm, error) {
	return c.construct("Merge", func(core *comm.Comm) (*comm.Comm, error) { return core.Merge(high) })
}

// IsInter reports whether c is an intercommunicator.
func (c *Comm) IsInter() bool { return c.orNull().IsInter() }

// RemoteSize returns the size of an intercommunicator's other group, or else 0.
func (c *Comm) RemoteSize() int { return c.RemoteGroup().Size() }

// Compare says how alike two communicators are.
func (c *Comm) Compare(other *Comm) Relation { return Relation(c.orNull().Compare(other.orNull())) }

// Name returns the name that reports use for the communicator.
func (c *Comm) Name() string { return c.orNull().Name() }

// SetName names the communicator on this rank.
func (c *Comm) SetName(name string) {
	if c != nil {
		c.core.SetName(name)
	}
}

// Free releases a communicator that the program created. Operations under way
// still finish. It does not wait for other ranks, and does nothing if c is nil.
func (c *Comm) Free() error {
	if c == nil {
		return nil
	}
	return c.check("Free", c.core.Free())
}
