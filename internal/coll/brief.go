package coll

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
)

// Most blocking collectives are brief: one round on the board, of contiguous data too
// short to lend. Their time goes in instructions, so they get a path with no chunks,
// layouts or loans. It leaves the relay in a state from which the general path can go on.

// abbreviate marks the plan if it is brief, and reduces its areas to plain offsets.
func (p *planner) abbreviate() {
	r, c := &p.relay, p.call
	if len(p.steps) != 1 || !p.shared || r.rounds != 1 || p.ownMismatch != nil ||
		c.Send.First.Type != nil || c.Recv.First.Type != nil || varying.has(c.Kind) {
		return
	}
	s := &r.passes[0]
	if s.loan.size >= r.minLoan {
		return
	}
	p.brief = true
	for i := range s.give {
		s.give[i].flatten()
	}
	for i := range s.from {
		s.from[i].data.flatten()
	}
	s.keep.flatten()
	s.kept.flatten()
	s.sum.flatten()
}

func (a *area) flatten() {
	if a.size > 0 && a.index != wholeFirst {
		a.index, a.offset = wholeFirst, a.offset+a.index*a.blocks.Stride
	}
}

// flat returns the bytes of an area that is flattened and not empty. They lie in a
// buffer of the call, which the plan was checked against.
func (a *area) flat() []byte {
	return unsafe.Slice((*byte)(unsafe.Add(a.blocks.First.Base, a.offset)), a.size)
}

// dash runs a brief plan, and reports false if it has to wait for long.
func (o *operation) dash() bool {
	r, b := &o.relay, o.relay.board
	p, t, pitch := &r.passes[0], r.base, r.pitch(0)
	if len(p.give) > 0 {
		size := p.give[0].size
		if p.dealt {
			size = pitch * len(p.give)
		}
		c, room, where, medium := r.reserve(t, size, 0)
		if c == nil {
			return false
		}
		for i := range p.give {
			if a := &p.give[i]; a.size > 0 {
				cpu.Overwrite(room[i*pitch:], a.flat())
			}
		}
		b.seal(c, t, o.stamp, p.digest, where, medium)
	}
	r.step(&r.posting)
	if p.keep.size > 0 {
		cpu.Overwrite(p.kept.flat(), p.keep.flat())
	}

	for ; r.arrived < len(p.from); r.arrived++ {
		s := &p.from[r.arrived]
		if s.rank == b.rank {
			continue
		}
		c := b.await(t, s.rank)
		if c == nil || c.stamp != o.stamp || c.digest != s.digest || c.medium == lent {
			return false
		}
		r.posts[r.arrived] = c
	}
	if p.sum.blocks == nil {
		for i := range p.from {
			if s := &p.from[i]; s.data.size > 0 {
				cpu.Overwrite(s.data.flat(), b.dataOf(r.posts[i], s.rank)[s.part*pitch:])
			}
		}
	} else if n := p.sum.size; n > 0 {
		if len(p.from) == 2 {
			o.call.Op.Apply(p.sum.flat(), r.operand(&p.from[0], r.posts[0], pitch, n), r.operand(&p.from[1], r.posts[1], pitch, n))
		} else {
			o.reducePosts(p) // It fails only on loans.
		}
	}
	r.finishRound(p, t)
	return true
}

func (r *relay) operand(s *source, c *cell, pitch, n int) []byte {
	if s.rank == r.board.rank {
		return s.data.flat()[:n]
	}
	return r.board.dataOf(c, s.rank)[s.part*pitch:][:n]
}

// await is find, with as much patience as needs no thought about who has which CPU.
func (b *board) await(t ticket, rank int) *cell {
	if b.crowded {
		return b.find(t, rank)
	}
	for range doubtPolls {
		if c := b.find(t, rank); c != nil {
			return c
		}
		cpu.Pause()
	}
	return nil
}
