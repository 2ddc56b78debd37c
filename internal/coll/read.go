package coll

import (
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory"
)

// read does the next round's copies or reduction, if all its sources have posted.
func (o *operation) read() bool {
	r, b := &o.relay, o.relay.board
	p, t := &r.passes[r.reading.pass], r.base+ticket(r.reading.round)
	for ; r.arrived < len(p.from); r.arrived++ {
		if s := &p.from[r.arrived]; s.rank != b.rank {
			c := b.find(t, s.rank)
			if c == nil {
				r.awaited = s.rank
				return false
			}
			if (c.stamp != o.stamp || c.digest != s.digest) && !o.agrees(p, s, c) {
				return false
			}
			r.posts[r.arrived] = c
		}
	}
	var ok bool
	switch {
	case p.sum.blocks != nil:
		ok = o.reducePosts(p)
	case p.raggedBelow > 0:
		ok = o.readRagged(p)
	default:
		ok = o.copyPosts(p)
	}
	if len(r.borrowed) > 0 {
		ok = ok && o.loansHeld(p)
		r.borrowed = release(r.borrowed)
	}
	if ok {
		r.finishRound(p, t)
	}
	return ok
}

// finishRound lets go of the posts of round t.
func (r *relay) finishRound(p *pass, t ticket) {
	b := r.board
	awaitsMark := b.trade == nil
	if b.trade != nil {
		for i := range p.from {
			if p.from[i].rank != b.rank {
				awaitsMark = !b.trade.keep(r.posts[i])
				break // Any further source is the same post.
			}
		}
	}
	r.arrived = 0
	if r.step(&r.reading); r.reading.round == r.rounds {
		if t = r.base + lastRound; r.everyoneHeard {
			b.floor = max(b.floor, r.base-1)
		}
	}
	if awaitsMark {
		b.markRead(t)
	}
}

// agrees reports whether a post is for the same call as this rank's, and fails if not.
func (o *operation) agrees(p *pass, s *source, c *cell) bool {
	rank := o.relay.board.rank
	var err error
	if c.stamp != o.stamp {
		err = disagreement(rank, o.stamp, s.rank, c.stamp)
	}
	if err == nil && c.digest != s.digest && p.raggedBelow == 0 {
		err = errclass.Truncate.Errorf("rank %d and rank %d called %v with different counts", rank, s.rank, o.call.Kind)
	}
	if err != nil {
		o.fail(err, s.rank, 0)
	}
	return err == nil
}

func (o *operation) copyPosts(p *pass) bool {
	r, offset := &o.relay, o.relay.reading.offset
	for i := range p.from {
		s := &p.from[i]
		if n := r.chunk(&s.data, offset); n > 0 {
			piece := o.piece(p, s, r.posts[i], n)
			if piece == nil {
				return false
			}
			r.deliver(&s.data, piece, offset)
		}
	}
	return true
}

// deliver unpacks piece into dst from offset on.
func (r *relay) deliver(dst *area, piece []byte, offset int) {
	switch b := dst.buffer(); {
	case b.Type != nil:
		b.Scatter(piece, offset)
	case r.bypass:
		cpu.Bypass(b.Bytes()[offset:], piece)
	default:
		cpu.Overwrite(b.Bytes()[offset:], piece)
	}
}

func (o *operation) reducePosts(p *pass) bool {
	r, offset := &o.relay, o.relay.reading.offset
	n := r.chunk(&p.sum, offset)
	if n == 0 {
		return true
	}
	pieces, own := r.pieces[:len(p.from)], 0
	for i := range pieces {
		if s := &p.from[i]; s.rank == r.board.rank {
			pieces[i], own = s.data.bytes()[offset:offset+n], i
		} else if pieces[i] = o.piece(p, s, r.posts[i], n); pieces[i] == nil {
			return false
		}
	}
	o.fold(p.sum.bytes()[offset:offset+n], pieces)
	pieces[own] = nil // An idle plan must not keep the caller's memory alive.
	return true
}

// piece returns this rank's n bytes of a post. It fails and returns nil if they are out of reach.
func (o *operation) piece(p *pass, s *source, c *cell, n int) []byte {
	r, b, offset := &o.relay, o.relay.board, o.relay.reading.offset
	if c.medium != lent {
		return b.dataOf(c, s.rank)[s.part*r.pitch(offset):][:n]
	}
	data, mapping, err := b.host.Map(memory.Ref(c.where)+memory.Ref(p.loanOffset+offset), n)
	if err != nil {
		o.fail(err, s.rank, 0)
		return nil
	}
	r.borrowed = append(r.borrowed, mapping)
	return data
}

// dataOf returns the memory from the start of a post that is not a loan.
func (b *board) dataOf(c *cell, poster int) []byte {
	switch c.medium {
	case onShelf:
		return b.plots[poster][c.where:]
	case traded:
		return b.trade.slots[c.where]
	}
	return c.inline[:]
}
