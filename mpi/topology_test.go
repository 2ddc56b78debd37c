package mpi_test

import (
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestCartesianGrid(t *testing.T) {
	mpitest.Run(t, 6, func(t *testing.T, c *mpi.Comm) {
		original, err := c.CartCreate([]int{0, 0}, []bool{false, true})
		succeed(t, err)
		grid, err := original.Dup()
		succeed(t, err)
		me := grid.Rank()
		dims, _ := grid.CartDims()
		same(t, "dimensions", dims, []int{3, 2})
		coords, err1 := grid.CartCoords(me)
		wrapped, err2 := grid.CartRank(me/2, me%2-4)
		above, below, err3 := grid.CartShift(0, 1)
		row, err4 := grid.CartSub(false, true)
		succeed(t, err1, err2, err3, err4)
		same(t, "coordinates", coords, []int{me / 2, me % 2})
		same(t, "wrapped rank", wrapped, me)
		column := []int{mpi.ProcNull, me % 2, me%2 + 2, me%2 + 4, mpi.ProcNull}
		same(t, "shift", []int{above, below}, []int{column[me/2], column[me/2+2]})
		holds(t, c, row, me&^1, me|1)

		// Both edges along the second dimension lead to one rank, and must not be crossed.
		want := []int{10*above + 1, 10 * below, 10*(me^1) + 3, 10*(me^1) + 2}
		want = tabulate(4, func(i int) int { return max(want[i], 0) })
		src := tabulate(4, func(i int) int { return 10*me + i })
		inAllForms(t, "NeighborAlltoall", want,
			at(mpi.NeighborAlltoall[int], grid, src), at(mpi.IneighborAlltoall[int], grid, src), at(mpi.NeighborAlltoallInit[int], grid, src))
		src = []int{me}
		inAllForms(t, "NeighborAllgather", []int{max(above, 0), max(below, 0), me ^ 1, me ^ 1},
			at(mpi.NeighborAllgather[int], grid, src), at(mpi.IneighborAllgather[int], grid, src), at(mpi.NeighborAllgatherInit[int], grid, src))

		small, err := c.CartCreate([]int{2, 2}, nil)
		succeed(t, err)
		same(t, "ranks left over", small == nil, me >= 4)
		_, err = grid.CartRank(3, 0)
		refusedAs(t, "beyond the edge", err, mpi.ErrArg)
		_, err = c.CartCoords(0)
		refusedAs(t, "no grid", err, mpi.ErrTopology)
		_, err = c.CartCreate([]int{4, 2}, nil)
		refusedAs(t, "too large a grid", err, mpi.ErrArg)
		_, err = c.CartCreate([]int{2 + me%2, 3 - me%2}, nil)
		refusedAs(t, "grids that differ", err, mpi.ErrNotSame)
		_, err = grid.CartSub(me == 0, me != 0)
		if me < 2 {
			refusedAs(t, "subgrids that differ", err, mpi.ErrNotSame)
		}
	})
}

func TestGraphs(t *testing.T) {
	mpitest.Run(t, 4, func(t *testing.T, c *mpi.Comm) {
		me := c.Rank()
		star := [][]int{{1, 2, 3}, {0}, {0}, {0}}
		below := tabulate(me, func(i int) int { return i })
		above := tabulate(3-me, func(i int) int { return me + 1 + i })
		graph, err1 := c.GraphCreate(star)
		adjacent, err2 := c.DistGraphCreateAdjacent(below, above)
		learned, err3 := c.DistGraphCreate(tabulate(len(above), func(i int) mpi.Edge { return mpi.Edge{From: me, To: above[i]} }))
		succeed(t, err1, err2, err3)

		for i, g := range []*mpi.Comm{graph, adjacent, learned} {
			sources, destinations := g.Neighbors()
			want := [][]int{below, above}
			if i == 0 {
				want = [][]int{star[me], star[me]}
			}
			same(t, "neighbours", [][]int{sources, destinations}, want)
			out := tabulate(len(destinations), func(i int) []int { return letter(me, destinations[i]) })
			inRaggedForms(t, "NeighborAlltoallv", tabulate(len(sources), func(i int) []int { return letter(sources[i], me) }),
				func() ([][]int, error) { return mpi.NeighborAlltoallv(g, nil, out) },
				func(dst *[][]int) mpi.Request { return mpi.IneighborAlltoallv(g, dst, out) },
				func(dst *[][]int) mpi.Request { return mpi.NeighborAlltoallvInit(g, dst, out) })
			own := letter(me, 1)
			inRaggedForms(t, "NeighborAllgatherv", tabulate(len(sources), func(i int) []int { return letter(sources[i], 1) }),
				func() ([][]int, error) { return mpi.NeighborAllgatherv(g, nil, own) },
				func(dst *[][]int) mpi.Request { return mpi.IneighborAllgatherv(g, dst, own) },
				func(dst *[][]int) mpi.Request { return mpi.NeighborAllgathervInit(g, dst, own) })
		}

		_, err := c.DistGraphCreateAdjacent(slices.DeleteFunc(below, func(r int) bool { return r == 2 }), above)
		refusedAs(t, "an edge that one end does not name", err, mpi.ErrTopology)
		_, err = c.DistGraphCreate([]mpi.Edge{{From: 0, To: 4}})
		refusedAs(t, "an edge to nowhere", err, mpi.ErrRank)
	})
}

func TestAGraphWithALooseEdgeHasNoCollectives(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		named := tabulate(c.Rank(), func(i int) int { return i })
		g, err := c.DistGraphCreateAdjacent(named, nil)
		succeed(t, err)
		if sources, _ := g.Neighbors(); !slices.Equal(sources, named) {
			t.Errorf("the sources are %v, not %v", sources, named)
		}
		twin, err := g.Dup()
		succeed(t, err, g.Barrier())
		refusedAs(t, "NeighborAllgather", mpi.NeighborAllgather(g, make([]int, len(named)), []int{1}), mpi.ErrTopology)
		_, err = mpi.NeighborAlltoallv[int](twin, nil, nil)
		refusedAs(t, "NeighborAlltoallv on a duplicate", err, mpi.ErrTopology)
	}, mpitest.Unchecked())
}

func TestDimsCreateFillsInTheZeros(t *testing.T) {
	dims := []int{0, 2, 0}
	succeed(t, mpi.DimsCreate(24, dims))
	same(t, "dims", dims, []int{4, 2, 3})
	dims = []int{0, 5}
	refusedAs(t, "a length that does not divide", mpi.DimsCreate(24, dims), mpi.ErrDims)
	same(t, "refused dims", dims, []int{0, 5})
}
