package algorithm

import "github.com/covey-mpi/covey/internal/coll/plan"

// DefaultChunk is the usual [Team.Chunk].
const DefaultChunk = 4 << 20

// inChunks returns an algorithm that repeats emit on each chunk of a reduction's vector,
// with the same scratch memory.
func inChunks(emit func(*Planner)) func(*Planner) {
	return func(p *Planner) {
		in, out, bytes, top, chunk := p.in, p.out, p.bytes, p.top, p.team.Chunk
		if plan.Scans.Has(p.call.Kind) {
			chunk /= 4 // A scan needs two chunks of scratch memory, and does not reduce as data arrives.
		}
		length := max(chunk/p.call.Op.Unit, 1) * p.call.Op.Unit
		for lo := 0; lo == 0 || lo < bytes; lo += length {
			hi := min(lo+length, bytes)
			if p.in, p.bytes = in.Part(lo, hi), hi-lo; out.Blocks != nil {
				p.out = out.Part(lo, hi)
			}
			emit(p)
			p.wait()
			p.top, p.operand = top, plan.Area{}
		}
		p.in, p.out, p.bytes = in, out, bytes
	}
}
