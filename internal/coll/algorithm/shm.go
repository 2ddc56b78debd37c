package algorithm

import (
	"math"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// This file has the flat algorithms in a segment, whose ranks read straight from each other.
// The gathers, scatters and all-to-alls serve the blocks that stay on the host, and
// leave the others to messages. The rest need the whole team there.

// forEach is the shape of an exchange in which a post has a part for each other rank of the host.
func (p *Planner) forEach(longest int) shape { return shape{longest, max(p.host().size-1, 1)} }

// readByAll lets all other ranks of the host read a phase's post.
func (p *Planner) readByAll(s *plan.Phase) {
	g := p.host()
	s.Readers = segment.FirstRanks(g.size)
	s.Readers.Remove(g.rank)
}

// post has a phase post the same data for all its readers. If the data stays as it is
// during the collective, they may read it in place.
func post(s *plan.Phase, data plan.Area, unchanging bool) {
	s.Parts = append(s.Parts, data)
	if unchanging && data.Contiguous() {
		s.ZeroCopy = data
	}
}

func (p *Planner) postForAll(s *plan.Phase, data plan.Area, unchanging bool) {
	post(s, data, unchanging)
	p.readByAll(s)
}

func (p *Planner) postForRoot(s *plan.Phase, data plan.Area, unchanging bool) {
	root, _ := p.neighbour(p.call.Root)
	post(s, data, unchanging)
	s.Readers.Add(root)
}

// postForEach has a phase post part(rank) for each other rank of the host.
func (p *Planner) postForEach(s *plan.Phase, part func(rank int) plan.Area) {
	g := p.host()
	for i := 1; i < g.size; i++ {
		s.Parts = append(s.Parts, part(g.member(g.wrap(g.rank+i))))
	}
	p.readByAll(s)
}

// sourceIn returns a rank of the host g as a source of the phase. A personalized post has a
// part for each other rank, starting with the next.
func (g subgroup) sourceIn(s *plan.Phase, rank int, data plan.Area) plan.Source {
	from := plan.Source{Rank: rank, Data: data, LengthHash: s.LengthHash}
	if s.Personalized {
		from.Part = g.wrap(g.rank - rank - 1)
	}
	return from
}

// copyOwn has this rank's own block copied, along with the phase if it can be.
func (p *Planner) copyOwn(s *plan.Phase, dst, src plan.Area) {
	if p.copiedOwn = true; dst != src && p.sameSize(dst, src) && src.Contiguous() {
		s.OwnDst, s.OwnSrc = dst, src
	} else {
		p.copy(dst, src)
	}
}

// copyFromAll has the phase copy the post of each other rank of the host to dst(rank). Each rank
// starts with the next, so that they do not all read the same lines at once.
func (p *Planner) copyFromAll(s *plan.Phase, dst func(rank int) plan.Area) {
	g := p.host()
	for i := 1; i < g.size; i++ {
		rank := g.wrap(g.rank + i)
		s.Sources = append(s.Sources, g.sourceIn(s, rank, dst(g.member(rank))))
	}
}

func (p *Planner) copyFromRoot(s *plan.Phase, dst plan.Area) {
	root, _ := p.neighbour(p.call.Root)
	s.Sources = append(s.Sources, p.host().sourceIn(s, root, dst))
}

// reduceFrom has the phase reduce the posts of the first n ranks into sum, with mine for this rank's.
func (p *Planner) reduceFrom(s *plan.Phase, n int, sum, mine plan.Area) {
	switch g := p.all(); {
	case n > 1:
		p.temporaries = fold(s, sum, subtree{0, n}, func(t subtree) (plan.Source, bool) {
			return g.sourceIn(s, t.lo, mine), t == leaf(t.lo)
		})
	case n == 1 && g.rank == 0:
		p.copyOwn(s, sum, mine)
	case n == 1:
		s.Sources = append(s.Sources, g.sourceIn(s, 0, sum))
	}
}

func (p *Planner) recvBlock(rank int) plan.Area { return p.call.Recv.Block(rank) }

// withRoot reports whether this rank shares a segment with the root, which holds an exchange of a shape.
func (p *Planner) withRoot(sh shape) bool {
	_, here := p.neighbour(p.call.Root)
	return here && p.segmentHolds(sh, 1)
}

// emitCarrying emits an exchange that carries all blocks within the host.
func (p *Planner) emitCarrying(sh shape) {
	p.emitExchange(sh)
	p.carriedBelow = math.MaxInt
}

func shmBcast(p *Planner) {
	if s, data := p.newPhase(), p.call.Recv.One(); p.isRoot() {
		p.postForAll(s, data, true)
	} else {
		p.copyFromRoot(s, data)
	}
	p.emitExchange(shape{p.bytes, 1})
}

func directGather(p *Planner) {
	if sh := (shape{p.bytes, 1}); p.withRoot(sh) {
		if s := p.newPhase(); p.isRoot() {
			p.copyOwn(s, p.recvBlock(p.team.Rank), p.contribution())
			p.copyFromAll(s, p.recvBlock)
		} else {
			p.postForRoot(s, p.contribution(), true)
		}
		p.emitCarrying(sh)
	}
	gatherLinear(p)
}

func shmAllgather(p *Planner) {
	s, longest := p.newPhase(), p.contribution().Size
	p.postForAll(s, p.contribution(), true)
	p.copyOwn(s, p.recvBlock(p.team.Rank), p.contribution())
	p.copyFromAll(s, p.recvBlock)
	if p.call.Kind == plan.Allgatherv {
		s.LengthHash = uint32(longest)
		for i := range s.Sources {
			size := s.Sources[i].Data.Size
			s.Sources[i].LengthHash, longest = uint32(size), max(longest, size)
		}
	}
	p.emitExchange(shape{longest, 1})
}

// postBlocks has the phase post a block for each other rank of the host.
func (p *Planner) postBlocks(s *plan.Phase, blocks *plan.Blocks, unchanging bool) {
	p.postForEach(s, func(rank int) plan.Area { return blocks.Block(rank) })
	if unchanging && blocks.Dense() {
		s.ZeroCopy = blocks.Leading(p.team.Size)
	}
}

func directScatter(p *Planner) {
	if sh := p.forEach(p.bytes); p.withRoot(sh) {
		s := p.newPhase()
		if s.Personalized, s.ZeroCopyOffset = true, p.team.Rank*p.bytes; p.isRoot() {
			p.postBlocks(s, &p.call.Send, true)
			p.copyOwn(s, p.portion(), p.call.Send.Block(p.team.Rank))
		} else {
			p.copyFromRoot(s, p.portion())
		}
		p.emitCarrying(sh)
	}
	scatterLinear(p)
}

// alltoallOnHost moves the blocks that stay on the host through its segment, if there is one.
// Many ranks would take many rounds for long blocks, and leave those to messages. They still
// compare their headers, in case they disagree on that.
func (p *Planner) alltoallOnHost() {
	sh := p.forEach(p.bytes)
	if !p.segmentHolds(shape{0, 1}, 1) {
		return
	}
	c, s := p.call, p.newPhase()
	if !p.segmentHolds(sh, 1) || p.layout.Ranks > fewRanks && p.chunks(sh) > 1 {
		p.postForAll(s, plan.Area{}, false)
		p.copyFromAll(s, func(int) plan.Area { return plan.Area{} })
		p.emitExchange(shape{0, 1})
		return
	}
	s.Personalized, s.ZeroCopyOffset = true, p.team.Rank*p.bytes
	p.postBlocks(s, c.Input(), !c.InPlace)
	p.copyOwn(s, p.recvBlock(p.team.Rank), c.Input().Block(p.team.Rank))
	p.copyFromAll(s, p.recvBlock)
	p.emitCarrying(sh)
}

func directAlltoall(p *Planner) {
	p.alltoallOnHost()
	alltoallPairwise(p)
}

// shmAllreduce is a barrier, or a reduction in which every rank computes the whole result.
func shmAllreduce(p *Planner) {
	s := p.newPhase()
	p.postForAll(s, p.in, p.in != p.out)
	p.reduceFrom(s, p.team.Size, p.out, p.in)
	p.emitExchange(shape{p.bytes, 1})
}

func shmReduce(p *Planner) {
	if s := p.newPhase(); p.isRoot() {
		p.reduceFrom(s, p.team.Size, p.out, p.in)
	} else {
		p.postForRoot(s, p.in, true)
	}
	p.emitExchange(shape{p.bytes, 1})
}

func shmScan(p *Planner) {
	s, ranks := p.newPhase(), p.team.Rank
	if p.team.Rank < p.team.Size-1 {
		post(s, p.in, p.in != p.out)
	}
	for rank := p.team.Rank + 1; rank < p.team.Size; rank++ {
		s.Readers.Add(rank)
	}
	if p.call.Kind == plan.Scan {
		ranks++
	}
	p.reduceFrom(s, ranks, p.out, p.in)
	p.emitExchange(shape{p.bytes, 1})
}

// reduceShares adds the phase in which each rank reduces its share of the operands
// into sum. It returns the shape of the exchange.
func (p *Planner) reduceShares(shares partition, sum plan.Area) shape {
	s, rank, longest := p.newPhase(), p.team.Rank, 0
	p.hashLengths(func(rank int) int {
		longest = max(longest, shares.of(rank).Size)
		return shares.of(rank).Size
	})
	s.Personalized, s.ZeroCopyOffset, s.LengthHash = true, shares.cut(rank), p.lengthHash
	// Even in place, a share is overwritten only after its owner has read it.
	s.ZeroCopy = p.in
	p.postForEach(s, shares.of)
	p.reduceFrom(s, p.team.Size, sum, shares.of(rank))
	return p.forEach(longest)
}

func shmReduceScatter(p *Planner) { p.emitExchange(p.reduceShares(p.shares(), p.out)) }

// shmReduceScatterGather has each rank reduce a share of the vector, and post the
// result for those who want it.
func shmReduceScatterGather(p *Planner) {
	shares := evenly(p.in, p.team.Size, p.grain())
	results, wanted := shares.over(p.out), p.call.Kind == plan.Allreduce || p.isRoot()
	sum := results.of(p.team.Rank)
	if !wanted {
		sum = p.temp(shares.of(p.team.Rank).Size)
	}
	sh := p.reduceShares(shares, sum)
	s := p.newPhase()
	if s.Dependent = true; p.call.Kind == plan.Allreduce {
		p.postForAll(s, sum, true)
	} else if !wanted {
		p.postForRoot(s, sum, true)
	}
	if wanted {
		p.copyFromAll(s, results.of)
	}
	p.emitExchange(sh)
}
