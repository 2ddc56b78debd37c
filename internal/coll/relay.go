package coll

import (
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/transport"
)

// A pass is what a rank posts on the board and reads from it, in one round for
// each chunk of the data.
type pass struct {
	// give is nothing, one area for all readers or, if dealt, one for each other
	// rank, starting with the next.
	give  []area
	dealt bool
	// loan is contiguous memory that readers may use in place of a copy of give,
	// since it will not change. A reader's part starts at its loanOffset.
	loan       area
	loanOffset int
	digest     uint32
	// derived says that give is the result of the pass before.
	derived bool
	// keep is copied to kept along the way, while it is in the cache.
	keep, kept area

	from []source
	// sum, if set, gets the reduction of the sources.
	sum area
}

// A source is a rank whose post a pass reads.
type source struct {
	rank   int
	digest uint32
	// data is where the post is copied. In a reduction it is unused, except that
	// this rank's own source has its operand there.
	data area
}

// A relay is the part of a plan that uses the board: its passes, repeated for
// each chunk of width bytes until the longest area is done.
type relay struct {
	board           *board
	passes          []pass
	width, longest  int
	rounds, minLoan int
	// everyoneHeard says that no rank can finish before all have started.
	everyoneHeard bool
	tiles         area // scratch for partial reductions

	base             ticket
	posting, reading position
	arrived          int      // how many sources of the round being read have posted
	posts            []*cell  // those posts
	pieces           [][]byte // their data
	lastLoan         ticket
	awaited          int // the rank that holds this one up
}

// A position is a round of a relay.
type position struct{ round, pass, offset int }

// lookahead is how many rounds a rank may post beyond those that it has read.
const lookahead = 3

// emptied returns a relay with no passes, which reuses the memory of r.
func (r *relay) emptied() relay { return relay{passes: r.passes[:0], posts: r.posts, pieces: r.pieces} }

func (r *relay) begin(seq uint64) {
	r.base, r.posting, r.reading, r.arrived, r.lastLoan = firstTicket(seq), position{}, position{}, 0, 0
}

func (r *relay) step(p *position) {
	p.round++
	if p.pass++; p.pass == len(r.passes) {
		p.pass, p.offset = 0, p.offset+r.width
	}
}

// chunk returns how many bytes of an area belong to the round at offset.
func (r *relay) chunk(a *area, offset int) int { return max(0, min(a.size-offset, r.width)) }

// pitch returns the distance between the parts of a dealt post.
func (r *relay) pitch(offset int) int {
	pitch := min(r.longest-offset, r.width)
	if pitch > lineSize {
		return roundUp(pitch, lineSize)
	}
	return pitch
}

// pollRelay is advanceRelay under the engine, which may sleep if nothing moves.
func (o *operation) pollRelay(l engine.Locked) (moved, done bool) {
	r, b := &o.relay, o.relay.board
	if o.mustNotReduce(l) {
		// The program's next call will poll. If it is already waiting, that must wake.
		if l.Armed() && !b.listening {
			b.listen(true)
		}
		return false, false
	}
	if armed := l.Armed(); armed != b.listening {
		b.listen(armed)
	}
	if moved, done = o.advanceRelay(); !moved && !done {
		// After ranks have disagreed, a writer may wait for the mark of a post that nobody read.
		if read := r.base + ticket(r.reading.round) - 1; b.marks[b.rank].ticket.Load() < read {
			b.markRead(read)
		}
		if why := b.failure(o.seq); why != 0 {
			// What the other rank saw may be here to see too, and says more.
			if moved, done = o.advanceRelay(); !moved && !done {
				o.fail(why.cause(), r.awaited, why)
			}
		} else if err := l.Lost(b.procs.Proc(r.awaited)); err != nil {
			o.fail(err, r.awaited, 0)
		}
	}
	if b.listening && (done || o.err != nil) {
		b.listen(false)
	}
	return moved, done
}

// advanceRelay posts a round and reads a round, as far as it can.
func (o *operation) advanceRelay() (moved, done bool) {
	r := &o.relay
	if ahead := r.posting.round - r.reading.round; r.posting.round < r.rounds &&
		(ahead == 0 || ahead < lookahead && !r.passes[r.posting.pass].derived) {
		moved = o.post()
	}
	if r.reading.round < r.posting.round && o.read() {
		moved = true
	}
	if r.reading.round < r.rounds {
		return moved, false
	}
	r.awaited = r.board.laggard
	return moved, r.board.allRead(r.lastLoan)
}

func (o *operation) post() bool {
	r := &o.relay
	p, offset := &r.passes[r.posting.pass], r.posting.offset
	if len(p.give) > 0 && !o.publish(p, r.base+ticket(r.posting.round), offset) {
		r.awaited = r.board.laggard
		return false
	}
	if n := r.chunk(&p.keep, offset); n > 0 {
		p.kept.scatter(p.keep.bytes()[offset:offset+n], offset)
	}
	r.step(&r.posting)
	return true
}

