package algorithm

import "github.com/covey-mpi/covey/internal/coll/plan"

// DefaultChunk is the usual [Team.Chunk].
const DefaultChunk = 4 << 20

// eachChunk has emit reduce each chunk of the vector, of about so many bytes, with the same scratch memory.
func (p *Planner) eachChunk(chunk int, emit func(lo, hi int)) {
	bytes, top, length := p.bytes, p.top, max(chunk, 1)
	if bytes > 0 {
		length = max(chunk/p.call.Op.Unit, 1) * p.call.Op.Unit
	}
	for lo := 0; lo == 0 || lo < bytes; lo += length {
		emit(lo, min(lo+length, bytes))
		p.wait()
		p.top, p.operand = top, plan.Area{}
	}
}

// inChunks returns an algorithm that repeats emit on each chunk of a reduction's vector.
func inChunks(emit func(*Planner)) func(*Planner) {
	return func(p *Planner) {
		in, out, bytes, chunk := p.in, p.out, p.bytes, p.team.Chunk
		if plan.Scans.Has(p.call.Kind) {
			chunk /= 4 // A scan needs two chunks of scratch memory, and does not reduce as data arrives.
		}
		p.eachChunk(chunk, func(lo, hi int) {
			if p.in, p.bytes = in.Part(lo, hi), hi-lo; out.Blocks != nil {
				p.out = out.Part(lo, hi)
			}
			emit(p)
		})
		p.in, p.out, p.bytes = in, out, bytes
	}
}
