package main

import "github.com/covey-mpi/covey/mpi"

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
	mine, err := grid.CartDivide(size, size)
	if err != nil {
		return nil, err
	}
	return &tile{grid, mine[0], mine[1], mine[0].Len() + 2, mine[1].Len() + 2}, nil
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
	ghosts, edges, err := mpi.Array[float64]{t.height, t.width}.Halo(v, 1)
	if err != nil {
		return nil, err
	}
	neighbors, _ := t.grid.Neighbors()
	for i, rank := range neighbors {
		requests = append(requests, ghosts[i].RecvInit(t.grid, rank, 0), edges[i].SendInit(t.grid, rank, 0))
	}
	return requests, nil
}
