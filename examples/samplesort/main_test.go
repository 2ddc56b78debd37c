package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestSampleSort(t *testing.T) {
	for name, input := range map[string]struct {
		count    func(rank int) int
		distinct int
		even     bool
	}{
		"even":       {func(int) int { return 2000 }, 1 << 30, true},
		"ragged":     {func(rank int) int { return rank * rank * 37 }, 1 << 30, false},
		"duplicates": {func(int) int { return 500 }, 3, false},
		"empty":      {func(int) int { return 0 }, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			for _, ranks := range []int{1, 2, 5} {
				var all []int
				given, shares := make([][]int, ranks), make([][]int, ranks)
				random := rand.New(rand.NewPCG(1, 2))
				for rank := range given {
					for range input.count(rank) {
						given[rank] = append(given[rank], random.IntN(input.distinct))
					}
					all = append(all, given[rank]...)
				}
				mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
					share, err := sampleSort(c, given[c.Rank()])
					if err != nil {
						t.Fatal(err)
					}
					if input.even && len(share) > len(all)/ranks*5/4 {
						t.Errorf("a share has %d of %d keys", len(share), len(all))
					}
					shares[c.Rank()] = share
				})
				if slices.Sort(all); !slices.Equal(slices.Concat(shares...), all) {
					t.Errorf("on %d ranks the shares are not the sorted keys", ranks)
				}
			}
		})
	}
}
