package coll

import "github.com/covey-mpi/covey/internal/datatype"

// build replaces the plan with that of the planner's call.
func (p *planner) build() {
	*p.plan = plan{steps: p.steps[:0], relay: p.relay.emptied()}
	p.summarise()
	if p.team.checking {
		p.compareCalls()
	}
	result := p.stageReduction()
	p.choose().emit(p)
	p.wait()
	if result.blocks != nil {
		p.copy(result, p.out)
	}
	p.abbreviate()
}

// summarise works out what all ranks must agree on.
func (p *planner) summarise() {
	c, t := p.call, p.team
	p.stamp = kindField.put(int(c.Kind))
	if rooted.has(c.Kind) {
		root := c.Root
		if root < 0 {
			root = t.rank
		}
		p.stamp |= rootField.put(root)
	}
	if t.remote != nil && c.Kind == Reduce {
		return // The root need not know the operation.
	}
	if reductions.has(c.Kind) {
		p.stamp |= opField.put(int(c.Op.Code))
	}
	if t.remote != nil {
		return // The groups' lengths may differ, so each message is checked by itself.
	}
	var agreed datatype.Buffer
	switch c.Kind {
	case Bcast, Allgather, Alltoall:
		agreed = c.Recv.First
	case Allgatherv:
		for rank := range t.size {
			agreed.Size += c.Recv.shape(rank).Size
		}
	case Scatter:
		if agreed = c.Recv.First; c.InPlace {
			agreed = c.Send.First
		}
	case Gather, Reduce, Allreduce, ReduceScatterBlock, ReduceScatter, Scan, Exscan:
		agreed = c.input().First
	}
	if p.bytes = agreed.Size; p.bytes > 0 {
		p.stamp |= elementField.put(elementCode(agreed.Kind)) | sizeField.put(p.bytes)
	}
	if t.checking {
		p.signature = agreed.Signature(p.bytes)
	}
}

// stageReduction sets in and out. It returns the area where out belongs in the
// end, which is zero if this rank gets no result.
func (p *planner) stageReduction() (result area) {
	c, t := p.call, p.team
	if !reductions.has(c.Kind) || c.Kind == Reduce && c.Root < 0 {
		return area{}
	}
	input := one(c.input())
	p.in, result = p.packed(input), one(&c.Recv)
	expected := p.in
	switch {
	case c.Kind == Reduce && (c.Root != t.rank || t.remote != nil), c.Kind == Exscan && t.rank == 0:
		return area{}
	case reduceScatters.has(c.Kind):
		expected = p.shares().of(t.rank)
		if c.InPlace {
			return p.stageShareInPlace(expected.size)
		}
	}
	if p.sameSize(result, expected); c.InPlace {
		p.out = p.in
	} else if p.out = p.staging(result); p.ownMismatch != nil {
		p.out = p.temp(expected.size)
	}
	return result
}

// stageShareInPlace is for a result that replaces the start of its own operand.
func (p *planner) stageShareInPlace(size int) area {
	p.out = p.temp(size)
	return one(&p.call.Recv).part(0, size) // A layout can be cut short, though not entered.
}

// shares returns the operand of a reduce-scatter, divided as the result will be.
func (p *planner) shares() partition {
	c := p.call
	if c.Kind == ReduceScatterBlock {
		return evenly(p.in, p.team.size, c.Op.Unit)
	}
	return partition{whole: p.in, cuts: p.cutsOf(p.team.size, func(i int) int { return c.Counts[i] })}
}

// contribution returns what this rank gives to a gather or an allgather.
func (p *planner) contribution() area {
	if p.call.InPlace {
		return block(&p.call.Recv, p.team.rank)
	}
	return one(&p.call.Send)
}

// portion returns where this rank's part of a scatter goes.
func (p *planner) portion() area {
	if p.call.InPlace {
		return block(&p.call.Send, p.team.rank)
	}
	return one(&p.call.Recv)
}
