package algorithm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// This file has the algorithms that go through the collective segment. Each adds
// phases to the plan's exchange, and ends with emitExchange.

const (
	// Up to flatRanks ranks, each reads the posts of all. Beyond, radix runs of ranks
	// merge in each round.
	flatRanks = 16
	radix     = 8

	minChunk = 16 << 10
	// tileSize keeps the partial results of a reduction in the first-level cache.
	tileSize = 4 << 10
)

// chunk returns how many bytes of each area one round carries.
func (p *Planner) chunk(personalized bool) int {
	chunk := p.layout.LargestSlot()
	if personalized {
		chunk = chunk / (p.team.Size - 1) &^ (segment.LineSize - 1)
	}
	// Readers start earlier with several chunks, unless each round costs a switch of every process.
	if !p.layout.Oversubscribed {
		chunk = min(chunk, max(p.bytes/8&^(segment.LineSize-1), minChunk), p.layout.PipelineSlot())
	}
	if plan.Reductions.Has(p.call.Kind) {
		chunk -= chunk % p.call.Op.Unit
	}
	return chunk
}

// minZeroCopy returns the size from which a reference beats a copy. A reference costs a
// wait for the readers, and leaves them the lines that the program may write next.
func (p *Planner) minZeroCopy() int {
	if p.layout.Oversubscribed {
		return 128 << 10
	}
	return 16 << 10
}

// overflowsCache reports whether the ranks' results would push each other out of the cache.
func (p *Planner) overflowsCache() bool {
	each := p.bytes
	if k := p.call.Kind; k == plan.Allgather || k == plan.Alltoall {
		each *= p.team.Size
	}
	// Ranks with CPUs of their own bring more cache with them.
	return each*p.team.Size >= 48<<20 && (p.layout.Oversubscribed || each >= 8<<20)
}

// newPhase adds a phase. The result is valid until the next.
func (p *Planner) newPhase() *plan.Phase {
	x := &p.Exchange
	x.Phases = slices.Grow(x.Phases, 1)[:len(x.Phases)+1]
	added := &x.Phases[len(x.Phases)-1]
	*added = plan.Phase{Parts: added.Parts[:0], Sources: added.Sources[:0]}
	return added
}

// emitExchange emits the step that runs the phases. longest bounds the size of their
// areas, and is the same on all ranks.
func (p *Planner) emitExchange(longest int) {
	x := &p.Exchange
	personalized, temporaries := false, 0
	for i := range x.Phases {
		s := &x.Phases[i]
		if personalized = personalized || s.Personalized; s.Result.Size > 0 {
			temporaries = max(temporaries, segment.Temporaries(len(s.Sources)))
		}
	}
	x.Longest, x.Chunk = longest, p.chunk(personalized)
	x.Rounds = max((longest+x.Chunk-1)/x.Chunk, 1) * len(x.Phases)
	x.Synchronizing, x.MinZeroCopy, x.NonTemporal = p.call.Kind.Synchronizing(), p.minZeroCopy(), p.overflowsCache()
	if x.Tile = min(x.Chunk, longest); temporaries > 0 {
		unit := p.call.Op.Unit
		x.Tile = min(x.Tile, max(tileSize/unit, 1)*unit)
		x.Temporaries = p.temp(temporaries * plan.Stride(x.Tile))
	}
	p.Steps = append(p.Steps, plan.Step{Action: plan.RunExchange})
}

// postForAll has a phase post the same data for all readers. If the data stays as it is
// during the collective, they may read it in place.
func postForAll(s *plan.Phase, data plan.Area, unchanging bool) {
	s.Parts = append(s.Parts, data)
	if unchanging && data.Contiguous() {
		s.ZeroCopy = data
	}
}

// postForEach has a phase post part(rank) for each other rank.
func (p *Planner) postForEach(s *plan.Phase, part func(rank int) plan.Area) {
	g := p.all()
	for i := 1; i < g.size; i++ {
		s.Parts = append(s.Parts, part(g.wrap(g.rank+i)))
	}
}

