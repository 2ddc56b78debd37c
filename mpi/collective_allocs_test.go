//go:build !race

package mpi_test

import (
	"testing"

	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
)

func TestBlockingCollectivesAllocateNothing(t *testing.T) {
	const runs, warmUp = 200, 50
	jobtest.Run(t, jobtest.Shared.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		c, err := mpi.WorldOf(e).CartCreate([]int{2}, []bool{true})
		succeed(t, err)
		one, two, other := make([]int, 10), make([]int, 20), make([]int, 20)
		halves, parts, part := [][]int{two[:5], two[5:]}, [][]int(nil), []int(nil)
		columns := func(cells []int) []mpi.View[int] { return viewsOf(t, cells, 2, mpi.Array[int]{10, 2}.Column) }
		in, out := columns(other), columns(two)
		for _, call := range []struct {
			name string
			run  func() error
		}{
			{"Barrier", c.Barrier},
			{"Bcast", func() error { return mpi.Bcast(c, one, 1) }},
			{"Gather", func() error { return mpi.Gather(c, two, one, 0) }},
			{"Scatter", func() error { return mpi.Scatter(c, one, two, 0) }},
			{"Allgather", func() error { return mpi.Allgather(c, two, one) }},
			{"Alltoall", func() error { return mpi.Alltoall(c, other, two) }},
			{"Alltoallw", func() error { return mpi.Alltoallw(c, in, out) }},
			{"NeighborAlltoall", func() error { return mpi.NeighborAlltoall(c, other, two) }},
			{"Allreduce", func() error { return mpi.Allreduce(c, other, two, mpi.Sum) }},
			{"Scan", func() error { return mpi.Scan(c, two, two, mpi.Max) }},
			{"ReduceScatter", func() error { return mpi.ReduceScatter(c, one, two, mpi.Sum) }},
			{"AllreduceValue", func() error { _, err := mpi.AllreduceValue(c, 1.5, mpi.Sum); return err }},
			{"BcastValue", func() error { _, err := mpi.BcastValue(c, 1.5, 0); return err }},
			{"Allgatherv", func() (err error) { parts, err = mpi.Allgatherv(c, parts, one); return err }},
			{"Alltoallv", func() (err error) { parts, err = mpi.Alltoallv(c, parts, halves); return err }},
			{"Scatterv", func() (err error) { part, err = mpi.Scatterv(c, part, halves, 0); return err }},
		} {
			// The barrier keeps a rank that only sends from running ahead, into messages that must be stored.
			round := func() { succeed(t, call.run(), c.Barrier()) }
			for range warmUp {
				round()
			}
			if c.Rank() == 1 {
				for range runs + 1 {
					round()
				}
			} else if n := testing.AllocsPerRun(runs, round); n != 0 {
				t.Errorf("%s: %v allocations", call.name, n)
			}
		}
	})
}
