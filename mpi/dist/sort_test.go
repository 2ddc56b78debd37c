package dist

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
)

func byKey(a, b item) int { return cmp.Compare(a.Key, b.Key) }

func TestSortIsStableAndBalanced(t *testing.T) {
	forEachInput(t, func(t *testing.T, parts [][]item) {
		want := slices.Concat(parts...)
		slices.SortStableFunc(want, byKey)
		checkShares(t, onRanks(t, len(parts), func(c *mpi.Comm) ([]item, error) { return SortFunc(c, parts[c.Rank()], byKey) }), want)
	})
}

func TestSortNumbersInManyBatches(t *testing.T) {
	all := rand.New(rand.NewPCG(1, 2)).Perm(batchBytes / 2)
	shares := onRanks(t, 2, func(c *mpi.Comm) ([]int, error) {
		return SortFunc(c, slices.Clone([][]int{all[:len(all)/8], all[len(all)/8:]}[c.Rank()]), cmp.Compare)
	})
	slices.Sort(all)
	checkShares(t, shares, all)
}

func TestABadOrderFailsOrLosesNothing(t *testing.T) {
	const ranks, each = 6, 50
	for seed := range uint64(4) {
		failed := make([]bool, ranks)
		shares := onRanks(t, ranks, func(c *mpi.Comm) ([]int, error) {
			r, s := rand.New(rand.NewPCG(seed, uint64(c.Rank()))), slices.Repeat([]int{c.Rank()}, each)
			s, err := SortFunc(c, s, func(_, _ int) int { return r.IntN(3) - 1 })
			if failed[c.Rank()] = errors.Is(err, mpi.ErrArg); failed[c.Rank()] {
				return nil, nil
			}
			return s, err
		})
		all := slices.Sorted(slices.Values(slices.Concat(shares...)))
		for i := range ranks * each {
			if failed[i/each] != failed[0] || !failed[0] && all[i] != i/each {
				t.Fatalf("seed %d: the ranks fail as %v, and have %v", seed, failed, all)
			}
		}
	}
}

func TestRebalanceKeepsTheOrder(t *testing.T) {
	forEachInput(t, func(t *testing.T, parts [][]item) {
		shares := onRanks(t, len(parts), func(c *mpi.Comm) ([]item, error) { return Rebalance(c, parts[c.Rank()]) })
		checkShares(t, shares, slices.Concat(parts...))
	})
}
