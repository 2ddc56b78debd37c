package coll

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/memory"
)

// A pass is what a rank posts on the board and reads from it, in one round for
// each chunk of the data.
type pass struct {
	// give is nothing, one area for all readers or, if dealt, one for each.
	give  []area
	dealt bool
	// loan is contiguous memory that readers may use in place of a copy of give,
	// since it will not change. A reader's part starts at its loanOffset.
	loan       area
	loanOffset int
	digest     uint32
	// raggedBelow, if set, makes the pass ragged: only shorter blocks travel in it.
	raggedBelow int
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
	part   int // which part of its post is for this rank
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
	bypass        bool // the results will not fit in the cache
	tiles         area // scratch for partial reductions

	base             ticket
	posting, reading position
	arrived          int      // how many sources of the round being read have posted
	posts            []*cell  // those posts
	pieces           [][]byte // their data
	lastLoan         ticket
	borrowed         []memory.Mapping // the loans of the round being read
	awaited          int              // the rank that holds this one up
}

// A position is a round of a relay.
type position struct{ round, pass, offset int }

// lookahead is how many rounds a rank may post beyond those that it has read.
const lookahead = 3

// emptied returns a relay with no passes, which reuses the memory of r.
func (r *relay) emptied() relay {
	return relay{passes: r.passes[:0], posts: r.posts, pieces: r.pieces, borrowed: r.borrowed}
}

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

const bulkyAbove = 1 << 10

// pollRelay is advanceRelay under the engine, which may sleep if nothing moves.
func (o *operation) pollRelay(l engine.Locked) (moved, done bool) {
	r, b := &o.relay, o.relay.board
	if b.listen(l.Armed()); o.mustNotReduce(l) {
		return false, false
	}
	if r.longest > bulkyAbove {
		l.Bulky()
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
		} else if err := cmp.Or(l.Shut(o.turn.team.local), l.Lost(b.procs.Proc(r.awaited))); err != nil {
			o.fail(err, r.awaited, 0)
		}
	}
	return moved, done
}

// heedBoard fails a wait for messages that follow the relay, if a rank has
// abandoned the collective there. That rank may not know that they are coming.
func (o *operation) heedBoard(l engine.Locked) {
	if r := &o.relay; o.shared && r.reading.round == r.rounds {
		r.board.listen(l.Armed())
		if why := r.board.failure(o.seq); why != 0 {
			o.fail(why.cause(), r.board.rank, why)
		}
	}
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
