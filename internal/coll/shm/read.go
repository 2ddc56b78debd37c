package shm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory"
)

// read does the next round's copies or reduction, if all its sources have posted.
func (x *ExchangeRun) read() bool {
	s, p, round := x.segment, &x.Phases[x.reading.phase], x.round(x.reading)
	for ; x.arrived < len(p.Sources); x.arrived++ {
		if source := &p.Sources[x.arrived]; source.Rank != s.Rank && (!x.hasArrived(source) || !x.matches(p, source)) {
			return false
		}
	}
	switch {
	case len(p.Reductions) > 0:
		x.reducePosts(p)
	case p.RaggedStride > 0:
		x.copyRagged(p)
	default:
		x.copyPosts(p)
	}
	if len(x.mappings) > 0 {
		x.validateZeroCopy(p)
		x.mappings = release(x.mappings)
	}
	if x.failure.Err != nil {
		return false
	}
	x.arrived = 0
	if x.step(&x.reading); x.reading.round == x.Rounds && len(x.left) == 1 {
		s.Finish(x.first)
	} else {
		s.Ack(round)
	}
	return true
}

// cellOf returns a source's cell in the round being read.
func (x *ExchangeRun) cellOf(source *plan.Source) *segment.Cell {
	return x.segment.Cell(x.round(x.reading), source.Rank)
}

func (x *ExchangeRun) hasArrived(source *plan.Source) bool {
	for !x.cellOf(source).Arrived(x.round(x.reading)) {
		if !x.await(source.Rank) {
			return false
		}
	}
	return true
}

// matches reports whether a post is for the same call as this rank's, and fails if not.
func (x *ExchangeRun) matches(p *plan.Phase, source *plan.Source) bool {
	cell := x.cellOf(source)
	var err error
	if theirs := plan.Header(cell.Header); theirs != x.header { // Their element types may still match.
		err = plan.Mismatch(x.rank(), x.header, x.segment.teamRank(source.Rank), theirs)
	}
	if err == nil && p.RaggedStride == 0 && !cell.HasLengths(source.LengthHash) {
		err = errclass.Truncate.Errorf("rank %d and rank %d called %v with different counts", x.rank(), x.segment.teamRank(source.Rank), x.call.Kind)
	}
	if err != nil {
		x.fail(err, source.Rank)
	}
	return err == nil
}

// partOf returns this rank's n bytes of a post. It fails and returns nil if they cannot be mapped.
func (x *ExchangeRun) partOf(p *plan.Phase, source *plan.Source, n int) []byte {
	s, cell, offset := x.segment, x.cellOf(source), x.reading.offset
	if cell.Ref() == 0 {
		return s.Data(cell, source.Rank)[source.Part*x.Stride(offset):][:n]
	}
	data, mapping, err := s.engine().Host().Map(memory.Ref(cell.Ref())+memory.Ref(p.ZeroCopyOffset+offset), n)
	if err != nil {
		x.fail(err, source.Rank)
		return nil
	}
	x.mappings = append(x.mappings, mapping)
	return data
}

func (x *ExchangeRun) copyPosts(p *plan.Phase) {
	for i := range p.Sources {
		source := &p.Sources[i]
		if n := x.ChunkOf(&source.Data, x.reading.offset); n > 0 {
			part := x.partOf(p, source, n)
			if part == nil {
				return
			}
			x.unpack(&source.Data, part, x.reading.offset)
		}
	}
}

func (x *ExchangeRun) copyRagged(p *plan.Phase) {
	s := x.segment
	for i := range p.Sources {
		source := &p.Sources[i]
		cell := x.cellOf(source)
		part := s.Data(cell, source.Rank)[source.Part*cell.RaggedStride():][:cell.RaggedStride()]
		if err := source.Data.UnpackRagged(part, x.call.Kind, x.rank(), s.teamRank(source.Rank)); err != nil {
			x.fail(err, source.Rank)
			return
		}
	}
}

// unpack copies src into dst from offset on.
func (x *ExchangeRun) unpack(dst *plan.Area, src []byte, offset int) {
	if x.NonTemporal && dst.Contiguous() {
		cpu.Bypass(dst.Bytes()[offset:], src)
	} else {
		dst.Unpack(src, offset)
	}
}

func (x *ExchangeRun) reducePosts(p *plan.Phase) {
	sources, merges, offset := p.Sources, p.Merges, x.reading.offset
	for i := range p.Reductions {
		r := &p.Reductions[i]
		if n := x.ChunkOf(&r.Result, offset); n > 0 && x.findOperands(p, sources[:r.Operands], n) {
			x.merge(r.Result.Bytes()[offset:offset+n], merges[:r.Operands-1])
		}
		clear(x.operands) // An idle plan must not keep the caller's memory alive.
		sources, merges = sources[r.Operands:], merges[r.Operands-1:]
	}
}

// findOperands sets the operands to n bytes from each source, and reports false if it has failed.
func (x *ExchangeRun) findOperands(p *plan.Phase, sources []plan.Source, n int) bool {
	x.operands = slices.Grow(x.operands[:0], len(sources))[:len(sources)]
	for i := range sources {
		if source := &sources[i]; source.Rank == x.segment.Rank {
			x.operands[i] = source.Data.Bytes()[x.reading.offset:][:n]
		} else if x.operands[i] = x.partOf(p, source, n); x.operands[i] == nil {
			return false
		}
	}
	return true
}

// merge reduces the operands into result.
func (x *ExchangeRun) merge(result []byte, merges []segment.Merge) {
	if len(merges) == 0 {
		cpu.Overwrite(result, x.operands[0])
		return
	}
	temporaries, stride := x.Temporaries.Bytes(), plan.Stride(x.Tile)
	for lo := 0; lo < len(result); lo += x.Tile {
		hi := min(lo+x.Tile, len(result))
		tile := func(i int) []byte {
			switch {
			case i == segment.Result:
				return result[lo:hi]
			case i < segment.Result:
				return temporaries[segment.Temporary(i)*stride:][:hi-lo]
			}
			return x.operands[i][lo:hi]
		}
		for _, m := range merges {
			x.call.Op.Apply(tile(m.Dst), tile(m.Left), tile(m.Right))
		}
	}
}

// validateZeroCopy fails unless the zero-copy posts were valid until they had been read.
// A writer that aborts the collective, or is stopped, takes its buffer back without waiting.
func (x *ExchangeRun) validateZeroCopy(p *plan.Phase) {
	s := x.segment
	s.MemoryBarrier()
	why, unsure := s.Failure(x.seq)
	if why != 0 {
		x.failWith(plan.Header(why))
	}
	for i := range p.Sources {
		source := &p.Sources[i]
		switch writer := s.teamRank(source.Rank); {
		case source.Rank == s.Rank || x.cellOf(source).Ref() == 0:
		case unsure && s.HasLeft(x.seq, source.Rank):
			x.failWith(plan.ErrorHeader(errclass.Other, writer, writer))
		case s.engine().Host().Stopped(s.Procs[source.Rank]).Load():
			x.failWith(plan.ErrorHeader(errclass.ProcAborted, writer, writer))
		}
	}
}
