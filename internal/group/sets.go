package group

import (
	"slices"

	"github.com/covey-mpi/covey/internal/errclass"
)

// Empty is the group of no processes.
var Empty = &Group{}

// A Relation is the result of a comparison. Later ones are weaker.
type Relation int

// The relations between two groups or communicators.
const (
	Identical Relation = iota // the same members in the same order; of communicators, the same one
	Congruent                 // different communicators with identical groups
	Similar                   // the same members in another order
	Unequal
)

// String returns the relation's name.
func (r Relation) String() string {
	return [...]string{"identical", "congruent", "similar", "unequal"}[r]
}

// Compare returns Identical, Similar or Unequal.
func (g *Group) Compare(other *Group) Relation {
	switch {
	case g.size != other.size:
		return Unequal
	case slices.Equal(g.spans, other.spans): // a sequence has only one division into spans
		return Identical
	case g.Includes(other):
		return Similar
	}
	return Unequal
}

// Includes reports whether every member of other is in g.
func (g *Group) Includes(other *Group) bool {
	for _, p := range other.All() {
		if !g.Has(p) {
			return false
		}
	}
	return true
}

// Union returns g's members, followed by those of other that are not in g.
func (g *Group) Union(other *Group) *Group {
	union := &Group{size: g.size, spans: slices.Clone(g.spans)}
	return union.addFrom(other, g.lacks)
}

// Intersection returns those of g's members that are in other, in g's order.
func (g *Group) Intersection(other *Group) *Group { return g.Filter(other.Has) }

// Difference returns those of g's members that are not in other, in g's order.
func (g *Group) Difference(other *Group) *Group { return g.Filter(other.lacks) }

// Filter returns the members for which keep is true, in order.
func (g *Group) Filter(keep func(Proc) bool) *Group { return new(Group).addFrom(g, keep) }

func (g *Group) lacks(p Proc) bool { return !g.Has(p) }

func (g *Group) addFrom(source *Group, keep func(Proc) bool) *Group {
	for _, p := range source.All() {
		if keep(p) {
			g.add(p)
		}
	}
	return g
}

// Translate returns the rank in other of the process that has the given rank in
// g, or Undefined if it is not there.
func (g *Group) Translate(rank int, other *Group) (int, error) {
	if err := g.checkRank(rank); err != nil {
		return Undefined, err
	}
	return other.Rank(g.Proc(rank)), nil
}

func (g *Group) checkRank(rank int) error {
	if rank < 0 || rank >= g.size {
		return errclass.Rank.Errorf("rank %d is outside a group of %d", rank, g.size)
	}
	return nil
}

// Include returns the members with the given ranks, in that order.
func (g *Group) Include(ranks []int) (*Group, error) {
	chosen := &Group{}
	seen := make([]uint64, (g.size+63)/64)
	for _, rank := range ranks {
		if err := g.checkRank(rank); err != nil {
			return nil, err
		}
		word, bit := &seen[rank/64], uint64(1)<<(rank%64)
		if *word&bit != 0 {
			return nil, errclass.Rank.Errorf("rank %d is named twice", rank)
		}
		*word |= bit
		chosen.add(g.Proc(rank))
	}
	return chosen, nil
}

// Exclude returns all but the members with the given ranks.
func (g *Group) Exclude(ranks []int) (*Group, error) {
	chosen, err := g.Include(ranks)
	if err != nil {
		return nil, err
	}
	return g.Difference(chosen), nil
}

// Expand lists the ranks of g that triples of first rank, last rank and stride
// stand for. The last rank is a bound, and need not be reached.
func (g *Group) Expand(ranges [][3]int) ([]int, error) {
	var ranks []int
	for _, r := range ranges {
		first, last, stride := r[0], r[1], r[2]
		if stride == 0 || last > first && stride < 0 || last < first && stride > 0 {
			return nil, errclass.Arg.Errorf("a stride of %d does not lead from rank %d to rank %d", stride, first, last)
		}
		if err := g.checkRank(first); err != nil {
			return nil, err
		}
		steps := (last - first) / stride
		if err := g.checkRank(first + steps*stride); err != nil {
			return nil, err
		}
		if steps < 0 || len(ranks)+steps >= g.size {
			return nil, errclass.Rank.Errorf("the ranges overlap: they name more ranks than the group's %d", g.size)
		}
		for i := range steps + 1 {
			ranks = append(ranks, first+i*stride)
		}
	}
	return ranks, nil
}
