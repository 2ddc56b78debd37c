package dist

import (
	"iter"
	"slices"

	"github.com/covey-mpi/covey/mpi"
)

type entry[K, V any] struct {
	Key   K
	Value V
}

// ReduceByKey combines the ranks' maps, and returns a new map of the keys that belong
// to this rank. Values with the same key are merged in rank order, the lower ranks'
// as a. So merge need not commute, and if it is exactly associative, the number of
// ranks does not change the result. Otherwise a given number always gives the same bits.
//
// It does not change m. But a value that stays on its rank is not copied, so a merge
// that writes to what its arguments refer to may write to what m's values do.
func ReduceByKey[K comparable, V any](c *mpi.Comm, m map[K]V, merge func(a, b V) V) (map[K]V, error) {
	entries := func(yield func(entry[K, V]) bool) {
		for key, value := range m {
			if !yield(entry[K, V]{key, value}) {
				return
			}
		}
	}
	return call("ReduceByKey", c, func(c *mpi.Comm) (map[K]V, error) {
		p, err := newPartition(c, entries, func(e entry[K, V]) K { return e.Key })
		if err != nil {
			return nil, err
		}
		keys, err := p.keys() // A map that grew would hash its keys again, and leave as much garbage as it holds.
		if err != nil {
			return nil, err
		}
		rank, reduced := c.Rank(), make(map[K]V, keys)
		return reduced, p.run(func(from int, batch []entry[K, V]) {
			for _, e := range batch {
				// The ranks that have come are consecutive, so this one lies just before or after them.
				if old, found := reduced[e.Key]; found && from < rank {
					e.Value = merge(e.Value, old)
				} else if found {
					e.Value = merge(old, e.Value)
				}
				reduced[e.Key] = e.Value
			}
		})
	})
}

// Shuffle returns the elements of all ranks whose keys belong to this rank, in order
// of rank and then of index. It does not change s. It calls key several times for each
// element, and must get the same result.
func Shuffle[T any, K comparable](c *mpi.Comm, s []T, key func(T) K) ([]T, error) {
	return call("Shuffle", c, func(c *mpi.Comm) ([]T, error) { return shuffle(c, s, key) })
}

func shuffle[T any, K comparable](c *mpi.Comm, s []T, key func(T) K) ([]T, error) {
	p, err := newPartition(c, slices.Values(s), key)
	if err != nil {
		return nil, err
	}
	shuffled := make([]T, p.incoming())
	return shuffled, p.collect(shuffled)
}

// Join is an inner join. It does a [Shuffle] of both sides, and returns this rank's
// pairs of a left and a right element with equal keys, in the order of left and then
// of right.
//
// The pairs are made as the loop asks for them, with no communication, so they need
// not fit in memory. The loop builds an index of right, which should be the smaller side.
func Join[L, R any, K comparable](c *mpi.Comm, left []L, right []R, leftKey func(L) K, rightKey func(R) K) (iter.Seq2[L, R], error) {
	return call("Join", c, func(c *mpi.Comm) (iter.Seq2[L, R], error) {
		left, err := shuffle(c, left, leftKey)
		if err != nil {
			return nil, err
		}
		right, err := shuffle(c, right, rightKey)
		return hashJoin(left, right, leftKey, rightKey), err
	})
}

func hashJoin[L, R any, K comparable](left []L, right []R, leftKey func(L) K, rightKey func(R) K) iter.Seq2[L, R] {
	return func(yield func(L, R) bool) {
		// The elements of a key form a list. Its links count from 1, so that 0 ends it.
		first, next := map[K]int{}, make([]int, len(right))
		for i, r := range slices.Backward(right) {
			key := rightKey(r)
			next[i], first[key] = first[key], i+1
		}
		for _, l := range left {
			for link := first[leftKey(l)]; link > 0; link = next[link-1] {
				if !yield(l, right[link-1]) {
					return
				}
			}
		}
	}
}
