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

// emitRaggedExchange emits the round of a phase whose blocks are complete. Each part of
// a post may take room bytes.
func (p *Planner) emitRaggedExchange(s *plan.Phase, room int) {
	p.shortestMessage = room - plan.DescriptorSize + 1
	longest := 0
	for _, a := range s.Parts {
		if a.Size < p.shortestMessage {
			longest = max(longest, a.Size)
		}
	}
	s.RaggedBelow, s.RaggedStride = p.shortestMessage, plan.Stride(plan.DescriptorSize+longest)
	p.emitExchange(0)
}

func shmGatherv(p *Planner) {
	s := p.newPhase()
	if p.isRoot() {
		p.copyFromAll(s, p.recvBlock)
	} else {
		postForAll(s, p.contribution(), false)
	}
	p.emitRaggedExchange(s, p.chunk(true))
	gatherLinear(p)
}

func shmScatterv(p *Planner) {
	s := p.newPhase()
	if s.Personalized = true; p.isRoot() {
		p.postBlocks(s, &p.call.Send, false)
	} else {
		s.Sources = append(s.Sources, p.sourceIn(s, p.call.Root, p.portion()))
	}
	p.emitRaggedExchange(s, p.chunk(true))
	scatterLinear(p)
}

func shmAlltoallv(p *Planner) {
	s := p.newPhase()
	s.Personalized = true
	p.postBlocks(s, p.call.Input(), false)
	p.copyFromAll(s, p.recvBlock)
	p.emitRaggedExchange(s, p.chunk(true))
	alltoallPairwise(p)
}

// edgeRoom returns the room for each edge of a grid, all of whose ranks have as many.
func (p *Planner) edgeRoom() int {
	return p.layout.PipelineSlot() / max(len(p.call.Neighbors.Destinations), 1) &^ (segment.LineSize - 1)
}

func shmCartesian(p *Planner) {
	s, edges, rank := p.newPhase(), p.call.Neighbors, p.team.Rank
	for i, to := range edges.Destinations {
		var block plan.Area
		if to != protocol.ProcNull && to != rank {
			block = p.neighborBlock(i)
		}
		s.Parts = append(s.Parts, block)
	}
	for i, from := range edges.Sources {
		if from != protocol.ProcNull && from != rank {
			s.Sources = append(s.Sources, plan.Source{Rank: from, Part: i ^ 1, Data: p.recvBlock(i)})
		}
	}
	p.emitRaggedExchange(s, p.edgeRoom())
	neighborhoodLinear(p)
}
