package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestEveryTaskIsDoneOnce(t *testing.T) {
	tasks := []Task{{"a", 12}, {"b", 2047}, {"c", 8191}, {"d", 49}, {"e", 1 << 3}}
	want := map[string][]uint64{"a": {2, 2, 3}, "b": {23, 89}, "c": {8191}, "d": {7, 7}, "e": {2, 2, 2}}
	for _, ranks := range []int{2, 4, 8} { // At 8, some workers never get a task.
		mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
			if c.Rank() != manager {
				if err := work(c); err != nil {
					t.Fatal(err)
				}
				return
			}
			got := map[string][]uint64{}
			err := manage(c, tasks, func(_ int, r Result) { got[r.Name] = append(got[r.Name], r.Factors...) })
			if err != nil || !maps.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("got %v, %v", got, err)
			}
		})
	}
}