// publish posts the chunk of a pass at offset, unless there is no room yet.
func (o *operation) publish(p *pass, t ticket, offset int) bool {
	r, b := &o.relay, o.relay.board
	row, trade := rowOf(t), b.trade
	tradesCell := trade != nil && trade.heldCells.n > 0
	if !tradesCell && !b.allRead(b.cellUsed[row]) {
		return false
	}
	pitch := r.chunk(&p.give[0], offset)
	if p.dealt {
		pitch = r.pitch(offset)
	}
	var room []byte
	var medium medium
	var where uint64
	if size := pitch * len(p.give); size <= inlineSize {
		medium = inCell
	} else if where = uint64(r.locate(&p.loan)); where != 0 {
		medium, r.lastLoan = lent, t
	} else if trade != nil && trade.heldSlots.n > 0 && size <= tradedSize {
		slot := trade.heldSlots.pop()
		medium, where, room = traded, uint64(slot), trade.slots[slot]
	} else {
		s := b.shelfFor(size)
		if !b.allRead(s.used[s.next]) {
			return false
		}
		at := s.at + s.next*s.slotSize
		s.used[s.next], s.next = t, (s.next+1)&(len(s.used)-1)
		medium, where, room = onShelf, uint64(at), b.plots[b.rank][at:]
	}
	var c *cell
	if tradesCell {
		c = trade.takeCell(t)
	} else {
		c, b.cellUsed[row] = &b.rows[row][b.rank], t
		if !r.everyoneHeard { // Nothing would hide the wait for the line when its turn comes.
			cpu.Claim(&b.rows[rowOf(r.base+2<<roundBits)][b.rank].inline[0])
		}
	}
	if medium == inCell {
		room = c.inline[:]
	}
	if medium != lent {
		for i := range p.give {
			if n := r.chunk(&p.give[i], offset); n > 0 {
				p.give[i].gather(room[i*pitch:][:n], offset)
			}
		}
	}
	c.stamp, c.where, c.digest, c.medium = o.stamp, where, p.digest, medium
	c.ticket.Store(t)
	b.wake()
	return true
}

// locate returns the place of a loan that is worth making, or zero.
func (r *relay) locate(loan *area) transport.Ref {
	if loan.size < r.minLoan {
		return 0
	}
	return r.board.host.Locate(loan.bytes())
}

// read does the next round's copies or reduction, if all its sources have posted.
func (o *operation) read() bool {
	r, b := &o.relay, o.relay.board
	p, offset, t := &r.passes[r.reading.pass], r.reading.offset, r.base+ticket(r.reading.round)
	for ; r.arrived < len(p.from); r.arrived++ {
		if s := &p.from[r.arrived]; s.rank != b.rank {
			c := b.find(t, s.rank)
			if c == nil {
				r.awaited = s.rank
				return false
			}
			if !o.agrees(s, c) {
				return false
			}
			r.posts[r.arrived] = c
		}
	}
	if n := r.chunk(&p.sum, offset); n > 0 {
		pieces, own := r.pieces[:len(p.from)], 0
		for i := range pieces {
			if s := &p.from[i]; s.rank == b.rank {
				pieces[i], own = s.data.bytes()[offset:offset+n], i
			} else if pieces[i] = o.piece(p, s.rank, r.posts[i], n); pieces[i] == nil {
				return false
			}
		}
		o.fold(p.sum.bytes()[offset:offset+n], pieces)
		pieces[own] = nil // An idle plan must not keep the caller's memory alive.
	} else if p.sum.blocks == nil {
		for i := range p.from {
			s := &p.from[i]
			if n := r.chunk(&s.data, offset); n > 0 {
				piece := o.piece(p, s.rank, r.posts[i], n)
				if piece == nil {
					return false
				}
				s.data.scatter(piece, offset)
			}
		}
	}
	awaitsMark := true
	if b.trade != nil {
		awaitsMark = false
		for i := range p.from {
			if p.from[i].rank != b.rank {
				awaitsMark = !b.trade.keep(r.posts[i])
			}
		}
	}
	r.arrived = 0
	if r.step(&r.reading); r.reading.round == r.rounds {
		if t = r.base + maxRounds; r.everyoneHeard {
			b.floor = max(b.floor, r.base-1)
		}
	}
	if awaitsMark {
		b.markRead(t)
	}
	return true
}

// agrees reports whether a post is for the same call as this rank's, and fails if not.
func (o *operation) agrees(s *source, c *cell) bool {
	if c.stamp == o.stamp && c.digest == s.digest {
		return true
	}
	rank := o.relay.board.rank
	err := disagreement(rank, o.stamp, s.rank, c.stamp)
	if err == nil && c.digest != s.digest {
		err = errclass.Truncate.Errorf("rank %d and rank %d called %v with different counts", rank, s.rank, o.call.Kind)
	}
	if err != nil {
		o.fail(err, s.rank, 0)
	}
	return err == nil
}

// piece returns this rank's n bytes of a post. It fails and returns nil if they are out of reach.
func (o *operation) piece(p *pass, poster int, c *cell, n int) []byte {
	r, b := &o.relay, o.relay.board
	var data []byte
	switch c.medium {
	case inCell:
		data = c.inline[:]
	case onShelf:
		data = b.plots[poster][c.where:]
	case traded:
		data = b.trade.slots[c.where]
	case lent:
		data, err := b.host.Map(transport.Ref(c.where)+transport.Ref(p.loanOffset+r.reading.offset), n)
		if err != nil {
			o.fail(err, poster, 0)
			return nil
		}
		return data
	}
	if p.dealt {
		part := b.rank - poster - 1
		if part < 0 {
			part += b.size
		}
		data = data[part*r.pitch(r.reading.offset):]
	}
	return data[:n]
}