// sourceIn returns a source of the phase. A personalized post has a part for each other
// rank, starting with the next.
func (p *Planner) sourceIn(s *plan.Phase, rank int, data plan.Area) plan.Source {
	from := plan.Source{Rank: rank, Data: data}
	if s.Personalized {
		from.Part = p.all().wrap(p.team.Rank - rank - 1)
	}
	return from
}

// copyOwn has this rank's own block copied, along with the phase if it can be.
func (p *Planner) copyOwn(s *plan.Phase, dst, src plan.Area) {
	if dst != src && p.sameSize(dst, src) && src.Contiguous() {
		s.OwnDst, s.OwnSrc = dst, src
	} else {
		p.copy(dst, src)
	}
}

// copyFromAll has the phase copy each other rank's post to dst(rank). Each rank
// starts with the next, so that they do not all read the same lines at once.
func (p *Planner) copyFromAll(s *plan.Phase, dst func(rank int) plan.Area) {
	g := p.all()
	for i := 1; i < g.size; i++ {
		rank := g.wrap(g.rank + i)
		s.Sources = append(s.Sources, p.sourceIn(s, rank, dst(rank)))
	}
}

// reduceFrom has the phase reduce the posts of the first n ranks, with mine for this rank's.
func (p *Planner) reduceFrom(s *plan.Phase, n int, sum, mine plan.Area) {
	for rank := range n {
		s.Sources = append(s.Sources, p.sourceIn(s, rank, mine))
		s.Sources[rank].LengthHash = s.LengthHash
	}
	p.reduceInto(s, sum)
}

// reduceInto has the phase reduce its sources into sum. Of a single source, that is a copy.
func (p *Planner) reduceInto(s *plan.Phase, sum plan.Area) {
	switch {
	case len(s.Sources) != 1:
		s.Result = sum
	case s.Sources[0].Rank != p.team.Rank:
		s.Sources[0].Data = sum
	default:
		p.copyOwn(s, sum, s.Sources[0].Data)
		s.Sources = s.Sources[:0]
	}
}

func (p *Planner) recvBlock(rank int) plan.Area { return p.call.Recv.Block(rank) }

func shmBcast(p *Planner) {
	s, data := p.newPhase(), p.call.Recv.One()
	if p.isRoot() {
		postForAll(s, data, true)
	} else {
		s.Sources = append(s.Sources, plan.Source{Rank: p.call.Root, Data: data})
	}
	p.emitExchange(p.bytes)
}

func shmGather(p *Planner) {
	s := p.newPhase()
	if p.isRoot() {
		p.copyOwn(s, p.recvBlock(p.team.Rank), p.contribution())
		p.copyFromAll(s, p.recvBlock)
	} else {
		postForAll(s, p.contribution(), true)
	}
	p.emitExchange(p.bytes)
}

func shmAllgather(p *Planner) {
	s, longest := p.newPhase(), p.contribution().Size
	postForAll(s, p.contribution(), true)
	p.copyOwn(s, p.recvBlock(p.team.Rank), p.contribution())
	p.copyFromAll(s, p.recvBlock)
	if p.call.Kind == plan.Allgatherv {
		s.LengthHash = uint32(longest)
		for i := range s.Sources {
			size := s.Sources[i].Data.Size
			s.Sources[i].LengthHash, longest = uint32(size), max(longest, size)
		}
	}
	p.emitExchange(longest)
}

// postBlocks has the phase post a block for each other rank.
func (p *Planner) postBlocks(s *plan.Phase, blocks *plan.Blocks, unchanging bool) {
	p.postForEach(s, func(rank int) plan.Area { return blocks.Block(rank) })
	if unchanging && blocks.Dense() {
		s.ZeroCopy = blocks.Leading(p.team.Size)
	}
}

func shmScatter(p *Planner) {
	c, s := p.call, p.newPhase()
	s.Personalized, s.ZeroCopyOffset = true, p.team.Rank*p.bytes
	if p.isRoot() {
		p.postBlocks(s, &c.Send, true)
		p.copyOwn(s, p.portion(), c.Send.Block(p.team.Rank))
	} else {
		s.Sources = append(s.Sources, p.sourceIn(s, c.Root, p.portion()))
	}
	p.emitExchange(p.bytes)
}

