package group

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/internal/errclass"
)

const universe = 60

// randomProcs mixes strided runs with scattered processes.
func randomProcs(r *rand.Rand) []Proc {
	var procs []Proc
	for range r.IntN(25) {
		p, stride := Proc(r.IntN(universe)), Proc(r.IntN(7)-3)
		for n := 1 + r.IntN(5); n > 0 && p >= 0 && !slices.Contains(procs, p); n-- {
			procs = append(procs, p)
			p += stride
		}
	}
	return procs
}

func expect(t *testing.T, what string, g *Group, want []Proc) {
	t.Helper()
	var got []Proc
	for rank, p := range g.All() {
		if g.Proc(rank) != p || rank != len(got) {
			t.Fatalf("%s: All and Proc disagree at rank %d", what, rank)
		}
		got = append(got, p)
	}
	if !slices.Equal(got, want) || g.Size() != len(want) || g.Compare(Of(want...)) != Identical {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
	for p := range Proc(2 * universe) {
		rank := slices.Index(want, p)
		if rank < 0 {
			rank = Undefined
		}
		if g.Rank(p) != rank {
			t.Fatalf("%s: Rank(%d) = %d, want %d", what, p, g.Rank(p), rank)
		}
	}
}

func without(procs, others []Proc) []Proc {
	return slices.DeleteFunc(slices.Clone(procs), func(p Proc) bool { return slices.Contains(others, p) })
}

func TestOperationsMatchSlices(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		a, b := randomProcs(r), randomProcs(r)
		g, h := Of(a...), Of(b...)
		expect(t, "Union", g.Union(h), slices.Concat(a, without(b, a)))
		expect(t, "Difference", g.Difference(h), without(a, b))
		expect(t, "Intersection", g.Intersection(h), without(a, without(a, b)))
		expect(t, "operand", g, a)

		ranks := r.Perm(len(a))[:r.IntN(len(a)+1)]
		var chosen []Proc
		for _, rank := range ranks {
			chosen = append(chosen, a[rank])
		}
		included, err1 := g.Include(ranks)
		excluded, err2 := g.Exclude(ranks)
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		expect(t, "Include", included, chosen)
		expect(t, "Exclude", excluded, without(a, chosen))
		for i, want := range ranks {
			if got, err := included.Translate(i, g); got != want || err != nil {
				t.Fatalf("Translate(%d) = %d, %v, want %d", i, got, err, want)
			}
		}
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		a, b *Group
		want Relation
	}{
		{Range(2, 3), Of(2, 3, 4), Identical},
		{Range(2, 1), Of(2), Identical},
		{Range(2, 0), Empty, Identical},
		{Range(2, 3), Of(4, 2, 3), Similar},
		{Range(2, 3), Of(2, 3, 5), Unequal},
		{Range(2, 3), Of(2, 3), Unequal},
	} {
		if got := c.a.Compare(c.b); got != c.want {
			t.Errorf("%v and %v are %v, want %v", c.a.spans, c.b.spans, got, c.want)
		}
	}
}

func TestExpand(t *testing.T) {
	g := Range(0, 10)
	got, err := g.Expand([][3]int{{0, 11, 4}, {9, 4, -2}, {1, 1, -5}})
	if want := []int{0, 4, 8, 9, 7, 5, 1}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	for bad, class := range map[[3]int]errclass.Class{
		{0, 5, 0}: errclass.Arg, {0, 5, -1}: errclass.Arg, {5, 0, 1}: errclass.Arg,
		{-1, 5, 1}: errclass.Rank, {0, 10, 1}: errclass.Rank, {0, math.MaxInt, 1}: errclass.Rank,
		{1, math.MinInt, -1}: errclass.Rank, {0, 9, 1}: errclass.Rank,
	} {
		if _, err := g.Expand([][3]int{{0, 0, 1}, bad}); !errors.Is(err, class) {
			t.Errorf("range %v: got %v, want %v", bad, err, class)
		}
	}
}

func TestIncludeRefusesBadRanks(t *testing.T) {
	for _, ranks := range [][]int{{-1}, {4}, {1, 2, 1}} {
		if _, err := Range(0, 4).Include(ranks); !errors.Is(err, errclass.Rank) {
			t.Errorf("ranks %v: got %v", ranks, err)
		}
	}
}

// A quadratic operation on this group would take minutes.
func TestLargeScatteredGroups(t *testing.T) {
	const n = 300_000
	world := Range(0, n)
	shuffled, err := world.Include(rand.New(rand.NewPCG(3, 4)).Perm(n))
	if err != nil {
		t.Fatal(err)
	}
	common := world.Intersection(shuffled)
	if shuffled.Compare(world) != Similar || common.Size() != n || len(common.spans) != 1 {
		t.Errorf("the intersection has %d members in %d spans", common.Size(), len(common.spans))
	}
}
