package mpi_test

import (
	"testing"

	"github.com/covey-mpi/covey/mpi"
)

func viewsOf(t *testing.T, cells []int, n int, layout func(i int) mpi.Layout[int]) []mpi.View[int] {
	return tabulate(n, func(i int) mpi.View[int] {
		view, err := layout(i).Of(cells)
		succeed(t, err)
		return view
	})
}

func TestCollectivesOfViews(t *testing.T) {
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		me, n := c.Rank(), c.Size()
		cells := tabulate(3*n, func(i int) int { return 100*me + i })
		columns := viewsOf(t, cells, n, mpi.Array[int]{3, n}.Column)
		rows := func(dst []int) []mpi.View[int] { return viewsOf(t, dst, n, mpi.Array[int]{n, 3}.Row) }
		inAllForms(t, "Alltoallw", tabulate(3*n, func(i int) int { return 100*(i/3) + i%3*n + me }),
			func(dst []int) error { return mpi.Alltoallw(c, rows(dst), columns) },
			func(dst []int) mpi.Request { return mpi.Ialltoallw(c, rows(dst), columns) },
			func(dst []int) mpi.Request { return mpi.AlltoallwInit(c, rows(dst), columns) })

		ring, err := c.CartCreate([]int{n}, []bool{true})
		succeed(t, err)
		edges := []mpi.View[int]{columns[0], columns[n-1]}
		halos := func(dst []int) []mpi.View[int] { return viewsOf(t, dst, 2, mpi.Array[int]{3, 2}.Column) }
		before, after := 100*((me+n-1)%n)+n-1, 100*((me+1)%n)
		inAllForms(t, "NeighborAlltoallw", []int{before, after, before + n, after + n, before + 2*n, after + 2*n},
			func(dst []int) error { return mpi.NeighborAlltoallw(ring, halos(dst), edges) },
			func(dst []int) mpi.Request { return mpi.IneighborAlltoallw(ring, halos(dst), edges) },
			func(dst []int) mpi.Request { return mpi.NeighborAlltoallwInit(ring, halos(dst), edges) })

		succeed(t, mpi.Alltoallw(c, columns, columns))
		same(t, "Alltoallw in place", cells, tabulate(3*n, func(i int) int { return 100*(i%n) + i/n*n + me }))
		refusedAs(t, "too few views", mpi.Alltoallw(c, columns[1:], columns), mpi.ErrCount)
		shifted := make([]int, 3*n+1)
		refusedAs(t, "overlap", mpi.Alltoallw(c, rows(shifted[1:]), rows(shifted)), mpi.ErrBuffer)
	})
}
