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
		if source := &p.Sources[x.arrived]; source.Rank != s.Rank {
			if x.awaited = source.Rank; !x.cellOf(source).Arrived(round) || !x.matches(p, source) {
				return false
			}
		}
	}
	switch {
	case p.Result.Blocks != nil:
		x.reducePosts(p)
	case p.RaggedBelow > 0:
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
	if x.step(&x.reading); x.reading.round == x.Rounds {
		s.Finish(x.first, x.Synchronizing)
	} else {
		s.Ack(round)
	}
	return true
}

// cellOf returns a source's cell in the round being read.
func (x *ExchangeRun) cellOf(source *plan.Source) *segment.Cell {
	return x.segment.Cell(x.round(x.reading), source.Rank)
}

// matches reports whether a post is for the same call as this rank's, and fails if not.
func (x *ExchangeRun) matches(p *plan.Phase, source *plan.Source) bool {
	rank, cell := x.segment.Rank, x.cellOf(source)
	var err error
	if theirs := plan.Header(cell.Header); theirs != x.header { // Their element types may still match.
		err = plan.Mismatch(rank, x.header, source.Rank, theirs)
	}
	if err == nil && p.RaggedBelow == 0 && !cell.HasLengths(source.LengthHash) {
		err = errclass.Truncate.Errorf("rank %d and rank %d called %v with different counts", rank, source.Rank, x.call.Kind)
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
	data, mapping, err := s.context.Engine().Host().Map(memory.Ref(cell.Ref())+memory.Ref(p.ZeroCopyOffset+offset), n)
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

// unpack copies src into dst from offset on.
func (x *ExchangeRun) unpack(dst *plan.Area, src []byte, offset int) {
	switch b := dst.Buffer(); {
	case b.Type != nil:
		b.Scatter(src, offset)
	case x.NonTemporal:
		cpu.Bypass(b.Bytes()[offset:], src)
	default:
		cpu.Overwrite(b.Bytes()[offset:], src)
	}
}

func (x *ExchangeRun) reducePosts(p *plan.Phase) {
	offset := x.reading.offset
	n := x.ChunkOf(&p.Result, offset)
	if n == 0 {
		return
	}
	x.operands = slices.Grow(x.operands[:0], len(p.Sources)+1)[:len(p.Sources)+1]
	defer clear(x.operands) // An idle plan must not keep the caller's memory alive.
	for i := range p.Sources {
		if source := &p.Sources[i]; source.Rank == x.segment.Rank {
			x.operands[i] = source.Data.Bytes()[offset : offset+n]
		} else if x.operands[i] = x.partOf(p, source, n); x.operands[i] == nil {
			return
		}
	}
	x.operands[len(p.Sources)] = p.Result.Bytes()[offset : offset+n]
	x.merge(len(p.Sources), n)
}

// merge reduces the first count operands, of n bytes, into the one after them.
func (x *ExchangeRun) merge(count, n int) {
	if len(x.merges) != count-1 {
		x.merges = segment.AppendMerges(x.merges[:0], count)
	}
	temporaries, stride := x.Temporaries.Bytes(), plan.Stride(x.Tile)
	for lo := 0; lo < n; lo += x.Tile {
		hi := min(lo+x.Tile, n)
		tile := func(i int) []byte {
			if i <= count {
				return x.operands[i][lo:hi]
			}
			return temporaries[(i-count-1)*stride:][:hi-lo]
		}
		for _, m := range x.merges {
			x.call.Op.Apply(tile(m.Dst), tile(m.Left), tile(m.Right))
		}
	}
}

// validateZeroCopy fails unless the zero-copy posts were valid until they had been read.
// A writer that aborts the collective takes its buffer back without waiting.
func (x *ExchangeRun) validateZeroCopy(p *plan.Phase) {
	s := x.segment
	s.MemoryBarrier()
	why, unsure := s.Failure(x.seq)
	if why != 0 {
		x.failWith(plan.Header(why))
	}
	for i := 0; unsure && i < len(p.Sources); i++ {
		if source := &p.Sources[i]; source.Rank != s.Rank && x.cellOf(source).Ref() != 0 && s.HasLeft(x.seq, source.Rank) {
			x.failWith(plan.ErrorHeader(errclass.Other, source.Rank, source.Rank))
		}
	}
}
