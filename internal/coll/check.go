package coll

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/errclass"
)

// Check returns the error in a call that this rank can see by itself. Such a
// call takes no place in the team's order, unless the caller has the team decline it.
func (t *Team) Check(c *Call) error {
	isRoot, idle := c.Root == t.ranks.Rank, false
	if t.remote != nil {
		isRoot, idle = c.Root == Root, c.Root == NoRoot
	}
	if !plan.Rooted.Has(c.Kind) {
		isRoot, idle = true, false
	} else if uint(c.Root) >= uint(t.ranks.Peers) && !isRoot && !idle {
		return errclass.Root.Errorf("root %d is not between 0 and %d", c.Root, t.ranks.Peers-1)
	}
	switch {
	case c.Kind >= plan.NumKinds:
		return errclass.Arg.Errorf("there is no collective of kind %d", c.Kind)
	case t.remote != nil && (plan.Scans | plan.Neighborhood).Has(c.Kind):
		return errclass.Comm.Errorf("%v is not defined on an intercommunicator", c.Kind)
	case idle:
		return nil
	case c.InPlace && (t.remote != nil || plan.Neighborhood.Has(c.Kind)):
		return errclass.Buffer.Errorf("%v cannot work in place on this communicator", c.Kind)
	case c.InPlace && !isRoot && c.Kind != Bcast:
		return errclass.Buffer.Errorf("only the root of %v can work in place", c.Kind)
	case plan.Reductions.Has(c.Kind):
		return t.checkReduction(c)
	case plan.Ragged.Has(c.Kind):
		return t.checkLists(c, isRoot)
	}
	return nil
}

func (t *Team) checkReduction(c *Call) error {
	if c.Op == nil {
		if c.Kind == Reduce && c.Root == Root {
			return nil
		}
		return errclass.Op.Errorf("%v needs an operation", c.Kind)
	}
	if !plan.ReduceScatters.Has(c.Kind) {
		return nil
	}
	total := c.Input().First.Size
	if c.Kind == ReduceScatterBlock {
		if total%(t.ranks.Size*c.Op.Unit) != 0 {
			return errclass.Count.Errorf("%d elements do not divide among %d ranks", total/c.Op.Unit, t.ranks.Size)
		}
		return nil
	}
	if len(c.Counts) != t.ranks.Size {
		return errclass.Count.Errorf("there are %d counts for %d ranks", len(c.Counts), t.ranks.Size)
	}
	sum := 0
	for rank, count := range c.Counts {
		if count < 0 || count%c.Op.Unit != 0 {
			return errclass.Count.Errorf("the part of rank %d is %d bytes, in elements of %d", rank, count, c.Op.Unit)
		}
		sum += count
	}
	if sum != total {
		return errclass.Count.Errorf("the parts add up to %d bytes, but the vector has %d", sum, total)
	}
	return nil
}

func (t *Team) checkLists(c *Call, isRoot bool) error {
	sends, receives := t.ranks.Peers, t.ranks.Peers
	if plan.Neighborhood.Has(c.Kind) {
		if c.Neighbors == nil {
			return errclass.Topology.Errorf("%v needs a communicator with a topology", c.Kind)
		}
		sends, receives = len(c.Neighbors.Destinations), len(c.Neighbors.Sources)
	}
	const sendsEach plan.KindSet = 1<<Scatterv | 1<<Alltoallv | 1<<NeighborAlltoallv
	ignoresSend := !sendsEach.Has(c.Kind) || c.InPlace && c.Kind == Alltoallv
	switch {
	case !isRoot:
	case !ignoresSend && c.Send.List != nil && len(c.Send.List) != sends:
		return errclass.Count.Errorf("there are %d blocks to send to %d ranks", len(c.Send.List), sends)
	case c.Kind != Scatterv && c.Recv.List != nil && len(c.Recv.List) != receives:
		return errclass.Count.Errorf("there are %d blocks to receive from %d ranks", len(c.Recv.List), receives)
	}
	return nil
}
