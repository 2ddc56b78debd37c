package comm

import "github.com/covey-mpi/covey/internal/coll"

// Shape returns the number of blocks that this rank sends and receives in a
// collective. A buffer of no blocks is not looked at. The vector of a
// reduce-scatter has a block for each rank. A bad root is left for the team to refuse.
func (c *Comm) Shape(kind coll.Kind, root int) (send, recv int, err error) {
	peers := c.P2P.Size()
	isRoot, isLeaf := c.IsRoot(root), root >= 0 || !c.IsInter()
	switch kind {
	case coll.Bcast:
		recv = when(isRoot || isLeaf, 1)
	case coll.Gather, coll.Gatherv:
		send, recv = when(isLeaf, 1), when(isRoot, peers)
	case coll.Scatter, coll.Scatterv:
		send, recv = when(isRoot, peers), when(isLeaf, 1)
	case coll.Reduce:
		send, recv = when(isLeaf, 1), when(isRoot, 1)
	case coll.Allreduce, coll.Scan, coll.Exscan:
		send, recv = 1, 1
	case coll.Allgather, coll.Allgatherv:
		send, recv = 1, peers
	case coll.Alltoall, coll.Alltoallv:
		send, recv = peers, peers
	case coll.ReduceScatterBlock, coll.ReduceScatter:
		send, recv = c.Size(), 1
	case coll.NeighborAllgather, coll.NeighborAllgatherv, coll.NeighborAlltoall, coll.NeighborAlltoallv:
		neighbors, err := c.Neighbors()
		if err != nil {
			return 0, 0, err
		}
		send, recv = len(neighbors.Destinations), len(neighbors.Sources)
		if kind == coll.NeighborAllgather || kind == coll.NeighborAllgatherv {
			send = 1
		}
	}
	return send, recv, c.Usable()
}

// IsRoot reports whether this rank is the root of a collective, given the root that it passes.
func (c *Comm) IsRoot(root int) bool {
	if c.IsInter() {
		return root == coll.Root
	}
	return root == c.rank
}

func when(condition bool, n int) int {
	if condition {
		return n
	}
	return 0
}

// Begin starts the description of a collective, and returns its Shape.
func (c *Comm) Begin(call *coll.Call, kind coll.Kind, root int) (send, recv int, err error) {
	call.Kind, call.Root, call.Neighbors = kind, root, c.topology.neighbors
	return c.Shape(kind, root)
}
