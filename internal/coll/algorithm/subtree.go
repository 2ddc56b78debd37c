package algorithm

import (
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// A subtree is the ranks from lo up to hi, as a node of the fixed tree in which every
// reduction associates. The reduction of its ranks' operands is its total.
type subtree struct{ lo, hi int }

func leaf(rank int) subtree { return subtree{rank, rank + 1} }

// halves splits a subtree of several ranks at the largest power of two below their count.
func (t subtree) halves() (left, right subtree) {
	mid := t.lo + 1<<(bits.Len(uint(t.hi-t.lo-1))-1)
	return subtree{t.lo, mid}, subtree{mid, t.hi}
}

// join appends a subtree of a team of size ranks to some that precede it, and joins those
// that then make up a larger one.
func join(whole []subtree, right subtree, size int) []subtree {
	for len(whole) > 0 {
		left := whole[len(whole)-1]
		width := 2 * (left.hi - left.lo)
		if left.hi != right.lo || left.lo&(width-1) != 0 || right.hi != min(left.lo+width, size) {
			break
		}
		whole, right.lo = whole[:len(whole)-1], left.lo
	}
	return append(whole, right)
}

// joinSubtrees replaces disjoint subtrees by the largest whole ones that they make up, in order.
func joinSubtrees(parts []subtree, size int) []subtree {
	slices.SortFunc(parts, func(a, b subtree) int { return a.lo - b.lo })
	whole := parts[:0]
	for _, t := range parts {
		whole = join(whole, t, size)
	}
	return whole
}

// findSubtree returns the index of the one that has a rank, among subtrees in order.
func findSubtree(subtrees []subtree, rank int) (index int, found bool) {
	lo, hi := 0, len(subtrees)
	for lo < hi {
		if mid := (lo + hi) / 2; subtrees[mid].hi <= rank {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, lo < len(subtrees) && subtrees[lo].lo <= rank
}

// appendPredecessors appends the subtrees whose totals a scan puts in front of any of some others.
func appendPredecessors(list, subtrees []subtree) []subtree {
	done := 0
	for _, t := range subtrees {
		for hi := t.lo; hi > done; hi &= hi - 1 {
			list = append(list, subtree{hi & (hi - 1), hi})
		}
		done = t.lo
	}
	return list
}

// fold adds to a phase the reduction that gives the total of t, and returns how many
// temporaries that takes. find says where the totals of smaller subtrees are at hand.
func fold(s *plan.Phase, result plan.Area, t subtree, find func(subtree) (plan.Source, bool)) (temporaries int) {
	first := len(s.Sources)
	var visit func(t subtree, dst, free int) int
	visit = func(t subtree, dst, free int) int {
		if source, found := find(t); found {
			s.Sources = append(s.Sources, source)
			return len(s.Sources) - first - 1
		}
		left, right := t.halves()
		m := segment.Merge{Dst: dst, Left: visit(left, segment.Temporary(free), free)}
		if m.Left < 0 {
			free++
		}
		if m.Right = visit(right, segment.Temporary(free), free); m.Right < 0 {
			free++
		}
		s.Merges, temporaries = append(s.Merges, m), max(temporaries, free)
		return dst
	}
	visit(t, segment.Result, 0)
	s.Reductions = append(s.Reductions, plan.Reduction{Result: result, Operands: len(s.Sources) - first})
	return temporaries
}
