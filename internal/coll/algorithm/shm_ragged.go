package algorithm

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/protocol"
)

// In Gatherv, Scatterv, Alltoallv and the neighbourhood collectives only the two
// ends of a block know its size, so the ranks cannot agree on a number of rounds.
// They take one, in which each block is described and the short ones travel. The
// long ones follow as messages.

// carryShortBlocks makes a phase ragged, once its blocks are complete. Each part of
// a post may take room bytes.
func (p *Planner) carryShortBlocks(s *plan.Phase, room int) {
	p.carriedBelow = room - plan.DescriptorSize + 1
	longest := 0
	for _, a := range s.Parts {
		if p.carries(a.Size) {
			longest = max(longest, a.Size)
		}
	}
	s.RaggedStride = plan.Stride(plan.DescriptorSize + longest)
}

// emitRaggedExchange emits the round of a phase, with an equal room for each other rank of the host.
func (p *Planner) emitRaggedExchange(s *plan.Phase) {
	p.carryShortBlocks(s, p.chunk(p.forEach(0).parts))
	p.emitExchange(shape{0, 1})
}

func directGatherv(p *Planner) {
	if p.withRoot(p.forEach(0)) {
		s := p.newPhase()
		if p.isRoot() {
			p.copyFromAll(s, p.recvBlock)
		} else {
			p.postForRoot(s, p.contribution(), false)
		}
		p.emitRaggedExchange(s)
	}
	gatherLinear(p)
}

func directScatterv(p *Planner) {
	if p.withRoot(p.forEach(0)) {
		s := p.newPhase()
		if s.Personalized = true; p.isRoot() {
			p.postBlocks(s, &p.call.Send, false)
		} else {
			p.copyFromRoot(s, p.portion())
		}
		p.emitRaggedExchange(s)
	}
	scatterLinear(p)
}

func (p *Planner) alltoallvOnHost() {
	if p.segmentHolds(p.forEach(0), 1) {
		s := p.newPhase()
		s.Personalized = true
		p.postBlocks(s, p.call.Input(), false)
		p.copyFromAll(s, p.recvBlock)
		p.emitRaggedExchange(s)
	}
}

func directAlltoallv(p *Planner) {
	p.alltoallvOnHost()
	alltoallPairwise(p)
}

// edgeRoom returns the room for each edge of a grid, all of whose ranks have as many.
func (p *Planner) edgeRoom() int {
	return p.layout.PipelineSlot() / max(len(p.call.Neighbors.Destinations), 1) &^ (segment.LineSize - 1)
}

// shmCartesian starts its messages first, so that those to other hosts do not wait for this one.
func shmCartesian(p *Planner) {
	s, edges := p.newPhase(), p.call.Neighbors
	inSegment := func(rank int) (index int, is bool) {
		if rank == protocol.ProcNull || rank == p.team.Rank {
			return 0, false
		}
		return p.neighbour(rank)
	}
	for i, to := range edges.Destinations {
		var block plan.Area
		if reader, is := inSegment(to); is {
			block = p.neighborBlock(i)
			s.Readers.Add(reader)
		}
		s.Parts = append(s.Parts, block)
	}
	for i, from := range edges.Sources {
		if writer, is := inSegment(from); is {
			s.Sources = append(s.Sources, plan.Source{Rank: writer, Part: i ^ 1, Data: p.recvBlock(i)})
		}
	}
	p.carryShortBlocks(s, p.edgeRoom())
	neighborhoodLinear(p)
	p.emitExchange(shape{0, 1})
}
