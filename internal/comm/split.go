package comm

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	hardware "github.com/covey-mpi/covey/internal/topology"
)

// buffer describes a slice of one of this package's types, which have no pointers.
func buffer[T any](s []T) datatype.Buffer {
	b, err := datatype.Slice(s)
	if err != nil {
		panic(err)
	}
	return b
}

// blocks describes a slice with one element for each rank.
func blocks[T any](s []T) coll.Blocks {
	first := buffer(s[:1])
	return coll.Blocks{First: first, Stride: first.Size}
}

// allgatherOf returns a list that holds own at this rank's place, and the Allgather that
// fills in the others.
func allgatherOf[T any](size, rank int, own T) ([]T, coll.Call) {
	all := make([]T, size)
	all[rank] = own
	return all, coll.Call{Kind: coll.Allgather, InPlace: true, Recv: blocks(all)}
}

// AllgatherValue returns every rank's value, which holds no pointers. It is collective.
func AllgatherValue[T any](c *Comm, own T) ([]T, error) {
	all, call := allgatherOf(c.Size(), c.Rank(), own)
	return all, c.Team.Run(&call)
}

// compact returns nil if all ids are the same, as they mostly are.
func compact(ids []protocol.ContextID) []protocol.ContextID {
	if slices.ContainsFunc(ids, func(id protocol.ContextID) bool { return id != ids[0] }) {
		return ids
	}
	return nil
}

// Dup returns a new communicator with the same members and topology. Windows and files
// begin with it, so unlike the other constructors it calls [Comm.Construct] itself.
func (c *Comm) Dup() (*Comm, error) { return c.Construct(c.DupWithin) }

// DupWithin is [Comm.Dup] as one step of a call that is already in [Comm.Exclusively].
func (c *Comm) DupWithin() (*Comm, error) {
	if err := c.Usable(); err != nil {
		return nil, err
	}
	e := c.Engine()
	id := e.ReserveID()
	ids, call := allgatherOf(c.whole.Size(), c.offset+c.rank, id)
	if err := c.wholeTeam.Run(&call); err != nil {
		e.ReleaseID(id)
		return nil, err
	}
	return c.duplicate(id, compact(ids)), nil
}

// Idup starts a Dup. The new communicator may be used once the request is complete.
func (c *Comm) Idup() (*Comm, progress.Request, error) {
	if err := c.Usable(); err != nil {
		return nil, progress.Request{}, err
	}
	id := c.Engine().ReserveID()
	ids, call := allgatherOf(c.whole.Size(), c.offset+c.rank, id)
	return c.duplicate(id, ids), c.wholeTeam.Start(&call), nil
}

func (c *Comm) duplicate(id protocol.ContextID, ids []protocol.ContextID) *Comm {
	dup := newComm(c.Engine(), c.members, id, ids)
	dup.topology = c.topology
	return dup
}

// A splitEntry is what a member tells the others when a communicator is split.
type splitEntry struct {
	color, key int64
	id         protocol.ContextID
	rank       int32 // in the parent's whole group
	// position is for an unguided split, in which others may take part with a plain Split.
	position hardware.Position
}

// splitBy gathers every member's entry. From those of this process's color, choose picks
// the new communicator's members, and returns their entries in the order of its whole group.
// The result is nil for the color Undefined, or if choose picks none.
func (c *Comm) splitBy(own splitEntry, choose func(entries []splitEntry) (members, []splitEntry)) (*Comm, error) {
	if err := c.Usable(); err != nil {
		return nil, err
	}
	e := c.Engine()
	own.rank = int32(c.offset + c.rank)
	entries, call := allgatherOf(c.whole.Size(), int(own.rank), own)
	if own.color == group.Undefined {
		return nil, c.wholeTeam.Run(&call)
	}
	id := e.ReserveID()
	entries[own.rank].id = id
	if err := c.wholeTeam.Run(&call); err != nil {
		e.ReleaseID(id)
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(b splitEntry) bool { return b.color != own.color })
	m, entries := choose(entries)
	if len(entries) == 0 {
		e.ReleaseID(id)
		return nil, nil
	}
	ids := make([]protocol.ContextID, len(entries))
	for i, b := range entries {
		ids[i] = b.id
	}
	return newComm(e, m, id, compact(ids)), nil
}

// groupOf sorts entries by key, then by rank, and returns their group.
func (c *Comm) groupOf(entries []splitEntry) *group.Group {
	slices.SortFunc(entries, func(a, b splitEntry) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.rank, b.rank)) })
	procs := make([]group.Proc, len(entries))
	for i, b := range entries {
		procs[i] = c.whole.Proc(int(b.rank))
	}
	return group.Of(procs...)
}

