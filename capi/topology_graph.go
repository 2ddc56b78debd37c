package capi

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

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
