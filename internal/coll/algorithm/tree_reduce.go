package algorithm

import (
	"math/bits"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// A reduction climbs a tree in the fixed order, wherever its ranks are: each domain combines
// the whole subtrees that it holds, and passes on one total for each. A barrier is a
// reduction of nothing.
type reduction struct {
	tree
	// The reduction is of the chunk of the vector from start on.
	start   int
	operand partition // this rank's, by lane
	// totals has those that this rank has received or computed, or will have by the end of the stage.
	totals map[totalKey]plan.Area
	rooms  [maxLanes]plan.Area
}

// A totalKey names the total of a subtree in a lane.
type totalKey struct {
	lane int
	subtree
}

// treeChunk returns how many bytes of the vector climb the tree at a time, which bounds the scratch memory.
func (p *Planner) treeChunk() int {
	chunk := p.team.Chunk / ((p.team.Placement().widest() + maxLanes - 1) / maxLanes)
	if plan.Scans.Has(p.call.Kind) { // A rank also keeps the totals that precede each subtree.
		chunk /= bits.Len(uint(p.team.Size))
	}
	return chunk
}

func (p *Planner) reductionLanes(bytes int) int {
	return p.lanesFor(bytes, max(p.team.Placement().widest()/networkRadix, 1))
}

// hostForReduction returns the hierarchy of this rank's host to climb. Parts whose ranks are
// scattered can combine little, and would hold too many totals of a long vector.
func (p *Planner) hostForReduction(root int) *domain {
	h, chunk := p.ownHost(), p.treeChunk()
	if bytes := min(p.bytes, chunk); h.byRank == h.byLocation || bytes/p.reductionLanes(bytes)*h.totals <= chunk {
		return h.byLocation
	}
	p.compareOnHost(h.byLocation, root)
	return h.byRank
}

// reduceInChunks calls emit for each chunk of the vector.
func (p *Planner) reduceInChunks(root int, emit func(r *reduction)) {
	if p.reduction == nil {
		p.reduction = &reduction{totals: map[totalKey]plan.Area{}}
	}
	r, inHost := p.reduction, p.hostForReduction(root)
	p.eachChunk(p.treeChunk(), func(lo, hi int) {
		lanes := p.reductionLanes(hi - lo)
		clear(r.totals)
		*r = reduction{tree: p.teamTree(inHost, root, lanes), start: lo, operand: evenly(p.in.Part(lo, hi), lanes, p.grain()), totals: r.totals}
		for lane := range lanes {
			r.totals[totalKey{lane, leaf(p.team.Rank)}] = r.operand.of(lane)
		}
		emit(r)
	})
}

func (r *reduction) length(lane int) int { return r.operand.of(lane).Size }

// output returns where a lane of a whole result belongs.
func (r *reduction) output(lane int) plan.Area {
	return r.out.Part(r.start+r.operand.cut(lane), r.start+r.operand.cut(lane+1))
}

// totalInto emits the steps that put the total of a subtree in dst, from those that this rank has.
func (r *reduction) totalInto(dst plan.Area, lane int, t subtree) {
	if dst.Size == 0 {
		return
	}
	s, top := &r.local, r.top
	s.Sources, s.Merges, s.Reductions = s.Sources[:0], s.Merges[:0], s.Reductions[:0]
	temporaries := r.temp(dst.Size * fold(s, dst, t, func(t subtree) (plan.Source, bool) {
		data, found := r.totals[totalKey{lane, t}]
		return plan.Source{Data: data}, found
	}))
	area := func(i int) plan.Area {
		switch {
		case i == segment.Result:
			return dst
		case i < segment.Result:
			return row(temporaries, segment.Temporary(i), dst.Size)
		}
		return s.Sources[i].Data
	}
	for _, m := range s.Merges {
		r.reduce(area(m.Dst), area(m.Left), area(m.Right))
	}
	if r.top = top; len(s.Merges) == 0 {
		r.copy(dst, area(0))
	}
}

func row(a plan.Area, i, size int) plan.Area { return a.Part(i*size, (i+1)*size) }

// bundle returns the totals of some subtrees, one after another.
func (r *reduction) bundle(lane int, subtrees []subtree) plan.Area {
	size := r.length(lane)
	if data, found := r.laidOut(lane, subtrees, size); found {
		return data
	}
	data := r.temp(len(subtrees) * size)
	for i, t := range subtrees {
		r.totalInto(row(data, i, size), lane, t)
		r.totals[totalKey{lane, t}] = row(data, i, size)
	}
	return data
}

// laidOut returns a bundle that this rank has already.
func (r *reduction) laidOut(lane int, subtrees []subtree, size int) (data plan.Area, found bool) {
	for i, t := range subtrees {
		total, found := r.totals[totalKey{lane, t}]
		if i == 0 {
			data = total.Part(0, len(subtrees)*size)
		}
		if !found || total != row(data, i, size) {
			return data, false
		}
	}
	return data, true
}

// expect returns room for a bundle, whose totals this rank has once the stage has ended.
func (r *reduction) expect(lane int, subtrees []subtree) plan.Area {
	size := r.length(lane)
	data := r.temp(len(subtrees) * size)
	for i, t := range subtrees {
		r.totals[totalKey{lane, t}] = row(data, i, size)
	}
	return data
}

// climb puts the result of each lane in result(lane), on its owner at the top. If the first
// lane is exchanged, all its owners just below get it, which saves a hop on the way down.
func (r *reduction) climb(exchanged bool, result func(lane int) plan.Area) {
	gets := func(lane, depth int) bool {
		return r.owns(lane, depth) || exchanged && lane == 0 && depth == 0 && r.owns(0, 1)
	}
	for depth := r.bottom() - 1; depth >= 0; depth-- {
		s := r.stageAt(depth, func(l *level) shape { return shape{r.operand.longest(), r.lanes * l.subtrees} })
		for lane := range r.lanes {
			switch {
			case !r.owns(lane, depth+1) || len(r.path[depth].children) == 1:
				continue
			case exchanged && lane == 0 && depth == 0:
				r.eachOtherChild(lane, depth, func(_ int, _ *domain, owner int) { r.giveTotals(s, owner, lane, depth) })
			case !r.owns(lane, depth):
				r.giveTotals(s, r.owner(lane, depth), lane, depth)
			}
			if gets(lane, depth) {
				r.takeTotals(s, lane, depth, result)
			}
		}
		// Even a rank with nothing to give posts its header, for one that disagrees and so waits for it.
		if s.phase != nil && r.rounds == 0 && len(s.phase.Parts) == 0 {
			s.phase.Parts = append(s.phase.Parts, plan.Area{})
		}
		s.end()
	}
	for lane := range r.lanes {
		if all := (subtree{0, r.team.Size}); gets(lane, 0) {
			r.totalInto(result(lane), lane, all)
		}
	}
}

// giveTotals sends those of this rank's child of a domain. Each is a part of its own in
// a segment, so that a chunk has the same elements of all.
func (r *reduction) giveTotals(s stage, to, lane, depth int) {
	subtrees := r.path[depth+1].subtrees
	if s.phase == nil {
		s.give(to, lane, r.bundle(lane, subtrees))
		return
	}
	for i := range subtrees {
		s.give(to, lane*len(subtrees)+i, r.bundle(lane, subtrees[i:i+1]))
	}
}

// takeTotals gets those of the other children of a domain. In a segment they are combined
// as they are read. Otherwise that waits until the result is needed.
func (r *reduction) takeTotals(s stage, lane, depth int, result func(lane int) plan.Area) {
	d := r.path[depth]
	if s.phase == nil {
		r.eachOtherChild(lane, depth, func(_ int, child *domain, owner int) { s.take(owner, lane, r.expect(lane, child.subtrees)) })
		return
	}
	find := func(t subtree) (plan.Source, bool) {
		child := d.children[d.childWith(t.lo)]
		i, _ := findSubtree(child.subtrees, t.lo)
		if child.subtrees[i] != t {
			return plan.Source{}, false
		}
		if child.has(r.team.Rank) {
			return s.source(r.team.Rank, 0, r.bundle(lane, child.subtrees[i:i+1])), true
		}
		return s.source(r.ownerIn(child, lane, r.owner(lane, depth)), lane*len(child.subtrees)+i, plan.Area{}), true
	}
	for _, t := range d.subtrees {
		if holds(r.path[depth+1].subtrees, t) {
			continue
		}
		var dst plan.Area
		if depth == 0 {
			dst = result(lane)
		} else {
			dst = r.temp(r.length(lane))
		}
		r.temporaries = max(r.temporaries, fold(s.phase, dst, t, find))
		r.totals[totalKey{lane, t}] = dst
	}
}

// holds reports whether t is one of some subtrees, which are in order.
func holds(subtrees []subtree, t subtree) bool {
	i, found := findSubtree(subtrees, t.lo)
	return found && subtrees[i] == t
}

func treeAllreduce(p *Planner) {
	p.reduceInChunks(0, func(r *reduction) {
		r.climb(true, r.output)
		r.spread(broadcast{data: r.output, longest: r.operand.longest(), holder: -1, firstFrom: 1})
	})
}

// room returns scratch memory for the result of a lane, the same at each call.
func (r *reduction) room(lane int) plan.Area {
	if r.rooms[lane].Blocks == nil {
		r.rooms[lane] = r.temp(r.length(lane))
	}
	return r.rooms[lane]
}

func treeReduce(p *Planner) {
	root, g := p.call.Root, p.all()
	p.reduceInChunks(root, func(r *reduction) {
		result := func(lane int) plan.Area {
			if p.isRoot() {
				return r.output(lane)
			}
			return r.room(lane)
		}
		r.climb(false, result)
		r.eachOtherLane(root,
			func(lane, owner int) { g.receive(owner, result(lane)) },
			func(lane, root int) { g.send(root, result(lane)) })
	})
}

// treeReduceScatter passes down to each domain the part of the result from its first
// rank's share to its last one's.
func treeReduceScatter(p *Planner) {
	shares := p.shares()
	p.hashLengths(func(rank int) int { return shares.of(rank).Size })
	p.reduceInChunks(0, func(r *reduction) {
		// wanted returns the part of a lane that a domain wants, as offsets in the lane.
		wanted := func(lane int, d *domain) (lo, hi int) {
			start := r.start + r.operand.cut(lane)
			within := func(rank int) int { return min(max(shares.cut(rank)-start, 0), r.length(lane)) }
			return within(d.subtrees[0].lo), within(d.subtrees[len(d.subtrees)-1].hi)
		}
		data := func(lane int, d *domain) plan.Area {
			if lo, hi := wanted(lane, d); lo < hi {
				return r.room(lane).Part(lo, hi)
			}
			return plan.Area{}
		}
		r.climb(false, r.room)
		r.descend(cargo{func(*level) int { return r.operand.longest() }, data, data})
		for lane := range r.lanes {
			if lo, hi := wanted(lane, r.self()); lo < hi {
				start := r.start + r.operand.cut(lane) - shares.cut(p.team.Rank)
				p.copy(p.out.Part(start+lo, start+hi), data(lane, r.self()))
			}
		}
	})
}

// treeScan passes down to each domain the totals that precede its subtrees. The owners
// keep all that they receive on the way up, since some of those are inside a domain.
func treeScan(p *Planner) {
	depth := bits.Len(uint(p.team.Size))
	p.reduceInChunks(0, func(r *reduction) {
		r.ascend(cargo{
			longest:  func(l *level) int { return l.subtrees * r.operand.longest() },
			sent:     func(lane int, d *domain) plan.Area { return r.bundle(lane, d.subtrees) },
			received: func(lane int, d *domain) plan.Area { return r.expect(lane, d.subtrees) },
		})
		before := func(d *domain) []subtree {
			p.subtrees = appendPredecessors(p.subtrees[:0], d.subtrees)
			return p.subtrees
		}
		r.descend(cargo{
			longest:  func(l *level) int { return depth * l.subtrees * r.operand.longest() },
			sent:     func(lane int, d *domain) plan.Area { return r.bundle(lane, before(d)) },
			received: func(lane int, d *domain) plan.Area { return r.expect(lane, before(d)) },
		})
		prefix := subtree{0, p.team.Rank}
		if p.call.Kind == plan.Scan {
			prefix.hi++
		}
		for lane := 0; lane < r.lanes && prefix.hi > 0; lane++ {
			r.totalInto(r.output(lane), lane, prefix)
		}
	})
}
