package algorithm

import (
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// A tree moves data up and down the hierarchy of domains: first within each host and then
// between hosts, or the other way round. Data so enters or leaves each domain once.
//
// Long data is cut into lanes, which have different owners in each domain, so that many
// ranks share the copies, the reductions and the network. The owner of a lane in a domain
// also owns it in the child that it belongs to. In the other children their leaders do.
type tree struct {
	*Planner
	path   []*domain // from the top down to this rank alone
	lanes  int
	owners []int // of each lane in each domain of the path
}

const (
	maxLanes = 32
	// Below these lengths a lane costs more in latency than it saves in copies.
	minLaneOnHost = 512
	minLane       = 4 << 10
)

// lanesFor returns into how many lanes to cut a vector, of which a rank may hold several totals.
func (p *Planner) lanesFor(bytes, totals int) int {
	least := minLane
	if p.team.Placement().OneHost() {
		least = minLaneOnHost
	}
	lanes := min(bytes*totals/least, bytes/p.grain(), 2*p.team.Size, maxLanes)
	return 1 << (bits.Len(uint(max(lanes, 1))) - 1)
}

// grain returns the size of which the pieces of a vector are multiples.
func (p *Planner) grain() int {
	if plan.Reductions.Has(p.call.Kind) && segment.LineSize%p.call.Op.Unit != 0 {
		return p.call.Op.Unit
	}
	return segment.LineSize
}

// pathFrom returns the domains of this rank from top down, in one of its host's hierarchies.
func (p *Planner) pathFrom(top, inHost *domain) []*domain {
	p.path = p.path[:0]
	for d := top; ; d = d.children[d.childWith(p.team.Rank)] {
		if d.hosts == nil && d.level == nil && inHost != nil {
			d, inHost = inHost, nil
		}
		if p.path = append(p.path, d); d.children == nil {
			return p.path
		}
	}
}

func (d *domain) childWith(rank int) int {
	return slices.IndexFunc(d.children, func(child *domain) bool { return child.has(rank) })
}

func (p *Planner) ownHost() *host { return p.team.Placement().divided(p.team.Rank) }

// newTree returns a tree whose lanes have the given owners at the top of a path.
func (p *Planner) newTree(path []*domain, lanes int, top func(lane int) int) tree {
	t := tree{Planner: p, path: path, lanes: lanes, owners: p.owners[:0]}
	for lane := range lanes {
		owner := top(lane)
		for _, d := range path {
			owner = t.ownerIn(d, lane, owner)
			t.owners = append(t.owners, owner)
		}
	}
	p.owners = t.owners
	return t
}

// teamTree returns the tree of all ranks, in which root owns the first lane.
func (p *Planner) teamTree(inHost *domain, root, lanes int) tree {
	top := p.team.Placement().top()
	return p.newTree(p.pathFrom(top, inHost), lanes, func(lane int) int {
		if lane == 0 {
			return root
		}
		return top.leader(lane, lanes)
	})
}

// ownerIn returns the owner of a lane in a domain, given that in its parent.
func (t *tree) ownerIn(d *domain, lane, above int) int {
	if d.has(above) {
		return above
	}
	return d.leader(lane, t.lanes)
}

func (t *tree) owner(lane, depth int) int { return t.owners[lane*len(t.path)+depth] }

func (t *tree) owns(lane, depth int) bool { return t.owner(lane, depth) == t.team.Rank }

// bottom returns the depth of this rank alone.
func (t *tree) bottom() int { return len(t.path) - 1 }

func (t *tree) self() *domain { return t.path[t.bottom()] }

// stageAt returns the stage between a domain of the path and its children.
func (t *tree) stageAt(depth int, shapeOf func(*level) shape) stage {
	if l := t.path[depth].level; l != nil {
		return t.hostStage(shapeOf(l))
	}
	return t.messageStage()
}

// eachOtherChild visits the children of a domain of the path that this rank is not in.
func (t *tree) eachOtherChild(lane, depth int, visit func(i int, child *domain, owner int)) {
	for i, child := range t.path[depth].children {
		if !child.has(t.team.Rank) {
			visit(i, child, t.ownerIn(child, lane, t.owner(lane, depth)))
		}
	}
}

// A cargo is what passes between a domain and each of its children.
type cargo struct {
	// longest bounds the areas of a level.
	longest func(*level) int
	// sent and received return this rank's area for a child, in a lane.
	sent, received func(lane int, child *domain) plan.Area
}

// ascend has the owners in each child send to those in its parent, from the bottom up.
func (t *tree) ascend(c cargo) {
	for depth := t.bottom() - 1; depth >= 0; depth-- {
		s := t.stageAt(depth, func(l *level) shape { return shape{c.longest(l), t.lanes} })
		for lane := range t.lanes {
			if t.owns(lane, depth) {
				t.eachOtherChild(lane, depth, func(_ int, child *domain, owner int) { s.take(owner, lane, c.received(lane, child)) })
			} else if t.owns(lane, depth+1) {
				s.give(t.owner(lane, depth), lane, c.sent(lane, t.path[depth+1]))
			}
		}
		s.end()
	}
}

// compareOnHost sends only headers up a hierarchy of this rank's host, towards root if that is there.
// A rank that disagrees on the length, and so sends its data that way, then meets the others.
func (p *Planner) compareOnHost(inHost *domain, root int) {
	t := p.newTree(p.pathFrom(inHost, nil), 1, func(int) int { return root })
	empty := func(int, *domain) plan.Area { return plan.Area{} }
	t.ascend(cargo{func(*level) int { return 0 }, empty, empty})
}

// descend is ascend in reverse. Only the first lane carries empty areas.
func (t *tree) descend(c cargo) {
	for depth := range t.bottom() {
		s := t.stageAt(depth, func(l *level) shape { return shape{c.longest(l), t.lanes * l.children} })
		d := t.path[depth]
		for lane := range t.lanes {
			first := lane * len(d.children)
			if t.owns(lane, depth) {
				t.eachOtherChild(lane, depth, func(i int, child *domain, owner int) {
					if data := c.sent(lane, child); data.Size > 0 || lane == 0 {
						s.give(owner, first+i, data)
					}
				})
			} else if t.owns(lane, depth+1) {
				if data := c.received(lane, t.path[depth+1]); data.Size > 0 || lane == 0 {
					s.take(t.owner(lane, depth), first+d.childWith(t.team.Rank), data)
				}
			}
		}
		s.end()
	}
}

// A broadcast is data that goes from the owners of its lanes to all ranks.
type broadcast struct {
	data    func(lane int) plan.Area
	longest int
	// holder is a rank that has all the data already, or else -1.
	holder int
	// firstFrom is the depth at which the owners of the first lane have it.
	firstFrom int
}

// spread does a broadcast. An owner serves all its domains at once, so a stage is not
// a level, but the transfers that are as many hops from the top.
func (t *tree) spread(b broadcast) {
	host := slices.IndexFunc(t.path, func(d *domain) bool { return d.hosts == nil })
	for hop := range host {
		s := t.messageStage()
		t.spreadHop(s, &b, 0, host, hop, 0, t.lanes)
		s.end()
	}
	hops := t.bottom() - host
	if t.lanes == 1 && host == 0 {
		hops -= b.firstFrom
	}
	for lo := 0; lo < t.lanes && hops > 0; lo += maxLanes {
		hi := min(lo+maxLanes, t.lanes)
		sh := shape{b.longest, hi - lo}
		// In a segment the hops are phases of one exchange, so chunks follow each other down.
		pipelined := t.segmentHolds(sh, hops)
		for hop := range hops {
			s := t.messageStage()
			if pipelined {
				s = t.segmentStage(sh)
				s.phase.Dependent = hop > 0
			}
			t.spreadHop(s, &b, host, t.bottom(), hop, lo, hi)
			if pipelined && sh.parts == 1 && len(s.phase.Parts) > 0 && s.phase.Parts[0].Contiguous() {
				s.phase.ZeroCopy = s.phase.Parts[0]
			}
			if !pipelined || hop == hops-1 {
				s.end()
			}
		}
	}
}

// spreadHop adds the transfers of the lanes from lo up to hi that are so many hops below
// depth top, and above depth bottom.
func (t *tree) spreadHop(s stage, b *broadcast, top, bottom, hop, lo, hi int) {
	for lane := lo; lane < hi; lane++ {
		depth, hops := top, 0
		if lane == 0 {
			depth = max(top, b.firstFrom)
		}
		for ; depth < bottom && hops <= hop; depth++ {
			if hops == hop && t.owns(lane, depth) {
				t.eachOtherChild(lane, depth, func(_ int, _ *domain, owner int) {
					if owner != b.holder {
						s.give(owner, lane-lo, b.data(lane))
					}
				})
			}
			if from := t.owner(lane, depth); from != t.owner(lane, depth+1) {
				if hops == hop && t.owns(lane, depth+1) && t.team.Rank != b.holder {
					s.take(from, lane-lo, b.data(lane))
				}
				hops++
			}
		}
	}
}

// eachOtherLane visits the lanes that pass straight between their owners at the top and a
// root, if this rank is either.
func (t *tree) eachOtherLane(root int, atRoot, atOwner func(lane, peer int)) {
	for lane := range t.lanes {
		switch owner := t.owner(lane, 0); {
		case owner == root:
		case t.team.Rank == root:
			atRoot(lane, owner)
		case t.team.Rank == owner:
			atOwner(lane, root)
		}
	}
	t.wait()
}

// treeBcast has the root of long data scatter it to the owners of its lanes first. On one
// host there is no network to share, and the segment's pipeline does better.
func treeBcast(p *Planner) {
	root, lanes := p.call.Root, 1
	if !p.team.Placement().OneHost() && p.bytes >= longBcastFrom {
		lanes = p.lanesFor(p.bytes, 1)
	}
	t, g := p.teamTree(p.ownHost().byLocation, root, lanes), p.all()
	emit := func(data plan.Area) {
		pieces := evenly(data, lanes, p.grain())
		t.eachOtherLane(root,
			func(lane, owner int) { g.send(owner, pieces.of(lane)) },
			func(lane, root int) { g.receive(root, pieces.of(lane)) })
		t.spread(broadcast{data: pieces.of, longest: pieces.longest(), holder: root})
	}
	if lanes == 1 {
		emit(p.call.Recv.One())
	} else {
		p.bcastPacked(emit)
	}
}
