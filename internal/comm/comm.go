// Package comm builds communicators and their topologies on the engine's
// contexts and the teams that run collectives.
//
// Each member picks its own context id for a new communicator, so creating one
// takes a single allgather, and goroutines need not agree on anything else.
package comm

import (
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// The subcontexts of a communicator's context.
const (
	teamContext       = iota + 1 // collectives
	taggedContext                // creation by only some members
	parentlessContext            // of the world only: creation with no parent
	localContext                 // of an intercommunicator: collectives of the local group
	wholeContext                 // of an intercommunicator: collectives of both groups as one
)

// A Comm is a communicator.
type Comm struct {
	// P2P carries the program's messages. Its Owner is the Comm.
	P2P *protocol.Context
	// Team runs the program's collectives.
	Team *coll.Team
	// Face is the object that stands for the communicator in Go or C.
	Face any

	members
	wholeTeam *coll.Team // Team, unless this is an intercommunicator
	localTeam *coll.Team // likewise
	topology  topology
	name      atomic.Pointer[string]
	freed     atomic.Bool

	guarded                 bool // see Guard
	collectives, agreements guard
}

// members says who is in a communicator, and where this process stands.
type members struct {
	local  *group.Group
	remote *group.Group // nil in an intracommunicator
	whole  *group.Group // both groups, in the same order on both sides
	rank   int          // in local
	offset int          // the rank in whole of local's first member
}

func intra(g *group.Group, rank int) members { return members{local: g, whole: g, rank: rank} }

func inter(local, remote *group.Group, rank int, localFirst bool) members {
	if localFirst {
		return members{local, remote, local.Union(remote), rank, 0}
	}
	return members{local, remote, remote.Union(local), rank, remote.Size()}
}

// sides divides a list in the order of m.whole between the two groups.
func sides[T any](m *members, all []T) (local, remote []T) {
	switch n := m.local.Size(); {
	case all == nil:
		return nil, nil
	case m.offset == 0:
		return all[:n], all[n:]
	}
	return all[m.offset:], all[:m.offset]
}

// newComm makes a communicator with a reserved id. ids holds the id of each
// member of m.whole, or is nil if they all equal id.
func newComm(e *protocol.Engine, m members, id protocol.ContextID, ids []protocol.ContextID) *Comm {
	c := &Comm{members: m}
	if m.remote == nil {
		c.P2P = e.NewContext(m.rank, m.local, id, ids)
		c.P2P.Owner = c
		c.Team = coll.NewTeam(c.P2P.Subcontext(teamContext))
		c.localTeam, c.wholeTeam = c.Team, c.Team
		c.watchFailures(c.P2P)
		return c
	}
	localIDs, remoteIDs := sides(&m, ids)
	c.P2P = e.NewContext(m.rank, m.remote, id, remoteIDs)
	c.P2P.Owner = c
	c.localTeam = coll.NewTeam(c.P2P.SubcontextOver(localContext, m.rank, m.local, localIDs))
	whole := c.P2P.SubcontextOver(wholeContext, m.offset+m.rank, m.whole, ids)
	c.wholeTeam = coll.NewTeam(whole)
	c.Team = coll.NewInterTeam(c.localTeam, c.P2P.Subcontext(teamContext))
	c.watchFailures(whole)
	return c
}

// World returns the communicator of all ranks of e's job. It does not
// communicate, and is called once for each engine.
func World(e *protocol.Engine) *Comm {
	c := newComm(e, intra(group.Range(0, e.Size()), int(e.Self())), protocol.WorldID, nil)
	c.SetName("MPI_COMM_WORLD")
	return c
}

// Self returns the communicator of this process alone. It is called once for
// each engine.
func Self(e *protocol.Engine) *Comm {
	c := newComm(e, intra(group.Of(e.Self()), 0), protocol.SelfID, nil)
	c.SetName("MPI_COMM_SELF")
	return c
}

// Null returns a communicator that has no members and is freed, and so rejects
// every call. The first use makes it an engine of its own.
func Null() *Comm {
	null.once.Do(func() {
		c := World(job.InProcess(1, settings.Default())[0].Engine)
		c.members = intra(group.Empty, group.Undefined)
		c.SetName("MPI_COMM_NULL")
		c.freed.Store(true)
		null.comm = c
	})
	return null.comm
}

var null struct {
	once sync.Once
	comm *Comm
}

// Engine returns the engine that the communicator lives in.
func (c *Comm) Engine() *protocol.Engine { return c.P2P.Engine() }

// Rank returns this process's rank in the local group.
func (c *Comm) Rank() int { return c.rank }

// Size returns the size of the local group.
func (c *Comm) Size() int { return c.local.Size() }

// Group returns the local group.
func (c *Comm) Group() *group.Group { return c.local }

// Remote returns the remote group, which is nil in an intracommunicator.
func (c *Comm) Remote() *group.Group { return c.remote }

// IsInter reports whether c is an intercommunicator.
func (c *Comm) IsInter() bool { return c.remote != nil }

// Name returns the communicator's name, which is at first empty.
func (c *Comm) Name() string {
	if name := c.name.Load(); name != nil {
		return *name
	}
	return ""
}

// SetName names the communicator in this process.
func (c *Comm) SetName(name string) { c.name.Store(&name) }

// Compare returns how alike two communicators are.
func (c *Comm) Compare(other *Comm) group.Relation {
	switch {
	case c == other:
		return group.Identical
	case c.IsInter() != other.IsInter():
		return group.Unequal
	case c.IsInter():
		return max(group.Congruent, c.local.Compare(other.local), c.remote.Compare(other.remote))
	}
	return max(group.Congruent, c.local.Compare(other.local))
}

// Free releases the communicator once its pending operations are complete. It
// does not communicate.
func (c *Comm) Free() error {
	if err := c.checkFreeable(); err != nil {
		return err
	}
	if c.freed.Swap(true) {
		return errFreed
	}
	c.release()
	return nil
}

func (c *Comm) checkFreeable() error {
	if id := c.P2P.ID(); id == protocol.WorldID || id == protocol.SelfID {
		return errclass.Comm.Errorf("a predefined communicator cannot be freed")
	}
	return c.Usable()
}

func (c *Comm) release() {
	c.Team.Free()
	if c.IsInter() {
		c.localTeam.Free()
		c.wholeTeam.Free()
	}
	c.P2P.Free()
}

var (
	errFreed    = errclass.Comm.Errorf("the communicator has been freed")
	errNotIntra = errclass.Comm.Errorf("the call does not take an intercommunicator")
	errNotInter = errclass.Comm.Errorf("the call needs an intercommunicator")
)

// Usable returns an error if the communicator has been freed.
func (c *Comm) Usable() error {
	if c.freed.Load() {
		return errFreed
	}
	return nil
}

// NeedIntra returns an error unless c is a usable intracommunicator.
func (c *Comm) NeedIntra() error {
	if c.IsInter() {
		return errNotIntra
	}
	return c.Usable()
}

// NeedInter returns an error unless c is a usable intercommunicator.
func (c *Comm) NeedInter() error {
	if !c.IsInter() {
		return errNotInter
	}
	return c.Usable()
}

func checkRank(role string, rank, size int) error {
	if rank < 0 || rank >= size {
		return errclass.Rank.Errorf("%s %d is outside the %d ranks of the communicator", role, rank, size)
	}
	return nil
}
