package comm

import "github.com/covey-mpi/covey/internal/coll"

// A side says how many blocks a rank sends or receives in a collective, if any.
type side uint8

const (
	one        side = 1 << iota
	eachPeer        // of the remote group, if there is one
	eachMember      // of the local group
	eachEdge        // of the topology

	onRoot // and nothing on other ranks
	onLeaf // on the ranks that the root serves, which in an intracommunicator include itself
)

// shapes describes each collective for both faces. The vector of a
// reduce-scatter has a block for each rank.
var shapes = [...]struct{ send, recv side }{
	coll.Bcast:              {0, one | onRoot | onLeaf},
	coll.Gather:             {one | onLeaf, eachPeer | onRoot},
	coll.Gatherv:            {one | onLeaf, eachPeer | onRoot},
	coll.Scatter:            {eachPeer | onRoot, one | onLeaf},
	coll.Scatterv:           {eachPeer | onRoot, one | onLeaf},
	coll.Allgather:          {one, eachPeer},
	coll.Allgatherv:         {one, eachPeer},
	coll.Alltoall:           {eachPeer, eachPeer},
	coll.Alltoallv:          {eachPeer, eachPeer},
	coll.Reduce:             {one | onLeaf, one | onRoot},
	coll.Allreduce:          {one, one},
	coll.ReduceScatterBlock: {eachMember, one},
	coll.ReduceScatter:      {eachMember, one},
	coll.Scan:               {one, one},
	coll.Exscan:             {one, one},
	coll.NeighborAllgather:  {one, eachEdge},
	coll.NeighborAllgatherv: {one, eachEdge},
	coll.NeighborAlltoall:   {eachEdge, eachEdge},
	coll.NeighborAlltoallv:  {eachEdge, eachEdge},
}

// Shape returns the number of blocks that this rank sends and receives in a
// collective. A buffer of no blocks is not looked at. A bad root is left for the team to reject.
func (c *Comm) Shape(kind coll.Kind, root int) (send, recv int, err error) {
	if err := c.Usable(); err != nil {
		return 0, 0, err
	}
	shape := shapes[kind]
	if shape.recv == eachEdge {
		neighbors, err := c.Neighbors()
		if err != nil {
			return 0, 0, err
		}
		if send = 1; shape.send == eachEdge {
			send = len(neighbors.Destinations)
		}
		return send, len(neighbors.Sources), nil
	}
	var roles side
	if c.IsRoot(root) {
		roles = onRoot
	}
	if root >= 0 || !c.IsInter() {
		roles |= onLeaf
	}
	return c.blocksOn(shape.send, roles), c.blocksOn(shape.recv, roles), nil
}

func (c *Comm) blocksOn(s, roles side) int {
	switch {
	case s >= onRoot && s&roles == 0:
		return 0
	case s&eachPeer != 0:
		return c.P2P.Size()
	case s&eachMember != 0:
		return c.Size()
	}
	return int(s & one)
}

// IsRoot reports whether this rank is the root of a collective, given the root that it passes.
func (c *Comm) IsRoot(root int) bool {
	if c.IsInter() {
		return root == coll.Root
	}
	return root == c.rank
}

// Begin starts the description of a collective, and returns its Shape.
func (c *Comm) Begin(call *coll.Call, kind coll.Kind, root int) (send, recv int, err error) {
	call.Kind, call.Root, call.Neighbors = kind, root, c.topology.neighbors
	return c.Shape(kind, root)
}
