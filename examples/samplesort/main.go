// Samplesort sorts keys that are spread over the ranks.
//
//	covey run -n 4 ./examples/samplesort [-keys 1000000]
//
// The ranks agree on splitters from a sample, and then trade parts of uneven
// length in one Alltoallv, which works out the lengths itself.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

func main() {
	count := flag.Uint("keys", 1_000_000, "keys on each rank")
	flag.Parse()

	mpi.Main(func(c *mpi.Comm) error {
		keys := make([]uint64, *count)
		for i := range keys {
			keys[i] = rand.Uint64()
		}
		start := time.Now()
		sorted, err := sampleSort(c, keys)
		if err != nil {
			return err
		}
		shares, err := mpi.AllgatherValue(c, len(sorted))
		if err == nil && c.Rank() == 0 {
			fmt.Printf("sorted %d keys in %v; each rank now has between %d and %d\n",
				len(keys)*c.Size(), time.Since(start).Round(time.Millisecond), slices.Min(shares), slices.Max(shares))
		}
		return err
	})
}

// samplesPerRank, times the number of ranks, is the size of each rank's sample.
// More make the shares more even.
const samplesPerRank = 16

// sampleSort returns this rank's share of all keys: sorted, and none greater than
// a key of a later rank. It reorders keys.
func sampleSort[K cmp.Ordered](c *mpi.Comm, keys []K) ([]K, error) {
	slices.Sort(keys)

	sample := make([]K, min(len(keys), samplesPerRank*c.Size()))
	for i := range sample {
		sample[i] = keys[i*len(keys)/len(sample)]
	}
	samples, err := mpi.Allgatherv(c, nil, sample)
	if err != nil {
		return nil, err
	}
	pool := merge(samples)

	// Each rank but the last gets the keys below its splitter.
	parts := make([][]K, c.Size())
	for rank := range parts {
		end := len(keys)
		if rank < c.Size()-1 && len(pool) > 0 {
			end, _ = slices.BinarySearch(keys, pool[(rank+1)*len(pool)/c.Size()])
		}
		parts[rank], keys = keys[:end], keys[end:]
	}
	received, err := mpi.Alltoallv(c, nil, parts)
	if err != nil {
		return nil, err
	}
	return merge(received), nil
}

// merge joins one or more sorted runs.
func merge[K cmp.Ordered](runs [][]K) []K {
	if len(runs) == 1 {
		return runs[0]
	}
	a, b := merge(runs[:len(runs)/2]), merge(runs[len(runs)/2:])
	merged := make([]K, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if cmp.Less(b[0], a[0]) {
			a, b = b, a
		}
		merged, a = append(merged, a[0]), a[1:]
	}
	return append(append(merged, a...), b...)
}
