package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// relax finds the distances by shortening them along every edge until none changes.
func relax(n int, neighbours func(int) []int, source int) []int {
	distances := slices.Repeat([]int{unreached}, n)
	distances[source] = 0
	for changed := true; changed; {
		changed = false
		for v, distance := range distances {
			for _, w := range neighbours(v) {
				if distance != unreached && (distances[w] == unreached || distances[w] > distance+1) {
					distances[w], changed = distance+1, true
				}
			}
		}
	}
	return distances
}

// randomGraph has up to two edges from each vertex, and so leaves some unreached.
func randomGraph(n int) func(int) []int {
	return func(v int) []int {
		random := rand.New(rand.NewPCG(2, uint64(v)))
		return []int{random.IntN(n), random.IntN(n)}[:min(2, v%8)]
	}
}

func TestSearch(t *testing.T) {
	for _, ranks := range []int{1, 2, 7} {
		mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
			for _, n := range []int{1, 5, 333} {
				for _, graph := range []func(int) []int{smallWorld(n), randomGraph(n)} {
					got, err := search(c, n, graph, n/2)
					if err != nil {
						t.Fatal(err)
					}
					mine := mpi.Divide(n, c.Size(), c.Rank())
					if want := relax(n, graph, n/2)[mine.Start:mine.End]; !slices.Equal(got, want) {
						t.Errorf("of %d vertices, %v have the distances %v, want %v", n, mine, got, want)
					}
				}
			}
		})
	}
}
