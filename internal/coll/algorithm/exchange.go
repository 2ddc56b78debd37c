package algorithm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// This file has the calls with which algorithms add an exchange to a plan. They add its
// phases, and end with emitExchange.

const (
	minChunk = 16 << 10
	// tileSize keeps the partial results of a reduction in the first-level cache.
	tileSize = 4 << 10
)

// chunk returns how many bytes of each area one round carries, if a post has so many.
func (p *Planner) chunk(parts int) int {
	chunk := p.layout.LargestSlot() / parts &^ (segment.LineSize - 1)
	// Readers start earlier with several chunks, unless each round costs a switch of every process.
	if !p.layout.Oversubscribed {
		chunk = min(chunk, max(p.bytes/8&^(segment.LineSize-1), minChunk), p.layout.PipelineSlot())
	}
	if plan.Reductions.Has(p.call.Kind) {
		chunk -= chunk % p.call.Op.Unit
	}
	return chunk
}

func (p *Planner) chunks(sh shape) int {
	chunk := p.chunk(sh.parts)
	return max((sh.longest+chunk-1)/chunk, 1)
}

// segmentHolds reports whether the host has a segment, with room for an element of each part
// and numbers for the rounds of so many phases. The header must hold the exact size, since
// posts carry no other.
func (p *Planner) segmentHolds(sh shape, phases int) bool {
	return p.layout != nil && p.chunk(sh.parts) > 0 && p.rounds+p.chunks(sh)*phases <= segment.MaxRounds && p.bytes <= plan.MaxExactSize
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
	return each*p.layout.Ranks >= 48<<20 && (p.layout.Oversubscribed || each >= 8<<20)
}

// extend adds an element to a list. It has the contents that it last had, whose memory can be reused.
func extend[T any](list *[]T) *T {
	*list = slices.Grow(*list, 1)[:len(*list)+1]
	return &(*list)[len(*list)-1]
}

// newPhase adds a phase. The result is valid until the next.
func (p *Planner) newPhase() *plan.Phase {
	if !p.open {
		x := extend(&p.Exchanges)
		*x, p.open = plan.Exchange{Phases: x.Phases[:0]}, true
	}
	s := extend(&p.Exchanges[len(p.Exchanges)-1].Phases)
	*s = plan.Phase{Parts: s.Parts[:0], Sources: s.Sources[:0], Reductions: s.Reductions[:0], Merges: s.Merges[:0]}
	return s
}

// emitExchange emits the step that runs the phases.
func (p *Planner) emitExchange(sh shape) {
	x := &p.Exchanges[len(p.Exchanges)-1]
	x.Longest, x.Chunk = sh.longest, p.chunk(sh.parts)
	x.First, x.Rounds = p.rounds, p.chunks(sh)*len(x.Phases)
	x.MinZeroCopy, x.NonTemporal = p.minZeroCopy(), p.overflowsCache()
	if x.Tile = min(x.Chunk, x.Longest); p.temporaries > 0 && x.Tile > 0 {
		unit := p.call.Op.Unit
		x.Tile = min(x.Tile, max(tileSize/unit, 1)*unit)
		x.Temporaries = p.temp(p.temporaries * plan.Stride(x.Tile))
	}
	p.open, p.rounds, p.temporaries = false, p.rounds+x.Rounds, 0
	p.Steps = append(p.Steps, plan.Step{Action: plan.RunExchange})
}
