package capi

import (
	"cmp"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// loadFlags copies the first n elements, as truth values.
func (s Ints) loadFlags(n int) ([]bool, error) {
	values, err := s.Load(n)
	flags := make([]bool, len(values))
	for i, v := range values {
		flags[i] = v != 0
	}
	return flags, err
}

// storeSome sets as many of the first elements as there is room for.
func (s Ints) storeSome(values []int, room int) error {
	if err := s.Check(min(room, len(values))); err != nil {
		return err
	}
	return s.Store(values[:min(room, len(values))])
}

// TopoTest is MPI_Topo_test.
func TopoTest(c *Comm, status OutInt) {
	switch c.core.Topology().(type) {
	case *comm.Cart:
		status.Set(abi.MPI_CART)
	case *comm.Graph:
		status.Set(abi.MPI_GRAPH)
	case *comm.DistGraph:
		status.Set(abi.MPI_DIST_GRAPH)
	default:
		status.Set(abi.MPI_UNDEFINED)
	}
}

// DimsCreate is MPI_Dims_create.
func DimsCreate(ranks, n int, array Ints) error {
	dims, err := loadDims(n, array)
	if err == nil {
		err = comm.FillDims(ranks, dims)
	}
	if err != nil {
		return err
	}
	return array.Store(dims)
}

func loadDims(n int, array Ints) ([]int, error) {
	if n < 0 {
		return nil, errclass.Dims.Errorf("a grid cannot have %d dimensions", n)
	}
	return array.Load(n)
}

func loadGrid(n int, lengths, periods Ints) (dims []int, periodic []bool, err error) {
	if dims, err = loadDims(n, lengths); err == nil {
		periodic, err = periods.loadFlags(n)
	}
	return dims, periodic, err
}

// CartCreate is MPI_Cart_create.
func CartCreate(c *Comm, n int, lengths, periods Ints, _ bool, out OutComm) error {
	child := out.of(c, nil)
	dims, periodic, err := loadGrid(n, lengths, periods)
	if err != nil {
		return err
	}
	return child.adopt(c.core.CartCreate(dims, periodic))
}

// CartMap is MPI_Cart_map.
func CartMap(c *Comm, n int, lengths, periods Ints, rank OutInt) error {
	dims, periodic, err := loadGrid(n, lengths, periods)
	if err != nil {
		return err
	}
	grid, err := comm.NewCart(dims, periodic, c.core.Size())
	if err == nil {
		rank.Set(c.core.Place(grid.Size()))
	}
	return err
}

// A Grid is a communicator with a Cartesian topology.
type Grid struct {
	*Comm
	*comm.Cart
}

// AsGrid decodes a communicator that must have a Cartesian topology.
//
//go:noinline
func (c *Call) AsGrid(p Param) Grid {
	found, cart := withTopology(c, p, (*comm.Comm).Cart)
	return Grid{found, cart}
}

func withTopology[T any](c *Call, p Param, get func(*comm.Comm) (*T, error)) (*Comm, *T) {
	found := c.AsComm(p)
	if found == nil {
		return nil, nil
	}
	topology, err := get(found.core)
	if err != nil {
		c.reject(p, err)
	}
	return found, topology
}

// CartdimGet is MPI_Cartdim_get.
func CartdimGet(g Grid, n OutInt) { n.Set(len(g.Dims)) }

func (g Grid) checkRoom(room int) error {
	if room < len(g.Dims) {
		return errclass.Arg.Errorf("maxdims is %d, but the grid has %d dimensions", room, len(g.Dims))
	}
	return nil
}

// CartGet is MPI_Cart_get.
func CartGet(g Grid, room int, dims, periods, coords Ints) error {
	if err := CartCoords(g, g.core.Rank(), room, coords); err != nil {
		return err
	}
	flags := make([]int, len(g.Periodic))
	for i, periodic := range g.Periodic {
		if periodic {
			flags[i] = 1
		}
	}
	return cmp.Or(dims.Store(g.Dims), periods.Store(flags))
}

// CartCoords is MPI_Cart_coords.
func CartCoords(g Grid, rank, room int, out Ints) error {
	coords, err := g.Coords(rank)
	if err = cmp.Or(err, g.checkRoom(room)); err != nil {
		return err
	}
	return out.Store(coords)
}

// CartRank is MPI_Cart_rank.
func CartRank(g Grid, array Ints, out OutInt) error {
	coords, err := array.Load(len(g.Dims))
	if err != nil {
		return err
	}
	rank, err := g.Rank(coords)
	if err == nil {
		out.Set(rank)
	}
	return err
}

// CartShift is MPI_Cart_shift.
func CartShift(g Grid, dim, distance int, source, dest OutInt) error {
	from, to, err := g.Shift(g.core.Rank(), dim, distance)
	source.Set(from)
	dest.Set(to)
	return err
}

// CartSub is MPI_Cart_sub.
func CartSub(g Grid, remain Ints, out OutComm) error {
	child := out.of(g.Comm, nil)
	keep, err := remain.loadFlags(len(g.Dims))
	if err != nil {
		return err
	}
	return child.adopt(g.core.CartSub(keep))
}
