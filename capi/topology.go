package capi

import (
	"cmp"
	"slices"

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

// loadGraph turns the running totals in index, and the edges, into a list for each node.
func loadGraph(nodes int, index, edges Ints) ([][]int, error) {
	ends, err := index.Load(nodes)
	if err != nil || nodes == 0 {
		return nil, err
	}
	if ends[0] < 0 || !slices.IsSorted(ends) {
		return nil, errclass.Arg.Errorf("index must hold running totals, which are not negative and never fall")
	}
	all, err := edges.Load(ends[nodes-1])
	if err != nil {
		return nil, err
	}
	adjacent, start := make([][]int, nodes), 0
	for node, end := range ends {
		adjacent[node], start = all[start:end], end
	}
	return adjacent, nil
}

// GraphCreate is MPI_Graph_create.
func GraphCreate(c *Comm, nodes int, index, edges Ints, _ bool, out OutComm) error {
	child := out.of(c, nil)
	adjacent, err := loadGraph(nodes, index, edges)
	if err != nil {
		return err
	}
	return child.adopt(c.core.GraphCreate(adjacent))
}

// GraphMap is MPI_Graph_map.
func GraphMap(c *Comm, nodes int, index, edges Ints, rank OutInt) error {
	adjacent, err := loadGraph(nodes, index, edges)
	if err == nil {
		_, err = comm.NewGraph(adjacent, c.core.Size())
	}
	if err == nil {
		rank.Set(c.core.Place(nodes))
	}
	return err
}

// A Graph is the topology of a communicator.
type Graph = *comm.Graph

// AsGraph decodes a communicator that must have a graph topology.
//
//go:noinline
func (c *Call) AsGraph(p Param) Graph {
	_, graph := withTopology(c, p, (*comm.Comm).Graph)
	return graph
}

// GraphdimsGet is MPI_Graphdims_get.
func GraphdimsGet(g Graph, nodes, edges OutInt) {
	nodes.Set(len(g.Adjacent))
	edges.Set(len(slices.Concat(g.Adjacent...)))
}

// GraphGet is MPI_Graph_get.
func GraphGet(g Graph, indexRoom, edgeRoom int, index, edges Ints) error {
	var ends, all []int
	for _, neighbors := range g.Adjacent {
		all = append(all, neighbors...)
		ends = append(ends, len(all))
	}
	return cmp.Or(index.storeSome(ends, indexRoom), edges.storeSome(all, edgeRoom))
}

// GraphNeighborsCount is MPI_Graph_neighbors_count.
func GraphNeighborsCount(g Graph, rank int, count OutInt) error {
	neighbors, err := g.Neighbors(rank)
	count.Set(len(neighbors))
	return err
}

// GraphNeighbors is MPI_Graph_neighbors.
func GraphNeighbors(g Graph, rank, room int, out Ints) error {
	neighbors, err := g.Neighbors(rank)
	return cmp.Or(err, out.storeSome(neighbors, room))
}

func (s Ints) unweighted() bool { return s.Address == abi.MPI_UNWEIGHTED }

// loadEdges copies n ranks, and their weights, which are 0 for MPI_UNWEIGHTED.
func loadEdges(n int, ends, weighing Ints) (ranks, weights []int, err error) {
	if ranks, err = ends.Load(n); err != nil || weighing.unweighted() {
		return ranks, make([]int, len(ranks)), err
	}
	weights, err = weighing.Load(n)
	return ranks, weights, err
}

// DistGraphCreateAdjacent is MPI_Dist_graph_create_adjacent.
func DistGraphCreateAdjacent(c *Comm, indegree int, sources, sourceWeights Ints, outdegree int, dests, destWeights Ints, info *Info, _ bool, out OutComm) error {
	child := out.of(c, info)
	g := &comm.DistGraph{Weighted: !sourceWeights.unweighted() && !destWeights.unweighted()}
	var err error
	if g.Sources, g.SourceWeights, err = loadEdges(indegree, sources, sourceWeights); err != nil {
		return err
	}
	if g.Destinations, g.DestinationWeights, err = loadEdges(outdegree, dests, destWeights); err != nil {
		return err
	}
	return child.adopt(c.core.DistGraphCreateAdjacent(g))
}

// DistGraphCreate is MPI_Dist_graph_create.
func DistGraphCreate(c *Comm, n int, sources, degrees, dests, weighing Ints, info *Info, _ bool, out OutComm) error {
	child := out.of(c, info)
	if err := cmp.Or(sources.Check(n), degrees.Check(n)); err != nil {
		return err
	}
	var edges []comm.Edge
	for i := range n {
		if err := dests.Check(degrees.At(i)); err != nil {
			return err
		}
		edges = append(edges, slices.Repeat([]comm.Edge{{From: sources.At(i)}}, degrees.At(i))...)
	}
	ranks, weights, err := loadEdges(len(edges), dests, weighing)
	if err != nil {
		return err
	}
	for i := range edges {
		edges[i].To, edges[i].Weight = ranks[i], weights[i]
	}
	return child.adopt(c.core.DistGraphCreate(edges, !weighing.unweighted()))
}

// A DistGraph is this rank's part of the topology of a communicator.
type DistGraph = *comm.DistGraph

// AsDistGraph decodes a communicator that must have a distributed graph topology.
//
//go:noinline
func (c *Call) AsDistGraph(p Param) DistGraph {
	_, graph := withTopology(c, p, (*comm.Comm).DistGraph)
	return graph
}

// DistGraphNeighborsCount is MPI_Dist_graph_neighbors_count.
func DistGraphNeighborsCount(g DistGraph, indegree, outdegree, weighted OutInt) {
	indegree.Set(len(g.Sources))
	outdegree.Set(len(g.Destinations))
	weighted.SetBool(g.Weighted)
}

// DistGraphNeighbors is MPI_Dist_graph_neighbors.
func DistGraphNeighbors(g DistGraph, sourceRoom int, sources, sourceWeights Ints, destRoom int, dests, destWeights Ints) error {
	err := cmp.Or(sources.storeSome(g.Sources, sourceRoom), dests.storeSome(g.Destinations, destRoom))
	if g.Weighted && !sourceWeights.unweighted() {
		err = cmp.Or(err, sourceWeights.storeSome(g.SourceWeights, sourceRoom))
	}
	if g.Weighted && !destWeights.unweighted() {
		err = cmp.Or(err, destWeights.storeSome(g.DestinationWeights, destRoom))
	}
	return err
}
