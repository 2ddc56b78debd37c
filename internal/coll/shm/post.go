package shm

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/memory"
)

// post does the writing of the next round, and reports false if there is no room yet.
func (x *ExchangeRun) post() bool {
	p, round, offset := &x.Phases[x.posting.phase], x.round(x.posting), x.posting.offset
	// The fast path may have posted the first round before it missed.
	if len(p.Parts) > 0 && !x.segment.Posted(round) && !x.publish(p, round, offset) {
		x.awaited = x.segment.Slowest()
		return false
	}
	if n := x.ChunkOf(&p.OwnSrc, offset); n > 0 {
		x.unpack(&p.OwnDst, p.OwnSrc.Bytes()[offset:offset+n], offset)
	}
	x.step(&x.posting)
	return true
}

func (x *ExchangeRun) publish(p *plan.Phase, round segment.Round, offset int) bool {
	s, stride := x.segment, stride(x.Exchange, p, offset)
	size, ref := stride*len(p.Parts), memory.Ref(0)
	if size > 0 && p.ZeroCopy.Size >= x.MinZeroCopy {
		if ref = s.context.Engine().Host().Locate(p.ZeroCopy.Bytes()); ref != 0 {
			size = 0
		}
	}
	room, lengths := s.Reserve(round, size), p.LengthHash
	switch {
	case room == nil:
		return false
	case ref != 0:
		x.lastZeroCopy = round
	case p.RaggedBelow > 0:
		packRagged(room, p)
		lengths = uint32(p.RaggedStride)
	default:
		for i := range p.Parts {
			if n := x.ChunkOf(&p.Parts[i], offset); n > 0 {
				pack(room[i*stride:][:n], &p.Parts[i], offset)
			}
		}
	}
	s.Publish(round, uint64(x.header), lengths, uint64(ref))
	return true
}

// stride returns the room that each part takes in this rank's post.
func stride(x *plan.Exchange, p *plan.Phase, offset int) int {
	switch {
	case p.RaggedBelow > 0:
		return p.RaggedStride
	case p.Personalized:
		return x.Stride(offset)
	}
	return x.ChunkOf(&p.Parts[0], offset)
}

// pack fills dst with the bytes of src from offset on.
func pack(dst []byte, src *plan.Area, offset int) {
	if b := src.Buffer(); b.Type == nil {
		cpu.Overwrite(dst, b.Bytes()[offset:])
	} else {
		b.Gather(dst, offset)
	}
}
