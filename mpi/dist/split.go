package dist

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/mpi"
)

// A cut is the search for the place at which one rank's share of a sort ends.
type cut struct {
	target int       // how many elements of all ranks come before it
	local  mpi.Range // this rank's elements that may lie on either side
	global mpi.Range // the sum of local over the ranks
}

func (k *cut) median() int { return k.local.Start + k.local.Len()/2 }

// divide keeps the side of a pivot on which the cut lies, given how many elements come
// before the pivot on this rank and on all.
func (k *cut) divide(local, global int, ownPivot bool) {
	if k.target <= global {
		k.local.End, k.global.End = local, global
	} else if k.local.Start, k.global.Start = local, global+1; ownPivot {
		k.local.Start++
	}
	k.settle()
}

// settle ends the search if all that remains lies on one side.
func (k *cut) settle() {
	switch k.target {
	case k.global.Start:
		k.local.End, k.global.End = k.local.Start, k.global.Start
	case k.global.End:
		k.local.Start, k.global.Start = k.local.End, k.global.End
	}
}

// A pivot is an element that narrows one cut.
type pivot[T any] struct {
	Element T
	Cut     int
}

// A splitter finds all cuts at once, by quickselect over the ranks' sorted elements.
// It orders equal elements by rank and then by index, so each cut is exact.
type splitter[T any] struct {
	c      *mpi.Comm
	sorted []T
	cmp    func(a, b T) int
	cuts   []cut
	random *rand.Rand // gives the same numbers on every rank
}

var errOrder = errclass.Arg.Errorf("cmp is not a strict weak ordering, or is not the same on every rank")

// split returns how many of this rank's sorted elements belong in each rank's share.
func split[T any](c *mpi.Comm, sorted []T, total int, cmp func(a, b T) int) (sends []int, err error) {
	s := splitter[T]{c, sorted, cmp, make([]cut, c.Size()), rand.New(rand.NewPCG(0, 0))}
	for rank := range s.cuts {
		s.cuts[rank] = cut{mpi.Divide(total, c.Size(), rank).End, mpi.Range{End: len(sorted)}, mpi.Range{End: total}}
		s.cuts[rank].settle()
	}
	for slices.ContainsFunc(s.cuts, func(k cut) bool { return k.global.Len() > 0 }) {
		if err := s.narrow(); err != nil {
			return nil, err
		}
	}
	start := 0
	for _, k := range s.cuts {
		sends, start = append(sends, k.local.Start-start), k.local.Start
	}
	if slices.Min(sends) < 0 {
		err = errOrder
	}
	return sends, agree(c, err)
}

// narrow puts about half of what remains of each cut on its side.
func (s *splitter[T]) narrow() error {
	mine, err := s.choose()
	if err != nil {
		return err
	}
	// A pivot may fail to decode on one rank alone.
	all, err := mpi.AllgatherObject(s.c, mine)
	if err = agree(s.c, err); err != nil {
		return err
	}
	local, global := make([]int, len(s.cuts)), make([]int, len(s.cuts))
	for owner, pivots := range all {
		for _, p := range pivots {
			local[p.Cut] = s.before(p, owner)
		}
	}
	if err := mpi.Allreduce(s.c, global, local, mpi.Sum); err != nil {
		return err
	}
	for owner, pivots := range all {
		for _, p := range pivots {
			s.cuts[p.Cut].divide(local[p.Cut], global[p.Cut], owner == s.c.Rank())
		}
	}
	return nil
}

// choose returns this rank's pivots. Each cut gets the median of one rank, which is
// drawn with a chance that follows how many elements remain there.
func (s *splitter[T]) choose() (pivots []pivot[T], err error) {
	lengths, starts := make([]int, len(s.cuts)), make([]int, len(s.cuts))
	for i, k := range s.cuts {
		lengths[i] = k.local.Len()
	}
	err = mpi.Exscan(s.c, starts, lengths, mpi.Sum)
	for i, k := range s.cuts {
		if drawn := s.random.IntN(max(1, k.global.Len())) - starts[i]; 0 <= drawn && drawn < lengths[i] {
			pivots = append(pivots, pivot[T]{s.sorted[k.median()], i})
		}
	}
	return pivots, err
}

// before returns the index of this rank's first element that does not come before a pivot.
func (s *splitter[T]) before(p pivot[T], owner int) int {
	k, rank := s.cuts[p.Cut], s.c.Rank()
	if owner == rank {
		return k.median()
	}
	return k.local.Start + sort.Search(k.local.Len(), func(i int) bool {
		order := s.cmp(s.sorted[k.local.Start+i], p.Element)
		return order > 0 || order == 0 && rank > owner
	})
}
