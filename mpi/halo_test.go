package mpi_test

import (
	"testing"

	"github.com/covey-mpi/covey/mpi"
)

// On a torus, every ghost must get the number of the cell that it stands for.
func TestHaloOfADividedArray(t *testing.T) {
	const rows, columns, width = 11, 6, 2
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		grid, err := c.CartCreate([]int{0, 0}, []bool{true, true})
		succeed(t, err)
		mine, err := grid.CartDivide(rows, columns)
		succeed(t, err)
		shape := mpi.Array[int]{mine[0].Len() + 2*width, mine[1].Len() + 2*width}
		want := tabulate(shape[0]*shape[1], func(i int) int {
			y, x := i/shape[1]-width, i%shape[1]-width
			if (y < 0 || y >= mine[0].Len()) && (x < 0 || x >= mine[1].Len()) {
				return 0 // a corner
			}
			return 1 + (mine[0].Start+y+rows)%rows*columns + (mine[1].Start+x+columns)%columns
		})
		cells := make([]int, len(want))
		viewOf(t, shape.Interior(width), cells).Unpack(packed(viewOf(t, shape.Interior(width), want)))
		ghosts, edges, err := shape.Halo(cells, width)
		succeed(t, err, mpi.NeighborAlltoallw(grid, ghosts, edges))
		same(t, "cells", cells, want)

		refusedAs(t, "no grid", errorOf(c.CartDivide(1)), mpi.ErrTopology)
		refusedAs(t, "too few lengths", errorOf(grid.CartDivide(1)), mpi.ErrDims)
		refusedAs(t, "a negative length", errorOf(grid.CartDivide(1, -1)), mpi.ErrDims)
	})
}

func TestHaloThatDoesNotFit(t *testing.T) {
	for width, class := range map[int]error{0: mpi.ErrArg, 1: mpi.ErrBuffer, 2: mpi.ErrArg} {
		_, _, err := mpi.Array[int]{5, 9}.Halo(make([]int, 20), width)
		refusedAs(t, "Halo", err, class)
	}
}
