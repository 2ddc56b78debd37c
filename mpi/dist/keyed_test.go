package dist

import (
	"maps"
	"math"
	"net/netip"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
)

// notes joins the notes of each key. That is associative, and does not commute.
func notes(items []item) map[int]string {
	m := map[int]string{}
	for _, it := range items {
		m[it.Key] += it.Note
	}
	return m
}

func sum[T int | string](a, b T) T { return a + b }

// union fails the test if a key is on two ranks.
func union[K comparable, V any](t *testing.T, parts []map[K]V) map[K]V {
	t.Helper()
	all, entries := map[K]V{}, 0
	for _, part := range parts {
		maps.Copy(all, part)
		entries += len(part)
	}
	if entries != len(all) {
		t.Errorf("the ranks have %d entries for %d keys", entries, len(all))
	}
	return all
}

func TestReduceMergesInRankOrder(t *testing.T) {
	stageOnly(t, 200)
	forEachInput(t, func(t *testing.T, parts [][]item) {
		reduced := onRanks(t, len(parts), func(c *mpi.Comm) (map[int]string, error) {
			m := notes(parts[c.Rank()])
			reduced, err := ReduceByKey(c, m, sum)
			if !maps.Equal(m, notes(parts[c.Rank()])) {
				t.Error("the input has changed")
			}
			return reduced, err
		})
		if !maps.Equal(union(t, reduced), notes(slices.Concat(parts...))) {
			t.Error("the result is not that of one rank")
		}
	})
}

func TestKeysOfOtherTypes(t *testing.T) {
	type key struct {
		Host netip.Addr
		Tag  any
		x    float64
	}
	host := netip.MustParseAddr("192.0.2.1")
	all := union(t, onRanks(t, 4, func(c *mpi.Comm) (map[key]int, error) {
		zero := math.Copysign(0, float64(c.Rank()-2))
		return ReduceByKey(c, map[key]int{{host, "a", zero}: 1, {Tag: zero}: 2, {x: math.NaN()}: 3}, sum)
	}))
	if all[key{host, "a", 0}] != 4 || all[key{Tag: 0.0}] != 8 || !slices.Equal(slices.Sorted(maps.Values(all)), []int{3, 3, 3, 3, 4, 8}) {
		t.Errorf("got %v", all)
	}
}

func TestElementsOfNoSize(t *testing.T) {
	sets := onRanks(t, 3, func(c *mpi.Comm) (map[struct{}]struct{}, error) {
		return ReduceByKey(c, map[struct{}]struct{}{{}: {}}, func(a, _ struct{}) struct{} { return a })
	})
	if all := union(t, sets); len(all) != 1 {
		t.Errorf("got %v", all)
	}
}

func TestShuffleKeepsTheOrder(t *testing.T) {
	stageOnly(t, 1000)
	forEachInput(t, func(t *testing.T, parts [][]item) {
		var keys []map[int]string
		for rank, got := range onRanks(t, len(parts), func(c *mpi.Comm) ([]item, error) { return Shuffle(c, parts[c.Rank()], keyOf) }) {
			keys = append(keys, notes(got))
			if want := slices.DeleteFunc(slices.Concat(parts...), func(it item) bool { return keys[rank][it.Key] == "" }); !slices.Equal(got, want) {
				t.Errorf("rank %d has %d elements, which are not the %d of its keys", rank, len(got), len(want))
			}
		}
		if all := notes(slices.Concat(parts...)); len(union(t, keys)) != len(all) {
			t.Error("keys are missing")
		}
	})
}

func TestJoinIsAsNestedLoops(t *testing.T) {
	half := func(n int) int { return n / 2 }
	right := []int{0, 7, 1, 6, 99, 7, -2}
	forEachInput(t, func(t *testing.T, parts [][]item) {
		want := map[int][][2]int{}
		for _, l := range slices.Concat(parts...) {
			for _, r := range right {
				if l.Key == half(r) {
					want[l.Key] = append(want[l.Key], [2]int{l.Index, r})
				}
			}
		}
		got := onRanks(t, len(parts), func(c *mpi.Comm) (map[int][][2]int, error) {
			mine, got := mpi.Divide(len(right), c.Size(), c.Rank()), map[int][][2]int{}
			pairs, err := Join(c, parts[c.Rank()], right[mine.Start:mine.End], keyOf, half)
			if err != nil {
				return nil, err
			}
			for range pairs {
				break
			}
			for l, r := range pairs {
				got[l.Key] = append(got[l.Key], [2]int{l.Index, r})
			}
			return got, nil
		})
		if !maps.EqualFunc(union(t, got), want, slices.Equal) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
