// Package topologies holds the C procedures for virtual topologies.
package topologies

import (
	"cmp"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// loadFlags copies the first n elements, as truth values.
func loadFlags(s marshal.Ints, n int) ([]bool, error) {
	values, err := s.Load(n)
	flags := make([]bool, len(values))
	for i, v := range values {
		flags[i] = v != 0
	}
	return flags, err
}

// storeSome sets as many of the first elements as there is room for.
func storeSome(s marshal.Ints, values []int, room int) error {
	if err := s.Check(min(room, len(values))); err != nil {
		return err
	}
	return s.Store(values[:min(room, len(values))])
}

// TopoTest is MPI_Topo_test.
func TopoTest(c *marshal.Comm, status marshal.OutInt) {
	switch c.Core.Topology().(type) {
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
func DimsCreate(ranks, n int, array marshal.Ints) error {
	dims, err := loadDims(n, array)
	if err == nil {
		err = comm.FillDims(ranks, dims)
	}
	if err != nil {
		return err
	}
	return array.Store(dims)
}

func loadDims(n int, array marshal.Ints) ([]int, error) {
	if n < 0 {
		return nil, errclass.Dims.Errorf("a grid cannot have %d dimensions", n)
	}
	return array.Load(n)
}

func loadGrid(n int, lengths, periods marshal.Ints) (dims []int, periodic []bool, err error) {
	if dims, err = loadDims(n, lengths); err == nil {
		periodic, err = loadFlags(periods, n)
	}
	return dims, periodic, err
}

// CartCreate is MPI_Cart_create.
func CartCreate(c *marshal.Comm, n int, lengths, periods marshal.Ints, _ bool, out marshal.OutComm) error {
	child := out.Of(c, nil)
	dims, periodic, err := loadGrid(n, lengths, periods)
	if err != nil {
		return err
	}
	return child.Set(c.Core.CartCreate(dims, periodic))
}

// CartMap is MPI_Cart_map.
func CartMap(c *marshal.Comm, n int, lengths, periods marshal.Ints, rank marshal.OutInt) error {
	dims, periodic, err := loadGrid(n, lengths, periods)
	if err != nil {
		return err
	}
	grid, err := comm.NewCart(dims, periodic, c.Core.Size())
	if err == nil {
		rank.Set(c.Core.Place(grid.Size()))
	}
	return err
}

// A Grid is a communicator with a Cartesian topology.
type Grid struct {
	*marshal.Comm
	*comm.Cart
}

// AsGrid decodes a communicator that must have a Cartesian topology.
//
//go:noinline
func AsGrid(c *marshal.Call, p marshal.Param) Grid {
	found, cart := withTopology(c, p, (*comm.Comm).Cart)
	return Grid{found, cart}
}

func withTopology[T any](c *marshal.Call, p marshal.Param, get func(*comm.Comm) (*T, error)) (*marshal.Comm, *T) {
	found := c.AsComm(p)
	if found == nil {
		return nil, nil
	}
	topology, err := get(found.Core)
	if err != nil {
		c.Reject(p, err)
	}
	return found, topology
}

// CartdimGet is MPI_Cartdim_get.
func CartdimGet(g Grid, n marshal.OutInt) { n.Set(len(g.Dims)) }

func (g Grid) checkRoom(room int) error {
	if room < len(g.Dims) {
		return errclass.Arg.Errorf("maxdims is %d, but the grid has %d dimensions", room, len(g.Dims))
	}
	return nil
}

// CartGet is MPI_Cart_get.
func CartGet(g Grid, room int, dims, periods, coords marshal.Ints) error {
	if err := CartCoords(g, g.Core.Rank(), room, coords); err != nil {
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
func CartCoords(g Grid, rank, room int, out marshal.Ints) error {
	coords, err := g.Coords(rank)
	if err = cmp.Or(err, g.checkRoom(room)); err != nil {
		return err
	}
	return out.Store(coords)
}

// CartRank is MPI_Cart_rank.
func CartRank(g Grid, array marshal.Ints, out marshal.OutInt) error {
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
func CartShift(g Grid, dim, distance int, source, dest marshal.OutInt) error {
	from, to, err := g.Shift(g.Core.Rank(), dim, distance)
	source.Set(from)
	dest.Set(to)
	return err
}

// CartSub is MPI_Cart_sub.
func CartSub(g Grid, remain marshal.Ints, out marshal.OutComm) error {
	child := out.Of(g.Comm, nil)
	keep, err := loadFlags(remain, len(g.Dims))
	if err != nil {
		return err
	}
	return child.Set(g.Core.CartSub(keep))
}
