package coll

import (
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/memory"
)

// post does the writing of the next round, unless there is no room yet.
func (o *operation) post() bool {
	r := &o.relay
	p, offset := &r.passes[r.posting.pass], r.posting.offset
	if len(p.give) > 0 && !o.publish(p, r.base+ticket(r.posting.round), offset) {
		r.awaited = r.board.laggard
		return false
	}
	if n := r.chunk(&p.keep, offset); n > 0 {
		r.deliver(&p.kept, p.keep.bytes()[offset:offset+n], offset)
	}
	r.step(&r.posting)
	return true
}

// publish posts the chunk of a pass at offset, unless there is no room yet.
func (o *operation) publish(p *pass, t ticket, offset int) bool {
	r := &o.relay
	pitch := r.chunk(&p.give[0], offset)
	if p.raggedBelow > 0 {
		pitch = int(p.digest)
	} else if p.dealt {
		pitch = r.pitch(offset)
	}
	c, room, where, medium := r.reserve(t, pitch*len(p.give), r.locate(&p.loan))
	if c == nil {
		return false
	}
	if p.raggedBelow > 0 {
		p.fillRagged(room)
	} else if medium != lent {
		for i := range p.give {
			if n := r.chunk(&p.give[i], offset); n > 0 {
				p.give[i].gather(room[i*pitch:][:n], offset)
			}
		}
	}
	r.board.seal(c, t, o.stamp, p.digest, where, medium)
	return true
}

// reserve returns the cell for this rank's post of round t, or nil if there is no room
// yet. Its size bytes go into room, unless they are lent. The caller seals the cell.
func (r *relay) reserve(t ticket, size int, loan memory.Ref) (c *cell, room []byte, where uint64, medium medium) {
	b, row, trade := r.board, rowOf(t), r.board.trade
	tradesCell := trade != nil && trade.heldCells.n > 0
	if !tradesCell && !b.allRead(b.cellUsed[row]) {
		return nil, nil, 0, 0
	}
	switch {
	case size <= inlineSize:
		medium = inCell
	case loan != 0:
		medium, where, r.lastLoan = lent, uint64(loan), t
	case trade != nil && trade.heldSlots.n > 0 && size <= tradedSize:
		slot := trade.heldSlots.pop()
		medium, where, room = traded, uint64(slot), trade.slots[slot]
	default:
		s := b.shelfFor(size)
		if !b.allRead(s.used[s.next]) {
			return nil, nil, 0, 0
		}
		at := s.at + s.next*s.slotSize
		s.used[s.next], s.next = t, (s.next+1)&(len(s.used)-1)
		medium, where, room = onShelf, uint64(at), b.plots[b.rank][at:]
	}
	if tradesCell {
		c = trade.takeCell(t)
	} else {
		c, b.cellUsed[row] = &b.rows[row][b.rank], t
		if !r.everyoneHeard { // Nothing would hide the wait for the line when its turn comes.
			cpu.Claim(&b.rows[rowOf(r.base+2<<roundBits)][b.rank].inline[0], 1)
		}
	}
	if medium == inCell {
		room = c.inline[:]
	}
	return c, room, where, medium
}

// seal completes a post, and lets its readers see it.
func (b *board) seal(c *cell, t ticket, s stamp, digest uint32, where uint64, m medium) {
	c.stamp, c.where, c.digest, c.medium = s, where, digest, m
	c.ticket.Store(t)
	b.wake()
}

// locate returns the place of a loan that is worth making, or zero.
func (r *relay) locate(loan *area) memory.Ref {
	if loan.size < r.minLoan {
		return 0
	}
	return r.board.host.Locate(loan.bytes())
}
