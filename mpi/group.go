package mpi

import "github.com/covey-mpi/covey/internal/group"

// Undefined is the rank of a process that is not in a group, and the color that
// keeps a rank out of a [Comm.Split].
const Undefined = group.Undefined

// A Relation says how alike two groups or communicators are.
type Relation int

// The relations, from the closest.
const (
	Identical Relation = iota // groups: the same members in the same order; communicators: the same one
	Congruent                 // two communicators with identical groups
	Similar                   // the same members in another order
	Unequal
)

// String returns the relation's name.
func (r Relation) String() string { return group.Relation(r).String() }

// A Group is an ordered set of processes, as one rank sees it. It never changes,
// and needs no freeing. The zero Group is empty. No method communicates.
type Group struct {
	procs *group.Group
	self  group.Proc // meaningful unless the group is empty
}

// Group returns the communicator's members: in an intercommunicator, the local ones.
func (c *Comm) Group() Group { return Group{c.orNull().Group(), c.orNull().Engine().Self()} }

// RemoteGroup returns the other side of an intercommunicator, or the empty group.
func (c *Comm) RemoteGroup() Group { return Group{c.orNull().Remote(), c.orNull().Engine().Self()} }

func (g Group) members() *group.Group {
	if g.procs == nil {
		return group.Empty
	}
	return g.procs
}

// Size returns the number of members.
func (g Group) Size() int { return g.members().Size() }

// Rank returns this process's rank in the group, or [Undefined].
func (g Group) Rank() int { return g.members().Rank(g.self) }

// Include returns the members with the given ranks, in that order.
func (g Group) Include(ranks ...int) (Group, error) {
	procs, err := g.members().Include(ranks)
	return Group{procs, g.self}, checkLocal("Include", err)
}

// Exclude returns all but the members with the given ranks.
func (g Group) Exclude(ranks ...int) (Group, error) {
	procs, err := g.members().Exclude(ranks)
	return Group{procs, g.self}, checkLocal("Exclude", err)
}

// Union returns g's members, followed by those of other that are not in g.
func (g Group) Union(other Group) Group {
	if g.Size() == 0 {
		return other
	}
	return Group{g.procs.Union(other.members()), g.self}
}

// Intersection returns those of g's members that are in other, in g's order.
func (g Group) Intersection(other Group) Group {
	return Group{g.members().Intersection(other.members()), g.self}
}

// Difference returns those of g's members that are not in other, in g's order.
func (g Group) Difference(other Group) Group {
	return Group{g.members().Difference(other.members()), g.self}
}

// Translate returns the rank in other of g's member with the given rank, or
// [Undefined] if it is not there.
func (g Group) Translate(rank int, other Group) (int, error) {
	rank, err := g.members().Translate(rank, other.members())
	return rank, checkLocal("Translate", err)
}

// Compare returns [Identical], [Similar] or [Unequal].
func (g Group) Compare(other Group) Relation {
	return Relation(g.members().Compare(other.members()))
}
