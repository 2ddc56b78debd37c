package capi

import (
	"cmp"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
)

// A Group is a group as C sees it.
type Group struct {
	core          *group.Group
	sessionBuffer *attachment // that of the session that it comes from, if any
}

var groups = table[Group]{kind: groupKind, noun: "group", class: errclass.Group, null: abi.MPI_GROUP_NULL}

func init() { groups.define(abi.MPI_GROUP_EMPTY, &Group{core: group.Empty}) }

// AsGroup decodes a group.
//
//go:noinline
func (c *Call) AsGroup(p Param) *Group { return groups.decode(c, p) }

// An OutGroup points at the handle of a new group.
type OutGroup struct{ handle OutHandle }

// AsOutGroup decodes a pointer to a group.
func (c *Call) AsOutGroup(p Param) OutGroup { return OutGroup{c.AsOutHandle(p)} }

// Set stores a new handle for g. sessionBuffer may be nil.
func (o OutGroup) Set(g *group.Group, sessionBuffer *attachment) {
	if g.Size() == 0 {
		o.handle.Set(abi.MPI_GROUP_EMPTY)
	} else {
		o.handle.Set(groups.add(&Group{g, sessionBuffer}))
	}
}

// relationCode returns MPI_IDENT or one of the three that follow it.
func relationCode(r group.Relation) int { return abi.MPI_IDENT + int(r) }

// GroupSize is MPI_Group_size.
func GroupSize(g *Group, size OutInt) { size.Set(g.core.Size()) }

// GroupRank is MPI_Group_rank.
func GroupRank(g *Group, rank OutInt) { rank.Set(g.core.Rank(process.engine.Self())) }

// GroupCompare is MPI_Group_compare.
func GroupCompare(a, b *Group, result OutInt) { result.Set(relationCode(a.core.Compare(b.core))) }

// GroupTranslateRanks is MPI_Group_translate_ranks.
func GroupTranslateRanks(from *Group, n int, in Ints, to *Group, out Ints) error {
	ranks, err := in.Load(n)
	if err != nil {
		return err
	}
	for i, rank := range ranks {
		if rank != engine.ProcNull {
			if ranks[i], err = from.core.Translate(rank, to.core); err != nil {
				return err
			}
		}
	}
	return out.Store(ranks)
}

// GroupUnion is MPI_Group_union.
func GroupUnion(a, b *Group, out OutGroup) {
	out.Set(a.core.Union(b.core), cmp.Or(a.sessionBuffer, b.sessionBuffer))
}

// GroupIntersection is MPI_Group_intersection.
func GroupIntersection(a, b *Group, out OutGroup) {
	out.Set(a.core.Intersection(b.core), a.sessionBuffer)
}

// GroupDifference is MPI_Group_difference.
func GroupDifference(a, b *Group, out OutGroup) { out.Set(a.core.Difference(b.core), a.sessionBuffer) }

// A selection is Include or Exclude.
type selection func(ranks []int) (*group.Group, error)

func (g *Group) selectRanks(choose selection, n int, array Ints, out OutGroup) error {
	ranks, err := array.Load(n)
	if err != nil {
		return err
	}
	return g.derive(choose, ranks, out)
}

func (g *Group) selectRanges(choose selection, n int, array Ints, out OutGroup) error {
	if err := array.Check(n); err != nil {
		return err
	}
	ranges := make([][3]int, n)
	for i := range ranges {
		ranges[i] = [3]int{array.At(3 * i), array.At(3*i + 1), array.At(3*i + 2)}
	}
	ranks, err := g.core.Expand(ranges)
	if err != nil {
		return err
	}
	return g.derive(choose, ranks, out)
}

func (g *Group) derive(choose selection, ranks []int, out OutGroup) error {
	chosen, err := choose(ranks)
	if err == nil {
		out.Set(chosen, g.sessionBuffer)
	}
	return err
}

// GroupIncl is MPI_Group_incl.
func GroupIncl(g *Group, n int, ranks Ints, out OutGroup) error {
	return g.selectRanks(g.core.Include, n, ranks, out)
}

// GroupExcl is MPI_Group_excl.
func GroupExcl(g *Group, n int, ranks Ints, out OutGroup) error {
	return g.selectRanks(g.core.Exclude, n, ranks, out)
}

// GroupRangeIncl is MPI_Group_range_incl.
func GroupRangeIncl(g *Group, n int, ranges Ints, out OutGroup) error {
	return g.selectRanges(g.core.Include, n, ranges, out)
}

// GroupRangeExcl is MPI_Group_range_excl.
func GroupRangeExcl(g *Group, n int, ranges Ints, out OutGroup) error {
	return g.selectRanges(g.core.Exclude, n, ranges, out)
}

// GroupFree is MPI_Group_free.
func GroupFree(h OutHandle) error {
	if _, err := groups.lookup(h.Get()); err != nil {
		return err
	}
	if h.Get() != abi.MPI_GROUP_EMPTY { // which programs get as a result, and so free
		groups.remove(h.Get())
	}
	h.Set(abi.MPI_GROUP_NULL)
	return nil
}
