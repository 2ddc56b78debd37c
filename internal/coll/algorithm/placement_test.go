package algorithm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/topology"
)

// wholeSubtrees is joinSubtrees by its definition.
func wholeSubtrees(t subtree, held []bool) []subtree {
	switch ranks := held[t.lo:t.hi]; {
	case !slices.Contains(ranks, true):
		return nil
	case !slices.Contains(ranks, false):
		return []subtree{t}
	}
	left, right := t.halves()
	return append(wholeSubtrees(left, held), wholeSubtrees(right, held)...)
}

func TestADomainHoldsItsLargestWholeSubtrees(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		held, gaps := make([]bool, 1+r.IntN(70)), 2+r.IntN(30)
		var leaves []subtree
		for _, rank := range r.Perm(len(held)) {
			if held[rank] = r.IntN(gaps) > 0; held[rank] {
				leaves = append(leaves, leaf(rank))
			}
		}
		if got, want := joinSubtrees(leaves, len(held)), wholeSubtrees(subtree{0, len(held)}, held); !slices.Equal(got, want) {
			t.Fatalf("%v: got %v, want %v", held, got, want)
		}
	}
}

func TestMergesFollowTheFixedTree(t *testing.T) {
	var tree func(lo, hi int) string
	tree = func(lo, hi int) string {
		if hi-lo == 1 {
			return fmt.Sprint(lo)
		}
		mid := lo + 1
		for lo+2*(mid-lo) < hi {
			mid += mid - lo
		}
		return "(" + tree(lo, mid) + " " + tree(mid, hi) + ")"
	}
	for n := 2; n <= 70; n++ {
		var s plan.Phase
		temporaries := fold(&s, plan.Area{}, subtree{0, n}, func(t subtree) (plan.Source, bool) { return plan.Source{Rank: t.lo}, t == leaf(t.lo) })
		values := map[int]string{}
		for i, source := range s.Sources {
			values[i] = fmt.Sprint(source.Rank)
		}
		for _, m := range s.Merges {
			if m.Dst >= 0 || segment.Temporary(m.Dst) >= temporaries || values[segment.Result] != "" {
				t.Fatalf("%d operands: %+v writes an operand or past the temporaries, or follows the result", n, m)
			}
			values[m.Dst] = "(" + values[m.Left] + " " + values[m.Right] + ")"
		}
		if want := tree(0, n); values[segment.Result] != want {
			t.Errorf("got %s, want %s", values[segment.Result], want)
		}
	}
}

// fanOuts lists how many children the first domain of each level has, from the top down.
func fanOuts(d *domain) string {
	var counts []string
	for ; d.children != nil; d = d.children[0] {
		counts = append(counts, fmt.Sprint(len(d.children)))
	}
	return strings.Join(counts, " ")
}

func TestAHostIsDividedAlongItsParts(t *testing.T) {
	parts := func(perSocket, perNode, perCache int) func(int) topology.Location {
		return func(rank int) topology.Location {
			return topology.Location{Socket: int32(rank/perSocket + 1), NUMA: int32(rank/perNode + 1), Cache: int32(rank/perCache + 1)}
		}
	}
	for _, c := range []struct {
		name  string
		ranks int
		in    Interior
		want  string
	}{
		{"two sockets of eight caches", 128, Interior{Location: parts(64, 64, 8)}, "2 8 8"},
		{"a cache above four NUMA nodes", 112, Interior{Location: parts(56, 14, 56)}, "8 14"},
		{"one cache", 64, Interior{Location: parts(64, 64, 64)}, "8 8"},
		{"few ranks, far apart", 8, Interior{Location: parts(4, 2, 1)}, "8"},
		{"ranks that alternate between sockets", 24, Interior{Location: func(rank int) topology.Location { return parts(1, 1, 1)(rank % 2) }}, "2 12"},
		{"unbound", 200, Interior{}, "4 8 8"},
		{"oversubscribed", 128, Interior{Location: parts(64, 64, 8), Oversubscribed: true}, "4 32"},
	} {
		h := Place(c.ranks, func(int) int { return 0 }, func([]int) Interior { return c.in }).divided(0)
		if got := fanOuts(h.byLocation); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAHostOfThousandsHasSeveralSegments(t *testing.T) {
	const size = 4000
	p := Place(size, func(int) int { return 7 }, nil)
	for _, rank := range []int{0, segment.MaxRanks - 1, segment.MaxRanks, size - 1} {
		first := rank / segment.MaxRanks * segment.MaxRanks
		if got := p.Neighbours(rank); p.OneHost() || got[0] != first || len(got) != min(segment.MaxRanks, size-first) {
			t.Errorf("rank %d has %d neighbours from %d on", rank, len(got), got[0])
		}
	}
}

func TestPlanningAgainAllocatesNothing(t *testing.T) {
	const size, perHost = 1000, 56
	where := Place(size, func(rank int) int { return rank / perHost }, func([]int) Interior { return Interior{} })
	team := &Team{Size: size, Peers: size, Chunk: DefaultChunk, Placement: func() *Placement { return where }}
	layout := new(segment.NewLayout(perHost, 352<<10, false))
	var planner Planner
	var p plan.Plan
	for _, kind := range []plan.Kind{plan.Barrier, plan.Bcast, plan.Gather, plan.Scatterv, plan.Allgather, plan.Alltoall, plan.Reduce, plan.Allreduce, plan.ReduceScatterBlock, plan.Scan} {
		for _, total := range []int{8, 1 << 20} {
			c := callOf(kind, size, total)
			if n := testing.AllocsPerRun(3, func() { planner.Build(&p, &c, team, layout) }); n > 0 {
				t.Errorf("%v of %d bytes: %v allocations", kind, total, n)
			}
		}
	}
}
