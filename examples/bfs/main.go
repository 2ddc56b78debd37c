// Bfs searches a graph whose vertices are divided among the ranks, breadth first.
//
//	covey run -n 4 ./examples/bfs [-vertices 1000000]
//
// At each level, a rank tells the owners of its frontier's neighbours. No rank knows
// who will tell it, and most have few to tell, which suits SparseAlltoall.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

func main() {
	vertices := flag.Uint("vertices", 1_000_000, "vertices in the graph")
	flag.Parse()

	mpi.Main(func(c *mpi.Comm) error {
		n, start := int(*vertices), time.Now()
		distances, err := search(c, n, smallWorld(n), 0)
		if err != nil {
			return err
		}
		counts := map[int]int{}
		for _, distance := range distances {
			counts[distance]++
		}
		counts, err = mpi.ReduceObject(c, counts, addCounts, 0)
		if err == nil && c.Rank() == 0 {
			unvisited := counts[unreached]
			delete(counts, unreached)
			fmt.Printf("reached %d of %d vertices in %d levels and %v\n", n-unvisited, n, len(counts), time.Since(start).Round(time.Millisecond))
		}
		return err
	})
}

func addCounts(a, b map[int]int) map[int]int {
	for key, count := range b {
		a[key] += count
	}
	return a
}

// smallWorld returns the edges of a ring of n vertices, of which one in a hundred also has a shortcut.
func smallWorld(n int) func(vertex int) []int {
	return func(v int) []int {
		neighbours := []int{(v + 1) % n, (v + n - 1) % n}
		if v%100 == 0 {
			neighbours = append(neighbours, rand.New(rand.NewPCG(1, uint64(v))).IntN(n))
		}
		return neighbours
	}
}

// unreached is the distance of a vertex to which no path leads.
const unreached = -1

// search returns the distance from source of each vertex that this rank owns, out of n.
func search(c *mpi.Comm, n int, neighbours func(vertex int) []int, source int) ([]int, error) {
	mine := mpi.Divide(n, c.Size(), c.Rank())
	distances := make([]int, mine.Len())
	for i := range distances {
		distances[i] = unreached
	}
	found := map[int][]int{}
	if mine.Start <= source && source < mine.End {
		found[c.Rank()] = []int{source}
	}
	for level := 0; ; level++ {
		next := map[int][]int{}
		for _, vertices := range found {
			for _, v := range vertices {
				if distances[v-mine.Start] != unreached {
					continue
				}
				distances[v-mine.Start] = level
				for _, w := range neighbours(v) {
					owner := mpi.Owner(n, c.Size(), w)
					next[owner] = append(next[owner], w)
				}
			}
		}
		more, err := mpi.AllreduceValue(c, len(next) > 0, mpi.LogicalOr)
		if err != nil || !more {
			return distances, err
		}
		if found, err = mpi.SparseAlltoall(c, next); err != nil {
			return nil, err
		}
	}
}