// asIntra makes an intracommunicator of all the entries.
func (c *Comm) asIntra(entries []splitEntry) (members, []splitEntry) {
	g := c.groupOf(entries)
	return intra(g, g.Rank(c.Engine().Self())), entries
}

// asInter keeps the entries on their sides of an intercommunicator.
func (c *Comm) asInter(entries []splitEntry) (members, []splitEntry) {
	localFirst := c.offset == 0
	boundary := c.offset
	if localFirst {
		boundary = c.Size()
	}
	cut := slices.IndexFunc(entries, func(b splitEntry) bool { return int(b.rank) >= boundary })
	if cut <= 0 {
		return members{}, nil
	}
	local, remote := c.groupOf(entries[:cut]), c.groupOf(entries[cut:])
	if !localFirst {
		local, remote = remote, local
	}
	return inter(local, remote, local.Rank(c.Engine().Self()), localFirst), entries
}

// asParent makes a communicator of the same kind as c.
func (c *Comm) asParent(entries []splitEntry) (members, []splitEntry) {
	if c.IsInter() {
		return c.asInter(entries)
	}
	return c.asIntra(entries)
}

// Split returns the communicator of the members that pass the same color, in
// order of key and then of rank. It is nil for the color Undefined, and for a
// color that only one side of an intercommunicator passes.
func (c *Comm) Split(color, key int) (*Comm, error) {
	if color < 0 && color != group.Undefined {
		return nil, errclass.Arg.Errorf("color %d is negative", color)
	}
	return c.SplitAmong(color, key, nil)
}

// SplitAmong is Split, with each color divided further by an equivalence that
// needs no communication: near says whether a process belongs with this one.
func (c *Comm) SplitAmong(color, key int, near func(group.Proc) bool) (*Comm, error) {
	return c.splitBy(splitEntry{color: int64(color), key: int64(key)}, func(entries []splitEntry) (members, []splitEntry) {
		if near != nil {
			entries = c.among(entries, near)
		}
		return c.asParent(entries)
	})
}

func (c *Comm) among(entries []splitEntry, near func(group.Proc) bool) []splitEntry {
	return slices.DeleteFunc(entries, func(b splitEntry) bool { return !near(c.whole.Proc(int(b.rank))) })
}

// SharesMemory reports whether p can share memory with this process.
func (c *Comm) SharesMemory(p group.Proc) bool { return c.Engine().Host().Shares(p) }

// SharesHost reports whether p runs on this process's host.
func (c *Comm) SharesHost(p group.Proc) bool {
	e := c.Engine()
	return e.Node(p) == e.Node(e.Self())
}

// Create returns the communicator of g, or nil if this process is not in g.
// All members of c call it, and those in g pass that same group.
func (c *Comm) Create(g *group.Group) (*Comm, error) {
	if err := c.checkSubgroup(g); err != nil {
		return nil, err
	}
	color, rank := 0, g.Rank(c.Engine().Self())
	if rank == group.Undefined {
		color = group.Undefined
	} else if !c.IsInter() {
		color = c.local.Rank(g.Proc(0)) // disjoint groups are made at once
	}
	created, err := c.Split(color, rank)
	if created != nil && created.local.Compare(g) != group.Identical {
		created.release()
		return nil, errclass.Group.Errorf("the members of the group did not all pass that group")
	}
	return created, err
}

func (c *Comm) checkSubgroup(g *group.Group) error {
	if !c.local.Includes(g) {
		return errclass.Group.Errorf("the group has a process that is not in the communicator")
	}
	return nil
}

// Merge returns an intracommunicator of both groups of an intercommunicator. If
// only one group passes high, it comes second.
func (c *Comm) Merge(high bool) (*Comm, error) {
	if err := c.NeedInter(); err != nil {
		return nil, err
	}
	key, agreed := 0, true
	if high {
		key = 1
	}
	merged, err := c.splitBy(splitEntry{key: int64(key)}, func(entries []splitEntry) (members, []splitEntry) {
		local, remote := sides(&c.members, entries)
		if agreed = sameKey(local) && sameKey(remote); !agreed {
			return members{}, nil
		}
		return c.asIntra(entries)
	})
	if !agreed {
		return nil, errclass.NotSame.Errorf("the members of a group disagree on whether it is the high one")
	}
	return merged, err
}

func sameKey(entries []splitEntry) bool {
	return !slices.ContainsFunc(entries, func(b splitEntry) bool { return b.key != entries[0].key })
}
