package comm

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A topology is a communicator's shape, and this rank's edges in it.
type topology struct {
	shape     any             // nil, *Cart, *Graph or *DistGraph
	neighbors *coll.Neighbors // nil if a collective over them would hang
}

// Topology returns a *Cart, a *Graph, a *DistGraph or nil.
func (c *Comm) Topology() any { return c.topology.shape }

func shapeOf[S any](c *Comm, name string) (*S, error) {
	if shape, ok := c.topology.shape.(*S); ok {
		return shape, nil
	}
	return nil, errclass.Topology.Errorf("the communicator has no %s topology", name)
}

// Cart returns the communicator's grid.
func (c *Comm) Cart() (*Cart, error) { return shapeOf[Cart](c, "Cartesian") }

// Graph returns the communicator's graph.
func (c *Comm) Graph() (*Graph, error) { return shapeOf[Graph](c, "graph") }

// DistGraph returns this rank's part of the communicator's distributed graph.
func (c *Comm) DistGraph() (*DistGraph, error) { return shapeOf[DistGraph](c, "distributed graph") }

// Neighbors returns the edges that this rank's neighbourhood collectives use.
func (c *Comm) Neighbors() (*coll.Neighbors, error) {
	if c.topology.neighbors == nil {
		if c.topology.shape != nil {
			return nil, errLooseEdge
		}
		return nil, errclass.Topology.Errorf("the communicator has no topology")
	}
	return c.topology.neighbors, nil
}

// fingerprint hashes arguments that all ranks must agree on into 31 bits.
func fingerprint(args ...any) int {
	hash := fnv.New32a()
	fmt.Fprint(hash, args...)
	return int(hash.Sum32() >> 1)
}

// firstRanks returns the communicator of the first size ranks, or nil on the others,
// having checked that all describe its topology with the same fingerprint.
func (c *Comm) firstRanks(size, fingerprint int) (*Comm, error) {
	differing := -1
	created, err := c.splitBy(splitEntry{key: int64(fingerprint)}, func(entries []splitEntry) (members, []splitEntry) {
		differing = slices.IndexFunc(entries, func(b splitEntry) bool { return b.key != int64(fingerprint) })
		if differing >= 0 || c.rank >= size {
			return members{}, nil
		}
		return c.asIntra(entries[:size])
	})
	if differing >= 0 {
		return nil, errclass.NotSame.Errorf("ranks %d and %d describe different topologies", c.rank, differing)
	}
	return created, err
}
