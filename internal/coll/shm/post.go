package shm

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/memory"
)

// post does the writing of the next round, and reports false if there is no room yet.
func (x *ExchangeRun) post() bool {
	p, round, offset := &x.Phases[x.posting.phase], x.round(x.posting), x.posting.offset
	// The fast path may have posted the first round before it missed.
	for len(p.Parts) > 0 && !x.segment.Posted(round) && !x.publish(p, round, offset) {
		if !x.await(x.segment.Slowest()) {
			return false
		}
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
		if ref = s.engine().Host().Locate(p.ZeroCopy.Bytes()); ref != 0 {
			size = 0
		}
	}
	room, lengths := s.Reserve(round, size), p.LengthHash
	switch {
	case room == nil:
		return false
	case ref != 0:
		if x.lastZeroCopy == 0 {
			x.zeroCopyReaders = segment.RankSet{}
		}
		x.lastZeroCopy = round
		x.zeroCopyReaders.AddAll(&p.Readers)
	case p.RaggedStride > 0:
		for i := range p.Parts {
			p.Parts[i].PackRagged(room[i*stride:][:stride])
		}
		lengths = uint32(p.RaggedStride)
	default:
		for i := range p.Parts {
			if n := x.ChunkOf(&p.Parts[i], offset); n > 0 {
				p.Parts[i].Pack(room[i*stride:][:n], offset)
			}
		}
	}
	s.Publish(round, &p.Readers, uint64(x.header), lengths, uint64(ref))
	return true
}

// stride returns the room that each part takes in this rank's post.
func stride(x *plan.Exchange, p *plan.Phase, offset int) int {
	switch {
	case p.RaggedStride > 0:
		return p.RaggedStride
	case p.Personalized:
		return x.Stride(offset)
	}
	return x.ChunkOf(&p.Parts[0], offset)
}
