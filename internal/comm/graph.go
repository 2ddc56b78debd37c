package comm

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A Graph lists the neighbours of every rank. It never changes.
type Graph struct{ Adjacent [][]int }

// NewGraph returns a graph that fits in at most limit ranks.
func NewGraph(adjacent [][]int, limit int) (*Graph, error) {
	if len(adjacent) > limit {
		return nil, errclass.Arg.Errorf("a graph of %d nodes needs more than the communicator's %d ranks", len(adjacent), limit)
	}
	g := &Graph{make([][]int, len(adjacent))}
	for node, neighbors := range adjacent {
		for _, n := range neighbors {
			if n < 0 || n >= len(adjacent) {
				return nil, errclass.Arg.Errorf("node %d has an edge to %d, in a graph of %d nodes", node, n, len(adjacent))
			}
		}
		g.Adjacent[node] = slices.Clone(neighbors)
	}
	return g, nil
}

// Neighbors returns the neighbours of a rank.
func (g *Graph) Neighbors(rank int) ([]int, error) {
	if err := checkRank("rank", rank, len(g.Adjacent)); err != nil {
		return nil, err
	}
	return g.Adjacent[rank], nil
}

// GraphCreate returns a communicator of c's first ranks, one for each list of
// neighbours. It is nil on the ranks that are left over.
func (c *Comm) GraphCreate(adjacent [][]int) (*Comm, error) {
	if err := c.NeedIntra(); err != nil {
		return nil, err
	}
	graph, err := NewGraph(adjacent, c.Size())
	if err != nil {
		return nil, err
	}
	created, err := c.firstRanks(len(adjacent), fingerprint(adjacent))
	if created != nil {
		own := graph.Adjacent[c.rank]
		created.topology = topology{graph, &coll.Neighbors{Sources: own, Destinations: own}}
	}
	return created, err
}

// A DistGraph is one rank's edges in a graph that no rank knows whole. It never changes.
type DistGraph struct {
	Sources, Destinations             []int
	SourceWeights, DestinationWeights []int // if Weighted
	Weighted                          bool
}

// An Edge leads from one rank to another.
type Edge struct{ From, To, Weight int }

// DistGraphCreateAdjacent returns a communicator in which this rank has the
// given edges. It keeps g. If only one end names some edge, the graph can be
// queried but has no neighbourhood collectives, and the Check setting rejects it.
func (c *Comm) DistGraphCreateAdjacent(g *DistGraph) (*Comm, error) {
	if err := c.NeedIntra(); err != nil {
		return nil, err
	}
	for _, rank := range slices.Concat(g.Sources, g.Destinations) {
		if err := checkRank("neighbour", rank, c.Size()); err != nil && rank != protocol.ProcNull {
			return nil, err
		}
	}
	for _, weight := range slices.Concat(g.SourceWeights, g.DestinationWeights) {
		if err := checkWeight(weight); err != nil {
			return nil, err
		}
	}
	// Each end adds or subtracts an edge's hash, so the keys cancel if both name it.
	balance := 0
	for _, source := range g.Sources {
		balance -= edgeHash(source, c.rank)
	}
	for _, dest := range g.Destinations {
		balance += edgeHash(c.rank, dest)
	}
	var sum int64
	created, err := c.splitBy(splitEntry{key: int64(balance)}, func(entries []splitEntry) (members, []splitEntry) {
		for _, b := range entries {
			sum += b.key
		}
		if sum != 0 && c.Engine().Settings().Check {
			return members{}, nil
		}
		return c.members, entries
	})
	if err != nil {
		return nil, err
	}
	if created == nil {
		return nil, errLooseEdge
	}
	created.topology.shape = g
	if sum == 0 {
		created.topology.neighbors = &coll.Neighbors{Sources: g.Sources, Destinations: g.Destinations}
	}
	return created, nil
}

var errLooseEdge = errclass.Topology.Errorf("the ranks' sources and destinations do not match: both ends must name each edge")

func edgeHash(from, to int) int {
	if from == protocol.ProcNull || to == protocol.ProcNull {
		return 0
	}
	x := (uint64(from)<<32 | uint64(to) + 1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>31) * 0xbf58476d1ce4e5b9
	return int(x ^ x>>29)
}

func checkWeight(weight int) error {
	if weight < 0 {
		return errclass.Arg.Errorf("weight %d is negative", weight)
	}
	return nil
}

// DistGraphCreate returns a communicator whose graph has the edges that the ranks
// pass between them. Any rank may name any edge.
func (c *Comm) DistGraphCreate(edges []Edge, weighted bool) (*Comm, error) {
	if err := c.NeedIntra(); err != nil {
		return nil, err
	}
	told := make([][]Edge, c.Size())
	for _, e := range edges {
		if err := cmp.Or(checkRank("source", e.From, c.Size()), checkRank("destination", e.To, c.Size()), checkWeight(e.Weight)); err != nil {
			return nil, err
		}
		told[e.From] = append(told[e.From], e)
		if e.To != e.From {
			told[e.To] = append(told[e.To], e)
		}
	}
	heard, err := RunRagged(c, coll.Alltoallv, 0, nil, told, nil)
	if err != nil {
		return nil, err
	}
	g := &DistGraph{Weighted: weighted}
	for _, e := range slices.Concat(heard...) {
		if e.From == c.rank {
			g.Destinations, g.DestinationWeights = append(g.Destinations, e.To), append(g.DestinationWeights, e.Weight)
		}
		if e.To == c.rank {
			g.Sources, g.SourceWeights = append(g.Sources, e.From), append(g.SourceWeights, e.Weight)
		}
	}
	return c.DistGraphCreateAdjacent(g)
}
