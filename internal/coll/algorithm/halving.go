package algorithm

import (
	"math/bits"

	"github.com/covey-mpi/covey/internal/coll/plan"
)

// Recursive halving (Rabenseifner) halves a long vector at each level of the fixed tree, so that
// no rank moves more than about twice the vector. The result of a run lies in
// pieces on its owners: as many of its first ranks as make a power of two.

func ownersAmong(ranks int) int { return 1 << (bits.Len(uint(ranks)) - 1) }

// piece returns the part of vector that owner i of n holds. The low digits of i
// decide the coarse cuts, so that pieces nest from one level to the next.
func (g subgroup) piece(vector plan.Area, i, n int) plan.Area {
	position := int(bits.Reverse(uint(i)) >> (bits.UintSize - bits.TrailingZeros(uint(n))))
	return evenly(vector, n, g.call.Op.Unit).of(position)
}

// eachTransfer visits the pieces that move in one merge. It calls giveUp for each that
// this rank sends, with its new owner, and keep for the one that this rank reduces, with
// the rank that has the other operand.
func (g subgroup) eachTransfer(d int, giveUp, keep func(peer, i, n int)) {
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
func (g subgroup) halve(work, in plan.Area) {
	sum := in
	for d := 1; d < g.size; d *= 2 {
		target := sum
		g.eachTransfer(d,
			func(peer, i, n int) { g.send(peer, g.piece(sum, i, n)) },
			func(peer, i, n int) {
				target = work
				g.recvReduce(peer, g.piece(work, i, n), g.piece(sum, i, n))
			})
		g.wait()
		sum = target
	}
	if g.size == 1 {
		g.copy(work, in)
	}
}

func allreduceRecursiveHalving(p *Planner) {
	g := p.all()
	g.halve(p.out, p.in)
	for d := 1 << bits.Len(uint(g.size-1)) / 2; d > 0; d /= 2 {
		g.eachTransfer(d,
			func(peer, i, n int) { g.receive(peer, g.piece(p.out, i, n)) },
			func(peer, i, n int) { g.send(peer, g.piece(p.out, i, n)) })
		g.wait()
	}
}

// deliver moves the owners' pieces of work to out on the ranks that want them.
func (g subgroup) deliver(work, out plan.Area, wanted func(rank int) plan.Area) {
	owners := ownersAmong(g.size)
	overlap := func(a, b plan.Area) (lo, hi int) {
		return max(a.Offset, b.Offset) - work.Offset, min(a.Offset+a.Size, b.Offset+b.Size) - work.Offset
	}
	mine := wanted(g.rank)
	start := mine.Offset - work.Offset
	var keptLo, keptHi int
	for rank := range g.size {
		if g.rank < owners && rank != g.rank {
			if lo, hi := overlap(g.piece(work, g.rank, owners), wanted(rank)); lo < hi {
				g.send(rank, work.Part(lo, hi))
			}
		}
		if rank >= owners {
			continue
		}
		if lo, hi := overlap(g.piece(work, rank, owners), mine); lo < hi && rank == g.rank {
			keptLo, keptHi = lo, hi
		} else if lo < hi {
			g.receive(rank, out.Part(lo-start, hi-start))
		}
	}
	if keptLo < keptHi {
		g.copy(out.Part(keptLo-start, keptHi-start), work.Part(keptLo, keptHi))
	}
}

func reduceRecursiveHalving(p *Planner) {
	g, work := p.all(), p.out
	if !p.isRoot() {
		work = p.temp(p.bytes)
	}
	g.halve(work, p.in)
	g.deliver(work, p.out, func(rank int) plan.Area {
		if rank == p.call.Root {
			return work
		}
		return work.Part(0, 0)
	})
}

func reduceScatterRecursiveHalving(p *Planner) {
	g, work := p.all(), p.temp(p.bytes)
	g.halve(work, p.in)
	g.deliver(work, p.out, p.shares().over(work).of)
}
