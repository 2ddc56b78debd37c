// Package groups holds the C procedures for groups.
package groups

import (
	"cmp"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/protocol"
)

// GroupSize is MPI_Group_size.
func GroupSize(g *marshal.Group, size marshal.OutInt) { size.Set(g.Core.Size()) }

// GroupRank is MPI_Group_rank.
func GroupRank(g *marshal.Group, rank marshal.OutInt) { rank.Set(g.Core.Rank(process.Engine.Self())) }

// GroupCompare is MPI_Group_compare.
func GroupCompare(a, b *marshal.Group, result marshal.OutInt) {
	result.Set(marshal.RelationCode(a.Core.Compare(b.Core)))
}

// GroupTranslateRanks is MPI_Group_translate_ranks.
func GroupTranslateRanks(from *marshal.Group, n int, in marshal.Ints, to *marshal.Group, out marshal.Ints) error {
	ranks, err := in.Load(n)
	if err != nil {
		return err
	}
	for i, rank := range ranks {
		if rank != protocol.ProcNull {
			if ranks[i], err = from.Core.Translate(rank, to.Core); err != nil {
				return err
			}
		}
	}
	return out.Store(ranks)
}

// GroupUnion is MPI_Group_union.
func GroupUnion(a, b *marshal.Group, out marshal.OutGroup) {
	out.Set(a.Core.Union(b.Core), cmp.Or(a.SessionBuffer, b.SessionBuffer))
}

// GroupIntersection is MPI_Group_intersection.
func GroupIntersection(a, b *marshal.Group, out marshal.OutGroup) {
	out.Set(a.Core.Intersection(b.Core), a.SessionBuffer)
}

// GroupDifference is MPI_Group_difference.
func GroupDifference(a, b *marshal.Group, out marshal.OutGroup) {
	out.Set(a.Core.Difference(b.Core), a.SessionBuffer)
}

// A selection is Include or Exclude.
type selection func(ranks []int) (*group.Group, error)

func selectRanks(g *marshal.Group, choose selection, n int, array marshal.Ints, out marshal.OutGroup) error {
	ranks, err := array.Load(n)
	if err != nil {
		return err
	}
	return derive(g, choose, ranks, out)
}

func selectRanges(g *marshal.Group, choose selection, n int, array marshal.Ints, out marshal.OutGroup) error {
	if err := array.Check(n); err != nil {
		return err
	}
	ranges := make([][3]int, n)
	for i := range ranges {
		ranges[i] = [3]int{array.At(3 * i), array.At(3*i + 1), array.At(3*i + 2)}
	}
	ranks, err := g.Core.Expand(ranges)
	if err != nil {
		return err
	}
	return derive(g, choose, ranks, out)
}

func derive(g *marshal.Group, choose selection, ranks []int, out marshal.OutGroup) error {
	chosen, err := choose(ranks)
	if err == nil {
		out.Set(chosen, g.SessionBuffer)
	}
	return err
}

// GroupIncl is MPI_Group_incl.
func GroupIncl(g *marshal.Group, n int, ranks marshal.Ints, out marshal.OutGroup) error {
	return selectRanks(g, g.Core.Include, n, ranks, out)
}

// GroupExcl is MPI_Group_excl.
func GroupExcl(g *marshal.Group, n int, ranks marshal.Ints, out marshal.OutGroup) error {
	return selectRanks(g, g.Core.Exclude, n, ranks, out)
}

// GroupRangeIncl is MPI_Group_range_incl.
func GroupRangeIncl(g *marshal.Group, n int, ranges marshal.Ints, out marshal.OutGroup) error {
	return selectRanges(g, g.Core.Include, n, ranges, out)
}

// GroupRangeExcl is MPI_Group_range_excl.
func GroupRangeExcl(g *marshal.Group, n int, ranges marshal.Ints, out marshal.OutGroup) error {
	return selectRanges(g, g.Core.Exclude, n, ranges, out)
}

// GroupFree is MPI_Group_free.
func GroupFree(h marshal.OutHandle) error {
	if _, err := marshal.Groups.Lookup(h.Get()); err != nil {
		return err
	}
	if h.Get() != abi.MPI_GROUP_EMPTY { // which programs get as a result, and so free
		marshal.Groups.Remove(h.Get())
	}
	h.Set(abi.MPI_GROUP_NULL)
	return nil
}
