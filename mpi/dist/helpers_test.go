package dist

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

var rankCounts = []int{1, 2, 3, 6, 11}

// onRanks returns what f gives on each rank.
func onRanks[R any](t *testing.T, size int, f func(c *mpi.Comm) (R, error)) []R {
	t.Helper()
	var options []mpitest.Option
	if size > 3 { // Checking many ranks is slow, and keeps them from the fast paths.
		options = append(options, mpitest.Unchecked())
	}
	results := make([]R, size)
	mpitest.Run(t, size, func(t *testing.T, c *mpi.Comm) {
		var err error
		if results[c.Rank()], err = f(c); err != nil {
			t.Error(err)
		}
	}, options...)
	return results
}

type item struct {
	Key   int
	Index int
	Note  string
}

func keyOf(it item) int { return it.Key }

// forEachInput runs test on items with few and many keys, which lie on the ranks in several ways.
func forEachInput(t *testing.T, test func(t *testing.T, parts [][]item)) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, size := range rankCounts {
		for _, input := range []struct {
			name      string
			n         int
			key, rank func(i int) int
		}{
			{"empty", 0, nil, nil},
			{"fewer than ranks", size / 2, func(i int) int { return -i }, func(int) int { return r.IntN(size) }},
			{"distinct", 300, func(int) int { return r.Int() }, func(int) int { return r.IntN(size) }},
			{"mostly equal", 200, func(int) int { return max(0, r.IntN(50)-40) }, func(int) int { return r.IntN(1 + r.IntN(size)) }},
			{"on one rank", 200, func(int) int { return r.IntN(30) }, func(int) int { return size / 2 }},
			{"sorted", 200, func(i int) int { return i / 3 }, func(i int) int { return i * size / 200 }},
		} {
			parts := make([][]item, size)
			for i := range input.n {
				it, rank := item{input.key(i), i, fmt.Sprint(i, " ")}, input.rank(i)
				if i%90 == 9 { // so that pairs of ranks need several messages, more one way than the other
					it.Note += strings.Repeat("x", batchBytes)
				}
				parts[rank] = append(parts[rank], it)
			}
			t.Run(fmt.Sprintf("%d ranks, %s", size, input.name), func(t *testing.T) { test(t, parts) })
		}
	}
}

// checkShares wants shares to be all, divided evenly.
func checkShares[T comparable](t *testing.T, shares [][]T, all []T) {
	t.Helper()
	for rank, share := range shares {
		if want := mpi.Divide(len(all), len(shares), rank); !slices.Equal(share, all[want.Start:want.End]) {
			t.Errorf("rank %d has %d elements, which are not those of %v", rank, len(share), want)
		}
	}
}

// stageOnly makes short inputs need several passes.
func stageOnly(t *testing.T, bytes int) {
	usual := stagingBytes
	stagingBytes = bytes
	t.Cleanup(func() { stagingBytes = usual })
}
