package stablesort

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

type item struct{ key, index int }

func byKey(a, b item) int { return cmp.Compare(a.key, b.key) }

var shapes = map[string]func(r *rand.Rand, i int) int{
	"random":       func(r *rand.Rand, _ int) int { return r.Int() },
	"few":          func(r *rand.Rand, _ int) int { return r.IntN(5) },
	"mostly equal": func(r *rand.Rand, _ int) int { return max(0, r.IntN(1000)-900) },
	"ascending":    func(_ *rand.Rand, i int) int { return i },
	"descending":   func(_ *rand.Rand, i int) int { return -i },
	"steps down":   func(_ *rand.Rand, i int) int { return -i / 2 },
	"sawtooth":     func(_ *rand.Rand, i int) int { return i % 70 },
}

// forEachInput gives test items of each shape, spare room of each kind, and the sorted items.
func forEachInput(test func(name string, s, spare, want []item)) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, key := range shapes {
		for _, n := range []int{0, 1, 2, short, short + 1, 2*short + 3, 333, 5 * long} {
			s := make([]item, n)
			for i := range s {
				s[i] = item{key(r, i), i}
			}
			want := slices.SortedStableFunc(slices.Values(s), byKey)
			for _, spare := range []int{0, n / 2, 2 * n / 3, n + 1} {
				test(name, slices.Clone(s), make([]item, spare), want)
			}
		}
	}
}

func TestSortIsStableAndComparesLittle(t *testing.T) {
	forEachInput(func(name string, s, spare, want []item) {
		compared := 0
		Sort(s, spare, func(a, b item) int { compared++; return byKey(a, b) })
		if !slices.Equal(s, want) {
			t.Errorf("%s, %d with %d spare: wrong order", name, len(s), len(spare))
		}
		each := map[string]int{"ascending": 1, "descending": 1, "few": 7}[name]
		if limit := len(s) * cmp.Or(each, bits.Len(uint(len(s)))+short/4); len(s) > long && compared > limit {
			t.Errorf("%s: %d comparisons, over %d", name, compared, limit)
		}
	})
}

func TestMergeIsStable(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	forEachInput(func(name string, s, spare, want []item) {
		lengths := []int{0}
		for rest := s; len(rest) > 0; {
			n := r.IntN(len(rest) + 1)
			Sort(rest[:n], nil, byKey)
			lengths, rest = append(lengths, n), rest[n:]
		}
		if Merge(s, lengths, spare, byKey); !slices.Equal(s, want) {
			t.Errorf("%s, runs of %v with %d spare: wrong order", name, lengths, len(spare))
		}
	})
}

func TestABadOrderLosesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	want := r.Perm(5 * long)
	s := slices.Clone(want)
	Sort(s, nil, func(_, _ int) int { return r.IntN(3) - 1 })
	slices.Sort(s)
	if slices.Sort(want); !slices.Equal(s, want) {
		t.Error("the elements have changed")
	}
}

func TestLongRunsOfStrings(t *testing.T) {
	type named struct {
		index int
		name  struct{ first, last string }
	}
	r, s := rand.New(rand.NewPCG(7, 8)), make([]named, 20_000)
	for i := range s {
		s[i].index, s[i].name.last = i, strconv.Itoa(r.IntN(len(s)))
	}
	byName := func(a, b named) int { return cmp.Compare(a.name.last, b.name.last) }
	want := slices.SortedStableFunc(slices.Values(s), byName)
	if Sort(s, nil, byName); !slices.Equal(s, want) {
		t.Error("wrong order")
	}
}
