package shm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// KeyOf sets k to the fast path's key for a call, and reports false if the call has none.
func KeyOf(k *segment.Key, c *plan.Call) bool {
	send, recv := &c.Send.First, &c.Recv.First
	*k = segment.Key{
		Kind: uint8(c.Kind), InPlace: c.InPlace, Root: c.Root,
		SendKind: send.Kind, RecvKind: recv.Kind, SendSize: send.Size, RecvSize: recv.Size,
	}
	switch {
	case plan.Ragged.Has(c.Kind) || send.Type != nil || recv.Type != nil:
		return false
	case c.Op != nil:
		k.Kernel = c.Op.Kernel
		return k.Kernel != 0 && plan.Reductions.Has(c.Kind)
	}
	return c.Kind == plan.Bcast || c.Send.Dense() && c.Recv.Dense()
}

// takesOneRound reports whether a plan is a single round of short blocks, and nothing else.
func takesOneRound(p *plan.Plan) bool {
	x := &p.Exchanges[0]
	if len(p.Steps) != 1 || x.Rounds != 1 || x.Longest > segment.MaxBlock || p.Err != nil || len(x.Phases[0].Reductions) > 1 {
		return false
	}
	// Any scratch memory must be the temporaries of a reduction, in one tile.
	return x.Phases[0].ZeroCopy.Size < x.MinZeroCopy && x.Tile == x.Longest &&
		p.Scratch.First.Size == segment.RoundUp(x.Temporaries.Size, segment.LineSize)
}

// Compile gives the fast path a schedule for later calls like c, whose plan is p, if it can run one.
func (s *Segment) Compile(fast *segment.FastPath, p *plan.Plan, c *plan.Call) {
	var key segment.Key
	if !takesOneRound(p) || !KeyOf(&key, c) {
		return
	}
	out := fast.Add(&key)
	if out == nil {
		return
	}
	x, phase := &p.Exchanges[0], &p.Exchanges[0].Phases[0]
	rangeOf := func(a plan.Area) segment.Range {
		if a.Size == 0 {
			return segment.Range{}
		}
		return segment.Range{Offset: a.Displacement(), Size: a.Size, InRecv: a.Blocks == &c.Recv}
	}
	out.Segment, out.Header, out.LengthHash, out.Synchronizing = s.Segment, uint64(p.Header), phase.LengthHash, c.Kind.Synchronizing()
	out.OwnSrc, out.OwnDst, out.Readers, out.Result = rangeOf(phase.OwnSrc), rangeOf(phase.OwnDst), phase.Readers, segment.Range{}
	if len(phase.Reductions) > 0 {
		out.Result = rangeOf(phase.Reductions[0].Result)
	}
	out.Parts, out.Sources, out.SourceStride = out.Parts[:0], out.Sources[:0], x.Stride(0)
	for _, part := range phase.Parts {
		out.Parts = append(out.Parts, rangeOf(part))
	}
	if len(phase.Parts) > 0 {
		out.Stride = stride(x, phase, 0)
	}
	for _, source := range phase.Sources {
		out.Sources = append(out.Sources, segment.Source[segment.Range]{
			Rank: source.Rank, Part: source.Part, LengthHash: source.LengthHash, Data: rangeOf(source.Data),
		})
	}
	out.Merges = append(out.Merges[:0], phase.Merges...)
	out.Scratch = slices.Grow(out.Scratch[:0], x.Temporaries.Size)[:x.Temporaries.Size]
}
