package main

import (
	"errors"
	"fmt"

	"github.com/covey-mpi/covey/mpi"
)

// A tile is one rank's rectangle of points. A vector holds a value for each, with
// a halo one point wide all round.
type tile struct {
	grid          *mpi.Comm
	rows, columns mpi.Range
	height, width int // with the halo
}

func newTile(c *mpi.Comm, size int) (*tile, error) {
	grid, err := c.CartCreate([]int{0, 0}, nil) // The zeros ask for a grid as square as can be.
	if err != nil {
		return nil, err
	}
	dims, _ := grid.CartDims()
	if size < dims[0] {
		return nil, fmt.Errorf("%d by %d ranks need a size of at least %d", dims[0], dims[1], dims[0])
	}
	coords, err := grid.CartCoords(grid.Rank())
	if err != nil {
		return nil, err
	}
	rows, columns := mpi.Divide(size, dims[0], coords[0]), mpi.Divide(size, dims[1], coords[1])
	return &tile{grid, rows, columns, rows.Len() + 2, columns.Len() + 2}, nil
}

func (t *tile) vector() []float64 { return make([]float64, t.height*t.width) }

// each calls f with every point's index in a vector, and its place in the whole square.
func (t *tile) each(f func(i, row, column int)) {
	for y := range t.rows.Len() {
		for x := range t.columns.Len() {
			f((y+1)*t.width+x+1, t.rows.Start+y, t.columns.Start+x)
		}
	}
}

// dot returns the dot product of two vectors over all tiles. It has the same bits
// on every rank, so all agree on when to stop.
func (t *tile) dot(a, b []float64) (float64, error) {
	sum := 0.0
	t.each(func(i, _, _ int) { sum += a[i] * b[i] })
	return mpi.AllreduceValue(t.grid, sum, mpi.Sum)
}

// haloRequests returns persistent requests that fill v's halo from the four
// neighbours. Where there is none, the halo stays zero.
func (t *tile) haloRequests(v []float64) (requests []mpi.Request, err error) {
	shape := mpi.Array[float64]{t.height, t.width}
	for dim, length := range shape {
		before, after, err := t.grid.CartShift(dim, 1)
		if err != nil {
			return nil, err
		}
		for _, side := range []struct{ neighbor, edge, halo int }{{before, 1, 0}, {after, length - 2, length - 1}} {
			// A line is a row or a column, without the corners.
			line := func(index int) (mpi.View[float64], error) {
				ranges := []mpi.Range{{Start: 1, End: t.height - 1}, {Start: 1, End: t.width - 1}}
				ranges[dim] = mpi.Range{Start: index, End: index + 1}
				return shape.Block(ranges...).Of(v)
			}
			edge, edgeErr := line(side.edge)
			halo, haloErr := line(side.halo)
			if err := errors.Join(edgeErr, haloErr); err != nil {
				return nil, err
			}
			requests = append(requests, halo.RecvInit(t.grid, side.neighbor, 0), edge.SendInit(t.grid, side.neighbor, 0))
		}
	}
	return requests, nil
}
