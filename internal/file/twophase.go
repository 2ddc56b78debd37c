package file

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A twoPhase is one rank's part in two-phase I/O. The file is cut into chunks, and in each
// round every aggregator reads or writes one. Both ends work out from the view which of a
// rank's packed bytes lie in a chunk, so only data is sent. Each rank skips the rounds in
// which it has nothing to do.
type twoPhase struct {
	*File
	*scratch
	access *Access
	own    share
	shares []share // every rank's, on an aggregator
	place  int     // among the aggregators, or -1

	requests []progress.Request
	pieces   []piece
	err      error // after a fault the rounds go on, so that no rank is left waiting
}

// scratch is memory that is reused between accesses.
type scratch struct{ chunk, marks, ones, mine, theirs []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// sized returns n bytes of *memory, which it grows if need be.
func sized(memory *[]byte, n int) []byte {
	*memory = slices.Grow((*memory)[:0], n)
	return (*memory)[:n]
}

// A share is the bytes of a view from offset up to end.
type share struct {
	View
	offset, end int
}

// within returns the part of s that lies between two positions in the file.
func (s share) within(start, end int) share {
	if s.size() > 0 {
		s.offset, s.end = max(s.offset, min(s.end, s.Before(start))), max(s.offset, min(s.end, s.Before(end)))
	}
	return s
}

func (s share) size() int { return s.end - s.offset }

// A piece is one rank's share of a chunk.
type piece struct {
	share
	rank  int
	chunk []byte
	start int // the chunk's position in the file
}

// Consume puts packed bytes in their places in the chunk.
func (p *piece) Consume(offset int, packed []byte) {
	p.Type.ScatterAt(packed, p.chunk, p.start-p.Origin, p.offset+offset)
}

func (p *piece) gather(packed []byte) { p.Type.GatherAt(packed, p.chunk, p.start-p.Origin, p.offset) }

func newTwoPhase(f *File, a *Access, summaries []rankValue[accessSummary]) *twoPhase {
	shareOf := func(rank int, t *datatype.Type) share {
		c := summaries[rank].value
		return share{View{c.origin, t}, c.offset, c.offset + c.size}
	}
	s := &twoPhase{File: f, access: a, own: shareOf(f.comm.Rank(), a.View.Type), place: slices.Index(f.aggregators, f.comm.Rank())}
	for rank, t := range f.types {
		s.shares = append(s.shares, shareOf(rank, t))
	}
	return s
}

func (s *twoPhase) run() error {
	s.scratch = scratches.Get().(*scratch)
	defer scratches.Put(s.scratch)
	roundBytes := len(s.aggregators) * s.chunkBytes
	for position := s.next(0); position != math.MaxInt; position = s.next(position + roundBytes) {
		position -= position % roundBytes
		if s.access.Direction == Write {
			s.writeRound(position, position+roundBytes)
		} else {
			s.readRound(position, position+roundBytes)
		}
	}
	return classify(s.err)
}

// next returns the first position from start on that concerns this rank, or math.MaxInt.
func (s *twoPhase) next(start int) int {
	first := func(sh share) int {
		if sh.size() > 0 {
			if offset := max(sh.offset, sh.Before(start)); offset < sh.end {
				return sh.Position(offset)
			}
		}
		return math.MaxInt
	}
	position := first(s.own)
	for _, sh := range s.shares {
		position = min(position, first(sh))
	}
	return position
}

// packed returns room for this rank's part of a round: the caller's own memory, if that is contiguous.
func (s *twoPhase) packed(part share) []byte {
	if data := s.access.Data; data.Type == nil {
		return data.Bytes()[part.offset-s.own.offset:][:part.size()]
	}
	return sized(&s.mine, part.size())
}

// exchange divides this rank's packed bytes of a round among the aggregators. It
// calls post for each other one that gets any, and returns its own.
func (s *twoPhase) exchange(start int, packed []byte, post func(data datatype.Buffer, rank int) progress.Request) (kept []byte) {
	for i := 0; len(packed) > 0; i++ {
		n := s.own.within(start+i*s.chunkBytes, start+(i+1)*s.chunkBytes).size()
		if i == s.place {
			kept = packed[:n]
		} else if n > 0 {
			s.requests = append(s.requests, post(datatype.Bytes(packed[:n]), s.aggregators[i]))
		}
		packed = packed[n:]
	}
	return kept
}

// splitChunk sets s.pieces to the ranks' shares of this aggregator's chunk in a round. It
// returns memory for the chunk, from the first byte that any of them has to the
// last, with its position and the sum of the shares.
func (s *twoPhase) splitChunk(round int) (chunk []byte, start, total int) {
	s.pieces = s.pieces[:0]
	start, end := math.MaxInt, 0
	for rank, sh := range s.shares {
		if part := sh.within(round+s.place*s.chunkBytes, round+(s.place+1)*s.chunkBytes); part.size() > 0 {
			s.pieces = append(s.pieces, piece{share: part, rank: rank})
			start, end, total = min(start, part.Position(part.offset)), max(end, part.Position(part.end-1)+1), total+part.size()
		}
	}
	chunk = sized(&s.chunk, max(0, end-start))
	for i := range s.pieces {
		s.pieces[i].chunk, s.pieces[i].start = chunk, start
	}
	return chunk, start, total
}

func (s *twoPhase) send(data datatype.Buffer, rank int) progress.Request {
	return s.comm.P2P.Isend(&protocol.Outgoing{Data: data, Dest: rank, Tag: dataTag})
}

func (s *twoPhase) receive(data datatype.Buffer, rank int) progress.Request {
	return s.comm.P2P.Irecv(&protocol.Incoming{Data: data, Source: rank, Tag: dataTag})
}

func (s *twoPhase) wait() {
	progress.WaitAll(s.requests, func(_ int, _ *progress.Status, err error) { s.err = cmp.Or(s.err, err) })
	s.requests = s.requests[:0]
}

func (s *twoPhase) writeRound(start, end int) {
	part := s.own.within(start, end)
	packed := s.packed(part)
	if s.access.Data.Type != nil {
		s.access.Data.Gather(packed, part.offset-s.own.offset)
	}
	kept := s.exchange(start, packed, s.send)
	chunk, position, _ := s.splitChunk(start)
	for i := range s.pieces {
		if p := &s.pieces[i]; p.rank == s.comm.Rank() {
			p.Consume(0, kept)
		} else {
			in := protocol.Incoming{Data: datatype.Buffer{Size: p.size()}, Source: p.rank, Tag: dataTag, Consumer: p}
			s.requests = append(s.requests, s.comm.P2P.Irecv(&in))
		}
	}
	if s.wait(); s.err == nil && len(chunk) > 0 {
		s.err = s.writeCovered(chunk, position)
	}
}

// writeCovered writes the runs of a chunk that some piece has filled, and leaves the holes alone.
func (s *twoPhase) writeCovered(chunk []byte, position int) error {
	marks := sized(&s.marks, len(chunk))
	clear(marks)
	if s.ones == nil {
		s.ones = bytes.Repeat([]byte{1}, 16<<10)
	}
	for _, p := range s.pieces {
		p.chunk = marks
		for done := 0; done < p.size(); done += len(s.ones) {
			p.Consume(done, s.ones[:min(len(s.ones), p.size()-done)])
		}
	}
	covered := func(yield func(int, []byte) bool) {
		for start := 0; ; {
			n := bytes.IndexByte(marks[start:], 0)
			if n < 0 {
				yield(position+start, chunk[start:])
				return
			}
			if !yield(position+start, chunk[start:start+n]) {
				return
			}
			start += n + bytes.IndexByte(marks[start+n:], 1) // the chunk's last byte is covered
		}
	}
	if s.coherence == closeToOpen {
		_, err := s.writeConcurrently(covered)
		return err
	}
	for position, run := range covered {
		if _, err := s.write(s.access, run, position); err != nil {
			return err
		}
	}
	return nil
}

func (s *twoPhase) readRound(start, end int) {
	part := s.own.within(start, end)
	packed := s.packed(part)
	kept := s.exchange(start, packed, s.receive)
	chunk, position, total := s.splitChunk(start)
	if len(chunk) > 0 {
		if n, err := s.read(chunk, position); n < len(chunk) {
			clear(chunk[n:])
			s.err = cmp.Or(s.err, err, io.ErrUnexpectedEOF) // the file has shrunk meanwhile
		}
	}
	outgoing := sized(&s.theirs, total)
	for _, p := range s.pieces {
		if p.rank == s.comm.Rank() {
			p.gather(kept)
			continue
		}
		p.gather(outgoing[:p.size()])
		s.requests = append(s.requests, s.send(datatype.Bytes(outgoing[:p.size()]), p.rank))
		outgoing = outgoing[p.size():]
	}
	if s.wait(); s.access.Data.Type != nil {
		s.access.Data.Scatter(packed, part.offset-s.own.offset)
	}
}
