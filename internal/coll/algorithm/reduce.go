package algorithm

import "github.com/covey-mpi/covey/internal/coll/plan"

// The reductions climb the fixed tree level by level. At level d, aligned runs
// of d ranks have been reduced, and merge in pairs. The left run of a pair is
// always full; the right one may be short or missing.

// A merge is the pair of runs that a rank belongs to at one level.
type merge struct{ lo, mid, hi int }

func (g subgroup) mergeAt(d int) merge {
	lo := g.rank &^ (2*d - 1)
	return merge{lo, min(lo+d, g.size), min(lo+2*d, g.size)}
}

// right returns the size of the right run.
func (m merge) right() int { return m.hi - m.mid }

// reduceTo reduces in to root's out. The root holds the result of each run that
// it is in, and the first rank that of any other.
func (g subgroup) reduceTo(root int, out, in plan.Area) {
	holder := func(lo, hi int) int {
		if lo <= root && root < hi {
			return root
		}
		return lo
	}
	sum := in
	for d := 1; d < g.size; d *= 2 {
		m := g.mergeAt(d)
		if m.right() == 0 {
			continue
		}
		if next := holder(m.lo, m.hi); next != g.rank {
			g.send(next, sum)
			g.wait()
			return
		}
		if out.Blocks == nil {
			out = g.temp(in.Size)
		}
		if g.rank < m.mid {
			g.recvReduce(holder(m.mid, m.hi), out, sum)
		} else {
			g.recvReduce(m.lo, out, sum)
		}
		g.wait()
		sum = out
	}
	g.copy(out, sum)
}

// recursiveDoubling has each pair of runs swap their results, rank by rank.
func (g subgroup) recursiveDoubling(out, in plan.Area) {
	merges := 0
	for d := 1; d < g.size; d *= 2 {
		merges += min(g.mergeAt(d).right(), 1)
	}
	// A result cannot replace the operand that is being sent, so they alternate.
	sum, targets := in, [2]plan.Area{out}
	for d := 1; d < g.size; d *= 2 {
		m := g.mergeAt(d)
		if m.right() == 0 {
			continue
		}
		merges--
		which := merges % 2
		if targets[which] == sum {
			which ^= 1
		}
		if targets[which].Blocks == nil {
			targets[which] = g.temp(in.Size)
		}
		if partner := g.rank ^ d; partner < m.hi {
			g.send(partner, sum)
			g.recvReduce(partner, targets[which], sum)
			g.wait()
		}
		if sum = targets[which]; g.rank < m.mid {
			g.fillRun(m, sum)
		}
	}
	g.copy(out, sum)
}

// fillRun passes the result of a merge to the ranks of the left run that had no partner.
func (g subgroup) fillRun(m merge, sum plan.Area) {
	for have := m.right(); m.lo+have < m.mid; have *= 2 {
		if i := g.rank - m.lo; i < have && g.rank+have < m.mid {
			g.send(g.rank+have, sum)
		} else if have <= i && i < 2*have {
			g.receive(g.rank-have, sum)
			g.wait()
		}
	}
	g.wait()
}

func reduceBinomial(p *Planner) { p.all().reduceTo(p.call.Root, p.out, p.in) }

func allreduceRecursiveDoubling(p *Planner) { p.all().recursiveDoubling(p.out, p.in) }

func reduceScatterRecursiveDoubling(p *Planner) {
	sum := p.temp(p.bytes)
	p.all().recursiveDoubling(sum, p.in)
	p.copy(p.out, p.shares().over(sum).of(p.team.Rank))
}

// scanRecursiveDoubling puts the total of each left run in front of the prefixes of the
// right one, which is how the fixed tree over a prefix associates.
func scanRecursiveDoubling(p *Planner) {
	g := p.all()
	prefix, total := p.in, p.in
	if p.call.Kind == plan.Exscan {
		prefix = plan.Area{}
	}
	theirs, ownTotal := p.temp(p.bytes), p.temp(p.bytes)
	for d := 1; d < g.size; d *= 2 {
		partner := g.rank ^ d
		if partner >= g.size {
			continue
		}
		onRight, totalNeeded := partner < g.rank, g.mergeAt(d).hi < g.size
		if !onRight || totalNeeded {
			g.send(partner, total)
		}
		if onRight || totalNeeded {
			g.receive(partner, theirs)
		}
		g.wait()
		if totalNeeded {
			if onRight {
				p.reduce(ownTotal, theirs, total)
			} else {
				p.reduce(ownTotal, total, theirs)
			}
			total = ownTotal
		}
		if onRight {
			if prefix.Blocks == nil {
				p.copy(p.out, theirs)
			} else {
				p.reduce(p.out, theirs, prefix)
			}
			prefix = p.out
		}
	}
	if prefix.Blocks != nil {
		p.copy(p.out, prefix)
	}
}
