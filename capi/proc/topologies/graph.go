package topologies

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// loadGraph turns the running totals in index, and the edges, into a list for each node.
func loadGraph(nodes int, index, edges marshal.Ints) ([][]int, error) {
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
func GraphCreate(c *marshal.Comm, nodes int, index, edges marshal.Ints, _ bool, out marshal.OutComm) error {
	child := out.Of(c, nil)
	adjacent, err := loadGraph(nodes, index, edges)
	if err != nil {
		return err
	}
	return child.Set(c.Core.GraphCreate(adjacent))
}

// GraphMap is MPI_Graph_map.
func GraphMap(c *marshal.Comm, nodes int, index, edges marshal.Ints, rank marshal.OutInt) error {
	adjacent, err := loadGraph(nodes, index, edges)
	if err == nil {
		_, err = comm.NewGraph(adjacent, c.Core.Size())
	}
	if err == nil {
		rank.Set(c.Core.Place(nodes))
	}
	return err
}

// A Graph is the topology of a communicator.
type Graph = *comm.Graph

// AsGraph decodes a communicator that must have a graph topology.
//
//go:noinline
func AsGraph(c *marshal.Call, p marshal.Param) Graph {
	_, graph := withTopology(c, p, (*comm.Comm).Graph)
	return graph
}

// GraphdimsGet is MPI_Graphdims_get.
func GraphdimsGet(g Graph, nodes, edges marshal.OutInt) {
	nodes.Set(len(g.Adjacent))
	edges.Set(len(slices.Concat(g.Adjacent...)))
}

// GraphGet is MPI_Graph_get.
func GraphGet(g Graph, indexRoom, edgeRoom int, index, edges marshal.Ints) error {
	var ends, all []int
	for _, neighbors := range g.Adjacent {
		all = append(all, neighbors...)
		ends = append(ends, len(all))
	}
	return cmp.Or(storeSome(index, ends, indexRoom), storeSome(edges, all, edgeRoom))
}

// GraphNeighborsCount is MPI_Graph_neighbors_count.
func GraphNeighborsCount(g Graph, rank int, count marshal.OutInt) error {
	neighbors, err := g.Neighbors(rank)
	count.Set(len(neighbors))
	return err
}

// GraphNeighbors is MPI_Graph_neighbors.
func GraphNeighbors(g Graph, rank, room int, out marshal.Ints) error {
	neighbors, err := g.Neighbors(rank)
	return cmp.Or(err, storeSome(out, neighbors, room))
}

func unweighted(s marshal.Ints) bool { return s.Address == abi.MPI_UNWEIGHTED }

// loadEdges copies n ranks, and their weights, which are 0 for MPI_UNWEIGHTED.
func loadEdges(n int, ends, weighing marshal.Ints) (ranks, weights []int, err error) {
	if ranks, err = ends.Load(n); err != nil || unweighted(weighing) {
		return ranks, make([]int, len(ranks)), err
	}
	weights, err = weighing.Load(n)
	return ranks, weights, err
}

// DistGraphCreateAdjacent is MPI_Dist_graph_create_adjacent.
func DistGraphCreateAdjacent(c *marshal.Comm, indegree int, sources, sourceWeights marshal.Ints, outdegree int, dests, destWeights marshal.Ints, info *marshal.Info, _ bool, out marshal.OutComm) error {
	child := out.Of(c, info)
	g := &comm.DistGraph{Weighted: !unweighted(sourceWeights) && !unweighted(destWeights)}
	var err error
	if g.Sources, g.SourceWeights, err = loadEdges(indegree, sources, sourceWeights); err != nil {
		return err
	}
	if g.Destinations, g.DestinationWeights, err = loadEdges(outdegree, dests, destWeights); err != nil {
		return err
	}
	return child.Set(c.Core.DistGraphCreateAdjacent(g))
}

// DistGraphCreate is MPI_Dist_graph_create.
func DistGraphCreate(c *marshal.Comm, n int, sources, degrees, dests, weighing marshal.Ints, info *marshal.Info, _ bool, out marshal.OutComm) error {
	child := out.Of(c, info)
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
	return child.Set(c.Core.DistGraphCreate(edges, !unweighted(weighing)))
}

// A DistGraph is this rank's part of the topology of a communicator.
type DistGraph = *comm.DistGraph

// AsDistGraph decodes a communicator that must have a distributed graph topology.
//
//go:noinline
func AsDistGraph(c *marshal.Call, p marshal.Param) DistGraph {
	_, graph := withTopology(c, p, (*comm.Comm).DistGraph)
	return graph
}

// DistGraphNeighborsCount is MPI_Dist_graph_neighbors_count.
func DistGraphNeighborsCount(g DistGraph, indegree, outdegree, weighted marshal.OutInt) {
	indegree.Set(len(g.Sources))
	outdegree.Set(len(g.Destinations))
	weighted.SetBool(g.Weighted)
}

// DistGraphNeighbors is MPI_Dist_graph_neighbors.
func DistGraphNeighbors(g DistGraph, sourceRoom int, sources, sourceWeights marshal.Ints, destRoom int, dests, destWeights marshal.Ints) error {
	err := cmp.Or(storeSome(sources, g.Sources, sourceRoom), storeSome(dests, g.Destinations, destRoom))
	if g.Weighted && !unweighted(sourceWeights) {
		err = cmp.Or(err, storeSome(sourceWeights, g.SourceWeights, sourceRoom))
	}
	if g.Weighted && !unweighted(destWeights) {
		err = cmp.Or(err, storeSome(destWeights, g.DestinationWeights, destRoom))
	}
	return err
}
