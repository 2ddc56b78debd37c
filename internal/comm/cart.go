package comm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A Cart is a Cartesian grid whose ranks are in row-major order. It never changes.
type Cart struct {
	Dims     []int
	Periodic []bool
	size     int
}

// NewCart returns a grid that fits in at most limit ranks.
func NewCart(dims []int, periodic []bool, limit int) (*Cart, error) {
	if len(periodic) != len(dims) {
		return nil, errclass.Dims.Errorf("%d flags say which of %d dimensions are periodic", len(periodic), len(dims))
	}
	size := 1
	for _, d := range dims {
		if d < 1 {
			return nil, errclass.Dims.Errorf("dimension %d is not positive", d)
		}
		if d > limit/size {
			return nil, errclass.Arg.Errorf("a grid of %v needs more than the communicator's %d ranks", dims, limit)
		}
		size *= d
	}
	return &Cart{slices.Clone(dims), slices.Clone(periodic), size}, nil
}

// Size returns the number of ranks in the grid.
func (g *Cart) Size() int { return g.size }

// Coords returns the coordinates of a rank.
func (g *Cart) Coords(rank int) ([]int, error) {
	if err := checkRank("rank", rank, g.size); err != nil {
		return nil, err
	}
	coords := make([]int, len(g.Dims))
	for i, d := range slices.Backward(g.Dims) {
		coords[i], rank = rank%d, rank/d
	}
	return coords, nil
}

// Rank returns the rank at coords, which wrap round periodic dimensions.
func (g *Cart) Rank(coords []int) (int, error) {
	if len(coords) != len(g.Dims) {
		return 0, errclass.Dims.Errorf("%d coordinates for a grid of %d dimensions", len(coords), len(g.Dims))
	}
	rank := 0
	for i, d := range g.Dims {
		x, ok := g.wrap(i, coords[i])
		if !ok {
			return 0, errclass.Arg.Errorf("coordinate %d is outside dimension %d, whose length is %d", coords[i], i, d)
		}
		rank = rank*d + x
	}
	return rank, nil
}

func (g *Cart) wrap(dim, x int) (wrapped int, inside bool) {
	d := g.Dims[dim]
	if g.Periodic[dim] {
		return (x%d + d) % d, true
	}
	return x, x >= 0 && x < d
}

// Shift returns the ranks that lie distance before and after rank along a
// dimension, or ProcNull for one beyond the grid's edge.
func (g *Cart) Shift(rank, dim, distance int) (source, dest int, err error) {
	if dim < 0 || dim >= len(g.Dims) {
		return protocol.ProcNull, protocol.ProcNull, errclass.Dims.Errorf("a grid of %d dimensions has no dimension %d", len(g.Dims), dim)
	}
	if g.Periodic[dim] {
		distance %= g.Dims[dim] // so that no sum overflows
	}
	return g.step(rank, dim, -distance), g.step(rank, dim, distance), nil
}

func (g *Cart) step(rank, dim, distance int) int {
	stride := 1
	for _, d := range g.Dims[dim+1:] {
		stride *= d
	}
	from := rank / stride % g.Dims[dim]
	if to, inside := g.wrap(dim, from+distance); inside {
		return rank + (to-from)*stride
	}
	return protocol.ProcNull
}

func (g *Cart) topology(rank int) topology {
	ranks := make([]int, 0, 2*len(g.Dims))
	for dim := range g.Dims {
		ranks = append(ranks, g.step(rank, dim, -1), g.step(rank, dim, 1))
	}
	return topology{g, &coll.Neighbors{Sources: ranks, Destinations: ranks, Cartesian: true}}
}

// CartCreate returns a communicator of c's first ranks, laid out as a grid. It
// is nil on the ranks that are left over.
func (c *Comm) CartCreate(dims []int, periodic []bool) (*Comm, error) {
	if err := c.NeedIntra(); err != nil {
		return nil, err
	}
	grid, err := NewCart(dims, periodic, c.Size())
	if err != nil {
		return nil, err
	}
	created, err := c.firstRanks(grid.size, fingerprint(grid.Dims, grid.Periodic))
	if created != nil {
		created.topology = grid.topology(created.rank)
	}
	return created, err
}

// CartSub divides a grid into grids of the kept dimensions, and returns this
// rank's.
func (c *Comm) CartSub(keep []bool) (*Comm, error) {
	grid, err := c.Cart()
	if err != nil {
		return nil, err
	}
	if len(keep) != len(grid.Dims) {
		return nil, errclass.Dims.Errorf("%d flags say which of %d dimensions to keep", len(keep), len(grid.Dims))
	}
	coords, err := grid.Coords(c.rank)
	if err != nil {
		return nil, err
	}
	sub, color := &Cart{size: 1}, 0
	for i, d := range grid.Dims {
		if keep[i] {
			sub.Dims, sub.Periodic, sub.size = append(sub.Dims, d), append(sub.Periodic, grid.Periodic[i]), sub.size*d
		} else {
			color = color*d + coords[i]
		}
	}
	// Ranks that keep different dimensions get different colors, and so too few members.
	created, err := c.SplitAmong(fingerprint(keep)<<32|color, 0, nil)
	if err != nil {
		return nil, err
	}
	if created.Size() != sub.size {
		created.release()
		return nil, errclass.NotSame.Errorf("the ranks disagree on which dimensions to keep")
	}
	created.topology = sub.topology(created.rank)
	return created, nil
}

// Place returns this process's rank in a topology of size ranks, or Undefined.
// Ranks are never reordered.
func (c *Comm) Place(size int) int {
	if c.rank >= size {
		return group.Undefined
	}
	return c.rank
}
