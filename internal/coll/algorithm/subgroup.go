package algorithm

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/transport"
)

// A subgroup is some of a team's ranks, numbered from zero, among which an
// algorithm exchanges messages.
type subgroup struct {
	*Planner
	rank, size int

	// Member i is list[j], or else j, for j = (i+shift) mod size.
	list   []int
	shift  int
	remote bool
}

// all returns the subgroup of the local group.
func (p *Planner) all() subgroup {
	return subgroup{Planner: p, rank: p.team.Rank, size: p.team.Size}
}

// peers returns the ranks that have a block in the call.
func (p *Planner) peers() subgroup {
	return subgroup{Planner: p, rank: p.team.Rank, size: p.team.Peers, remote: p.team.Inter}
}

// from renumbers g so that root is its rank 0.
func (g subgroup) from(root int) subgroup {
	g.shift, g.rank = g.wrap(g.shift+root), g.wrap(g.rank-root)
	return g
}

// wrap returns i modulo the size, for i within one size of the range.
func (g subgroup) wrap(i int) int {
	switch {
	case i < 0:
		return i + g.size
	case i >= g.size:
		return i - g.size
	}
	return i
}

// member returns the team's rank for one of g's.
func (g subgroup) member(i int) int {
	i = g.wrap(i + g.shift)
	if g.list != nil {
		return g.list[i]
	}
	return i
}

func (g subgroup) send(to int, data plan.Area) {
	g.message(plan.Step{Action: plan.Send, Remote: g.remote, Peer: g.member(to), Left: data})
}

func (g subgroup) receive(from int, data plan.Area) {
	g.message(plan.Step{Action: plan.Recv, Remote: g.remote, Peer: g.member(from), Dst: data})
}

// recvReduce reduces mine with a message into dst, by the next wait. The lower
// rank's operand is on the left. No message in flight may be reading dst.
func (g subgroup) recvReduce(from int, dst, mine plan.Area) {
	peerLeft := from < g.rank
	if op := g.call.Op; transport.Grain%op.Unit == 0 && !op.CallerOnly {
		g.message(plan.Step{Action: plan.RecvReduce, Peer: g.member(from), PeerLeft: peerLeft, Dst: dst, Left: mine})
		return
	}
	// The message cannot be reduced piece by piece as it arrives.
	theirs := dst
	if dst == mine {
		theirs = g.receivedOperand(dst.Size)
	}
	g.receive(from, theirs)
	if peerLeft {
		mine, theirs = theirs, mine
	}
	g.deferred = append(g.deferred, plan.Step{Action: plan.LocalReduce, Op: g.call.Op, Dst: dst, Left: mine, Right: theirs})
}

// A partition divides a contiguous area among ranks.
type partition struct {
	whole plan.Area
	cuts  []int // where each rank's part starts, and the last ends; nil for even parts

	// Even parts are multiples of grain, so the last ones may be short or empty.
	parts, grain int
}

// evenly divides whole into nearly equal parts of whole units.
func evenly(whole plan.Area, parts, unit int) partition {
	return partition{whole: whole, parts: parts, grain: unit}
}

func (p partition) cut(i int) int {
	if p.cuts != nil {
		return p.cuts[i]
	}
	grains := (p.whole.Size + p.grain - 1) / p.grain
	return min(grains*i/p.parts*p.grain, p.whole.Size)
}

// span returns the parts of the ranks from lo up to hi.
func (p partition) span(lo, hi int) plan.Area { return p.whole.Part(p.cut(lo), p.cut(hi)) }

func (p partition) of(rank int) plan.Area { return p.span(rank, rank+1) }

// longest bounds the size of even parts.
func (p partition) longest() int {
	grains := (p.whole.Size + p.grain - 1) / p.grain
	return min((grains+p.parts-1)/p.parts*p.grain, p.whole.Size)
}

// over returns the same division of another area.
func (p partition) over(whole plan.Area) partition {
	p.whole = whole
	return p
}

// cutsOf returns the cuts between n parts of the given sizes.
func (p *Planner) cutsOf(n int, size func(i int) int) []int {
	first := len(p.cuts)
	p.cuts = append(p.cuts, 0)
	for i := range n {
		p.cuts = append(p.cuts, p.cuts[first+i]+size(i))
	}
	return p.cuts[first:]
}