func shmAlltoall(p *Planner) {
	c, s := p.call, p.newPhase()
	s.Personalized, s.ZeroCopyOffset = true, p.team.Rank*p.bytes
	p.postBlocks(s, c.Input(), !c.InPlace)
	p.copyOwn(s, p.recvBlock(p.team.Rank), c.Input().Block(p.team.Rank))
	p.copyFromAll(s, p.recvBlock)
	p.emitExchange(p.bytes)
}

// flat reports whether it is fastest for one rank to read the posts of all.
func (p *Planner) flat() bool { return p.layout.Oversubscribed || p.team.Size <= flatRanks }

// shmRecursiveExchange is a barrier, or a reduction in which every rank computes
// the whole result. Each phase merges runs of ranks, and reads the result of each run
// from one of its ranks. If the team is flat, there is one phase.
func shmRecursiveExchange(p *Planner) {
	rank, size, runs := p.team.Rank, p.team.Size, radix
	if p.flat() {
		runs = size
	}
	sum, out := p.in, p.out
	if p.call.Kind == plan.Reduce && !p.isRoot() {
		out = p.temp(p.bytes)
	}
	for length := 1; length < size; length *= runs {
		s := p.newPhase()
		postForAll(s, sum, sum != out)
		s.Dependent = length > 1
		first := rank - rank%(length*runs)
		for lo := first; lo < min(first+length*runs, size); lo += length {
			s.Sources = append(s.Sources, plan.Source{Rank: lo + rank%length%min(length, size-lo), Data: sum})
		}
		p.reduceInto(s, out)
		sum = out
	}
	p.emitExchange(p.bytes)
}

func shmReduce(p *Planner) {
	if s := p.newPhase(); p.isRoot() {
		p.reduceFrom(s, p.team.Size, p.out, p.in)
	} else {
		postForAll(s, p.in, true)
	}
	p.emitExchange(p.bytes)
}

func shmScan(p *Planner) {
	s, ranks := p.newPhase(), p.team.Rank
	if p.team.Rank < p.team.Size-1 {
		postForAll(s, p.in, p.in != p.out)
	}
	if p.call.Kind == plan.Scan {
		ranks++
	}
	p.reduceFrom(s, ranks, p.out, p.in)
	p.emitExchange(p.bytes)
}

// reduceShares adds the phase in which each rank reduces its share of the operands
// into sum. It returns the size of the longest share.
func (p *Planner) reduceShares(shares partition, sum plan.Area) (longest int) {
	s, rank := p.newPhase(), p.team.Rank
	s.Personalized, s.ZeroCopyOffset = true, shares.cut(rank)
	// Even in place, a share is overwritten only after its owner has read it.
	s.ZeroCopy = p.in
	p.postForEach(s, shares.of)
	for i := range p.team.Size {
		size := shares.of(i).Size
		longest, s.LengthHash = max(longest, size), s.LengthHash*1000003+uint32(size)
	}
	p.reduceFrom(s, p.team.Size, sum, shares.of(rank))
	return longest
}

func shmReduceScatter(p *Planner) { p.emitExchange(p.reduceShares(p.shares(), p.out)) }

// shmReduceScatterGather has each rank reduce a share of the vector, and post the
// result for those who want it.
func shmReduceScatterGather(p *Planner) {
	grain := p.call.Op.Unit
	if segment.LineSize%grain == 0 {
		grain = segment.LineSize
	}
	shares := evenly(p.in, p.team.Size, grain)
	results, wanted := shares.over(p.out), p.call.Kind == plan.Allreduce || p.isRoot()
	sum := results.of(p.team.Rank)
	if !wanted {
		sum = p.temp(shares.of(p.team.Rank).Size)
	}
	longest := p.reduceShares(shares, sum)
	s := p.newPhase()
	if s.Dependent = true; p.call.Kind == plan.Allreduce || !wanted {
		postForAll(s, sum, true)
	}
	if wanted {
		p.copyFromAll(s, results.of)
	}
	p.emitExchange(longest)
}
