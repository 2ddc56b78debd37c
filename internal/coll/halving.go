package coll

import "math/bits"

// The reductions of long vectors halve at each level of the fixed tree, so that
// no rank moves more than about twice the vector. The result of a run lies in
// pieces on its owners: as many of its first ranks as make a power of two.

func ownersAmong(ranks int) int { return 1 << (bits.Len(uint(ranks)) - 1) }

// piece returns the part of vector that owner i of n holds. The low digits of i
// decide the coarse cuts, so that pieces nest from one level to the next.
func (g party) piece(vector area, i, n int) area {
	position := int(bits.Reverse(uint(i)) >> (bits.UintSize - bits.TrailingZeros(uint(n))))
	return evenly(vector, n, g.call.Op.Unit).of(position)
}

// eachHandover visits the pieces that change hands in one merge: those that this
// rank gives up, with their new owner, and the one that it keeps, with the rank
// that holds the other operand.
func (g party) eachHandover(d int, giveUp, keep func(peer, i, n int)) {
	m := g.mergeAt(d)
	if m.right() == d {
		giveUp(g.rank^d, g.rank^d-m.lo, 2*d)
		keep(g.rank^d, g.rank-m.lo, 2*d)
		return
	}
	if m.right() == 0 {
		return
	}
	// A short right run hands all that it has to the left one.
	owners := ownersAmong(m.right())
	if i := g.rank - m.lo; i < d {
		keep(m.mid+i%owners, i, d)
	} else if i -= d; i < owners {
		for ; i < d; i += owners {
			giveUp(m.lo+i, i, d)
		}
	}
}

// halve leaves the reduction of in on the owners, each in its piece of work.
func (g party) halve(work, in area) {
	sum := in
	for d := 1; d < g.size; d *= 2 {
		target := sum
		g.eachHandover(d,
			func(peer, i, n int) { g.send(peer, g.piece(sum, i, n)) },
			func(peer, i, n int) {
				target = work
				g.absorb(peer, g.piece(work, i, n), g.piece(sum, i, n))
			})
		g.wait()
		sum = target
	}
	if g.size == 1 {
		g.copy(work, in)
	}
}

func allreduceByHalving(p *planner) {
	g := p.all()
	g.halve(p.out, p.in)
	for d := 1 << bits.Len(uint(g.size-1)) / 2; d > 0; d /= 2 {
		g.eachHandover(d,
			func(peer, i, n int) { g.receive(peer, g.piece(p.out, i, n)) },
			func(peer, i, n int) { g.send(peer, g.piece(p.out, i, n)) })
		g.wait()
	}
}

// deliver moves the owners' pieces of work to out on the ranks that want them.
func (g party) deliver(work, out area, wanted func(rank int) area) {
	owners := ownersAmong(g.size)
	overlap := func(a, b area) (lo, hi int) {
		return max(a.offset, b.offset) - work.offset, min(a.offset+a.size, b.offset+b.size) - work.offset
	}
	mine := wanted(g.rank)
	start := mine.offset - work.offset
	var keptLo, keptHi int
	for rank := range g.size {
		if g.rank < owners && rank != g.rank {
			if lo, hi := overlap(g.piece(work, g.rank, owners), wanted(rank)); lo < hi {
				g.send(rank, work.part(lo, hi))
			}
		}
		if rank >= owners {
			continue
		}
		if lo, hi := overlap(g.piece(work, rank, owners), mine); lo < hi && rank == g.rank {
			keptLo, keptHi = lo, hi
		} else if lo < hi {
			g.receive(rank, out.part(lo-start, hi-start))
		}
	}
	if keptLo < keptHi {
		g.copy(out.part(keptLo-start, keptHi-start), work.part(keptLo, keptHi))
	}
}

func reduceByHalving(p *planner) {
	g, work := p.all(), p.out
	if !p.isRoot() {
		work = p.temp(p.bytes)
	}
	g.halve(work, p.in)
	g.deliver(work, p.out, func(rank int) area {
		if rank == p.call.Root {
			return work
		}
		return work.part(0, 0)
	})
}

func reduceScatterByHalving(p *planner) {
	g, work := p.all(), p.temp(p.bytes)
	g.halve(work, p.in)
	g.deliver(work, p.out, p.shares().over(work).of)
}
