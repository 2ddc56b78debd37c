package mpi_test

import (
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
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

func TestViewsOfTheSameElementsWorkInPlace(t *testing.T) {
	const rows, n = 20_000, 3 // too long to be sent at once
	mpitest.Run(t, n, func(t *testing.T, c *mpi.Comm) {
		me, before := c.Rank(), (c.Rank()+n-1)%n
		cells := tabulate(rows*n, func(int) int { return me })
		columns := viewsOf(t, cells, n, mpi.Array[int]{rows, n}.Column)
		twins := viewsOf(t, cells, n, mpi.Strided[int](rows, 1, n).Shift)
		succeed(t, mpi.Alltoallw(c, twins, columns))
		same(t, "Alltoallw is right", slices.Equal(cells, tabulate(rows*n, func(i int) int { return i % n })), true)

		succeed(t, errorOf(columns[me].Sendrecv(c, (me+1)%n, 0, twins[me], before, 0)))
		got := make([]int, rows)
		columns[me].Pack(got)
		same(t, "Sendrecv is right", slices.Equal(got, slices.Repeat([]int{before}, rows)), true)
	})
}
