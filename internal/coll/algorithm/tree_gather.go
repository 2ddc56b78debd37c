package algorithm

import "github.com/covey-mpi/covey/internal/coll/plan"

// The gathers and scatters move the blocks of a domain as one area, in the order of the placement.

// blockTree returns the tree of one lane from top down, whose domains keep that order.
func (p *Planner) blockTree(top *domain, root int) tree {
	return p.newTree(p.pathFrom(top, p.ownHost().byRank), 1, func(int) int { return root })
}

// largestOwned returns the largest domain in which this rank owns the first lane.
func (t *tree) largestOwned() *domain {
	depth := 0
	for !t.owns(0, depth) {
		depth++
	}
	return t.path[depth]
}

// A blockRoom holds a block of one size for each rank of a domain.
type blockRoom struct {
	plan.Area
	*domain
	size int
}

// of returns the blocks of a domain within the room's.
func (r blockRoom) of(_ int, d *domain) plan.Area {
	first := d.first - r.first
	return r.Part(first*r.size, (first+len(d.ranks))*r.size)
}

func (r blockRoom) longest(l *level) int { return l.ranks * r.size }

// run returns the blocks of some ranks as one area. That is scratch memory, unless they lie so already.
func (p *Planner) run(blocks *plan.Blocks, ranks []int) (run plan.Area, staged bool) {
	size, staged := blocks.First.Size, !blocks.Dense()
	for i, rank := range ranks {
		staged = staged || rank != ranks[0]+i
	}
	if staged {
		return p.temp(len(ranks) * size), true
	}
	return blocks.Leading(p.team.Size).Part(ranks[0]*size, (ranks[0]+len(ranks))*size), false
}

// packedRun returns the data of some ranks' blocks as one area.
func (p *Planner) packedRun(blocks *plan.Blocks, ranks []int) plan.Area {
	run, staged := p.run(blocks, ranks)
	for i := 0; staged && i < len(ranks); i++ {
		p.copy(row(run, i, blocks.First.Size), blocks.Block(ranks[i]))
	}
	return run
}

// unpackRun delivers the blocks of some ranks from the scratch memory of a run.
func (p *Planner) unpackRun(blocks *plan.Blocks, ranks []int, run plan.Area) {
	for i := 0; run.Blocks != blocks && i < len(ranks); i++ {
		p.copy(blocks.Block(ranks[i]), row(run, i, blocks.First.Size))
	}
}

// rootsBlocks reports whether the root's blocks can serve as the room of a tree. If they are of
// the wrong size, the collective fails.
func (p *Planner) rootsBlocks(blocks *plan.Blocks, own plan.Area) bool {
	return p.isRoot() && p.sameSize(blocks.Block(p.team.Rank), own)
}

func treeGather(p *Planner) {
	t, recv := p.blockTree(p.team.Placement().top(), p.call.Root), &p.call.Recv
	room := blockRoom{domain: t.largestOwned(), size: p.bytes}
	switch {
	case p.rootsBlocks(recv, p.contribution()):
		room.Area, _ = p.run(recv, room.ranks)
	case room.domain == t.self():
		room.Area = p.contribution()
	default:
		room.Area = p.temp(len(room.ranks) * p.bytes)
	}
	p.enterOwn(room.of(0, t.self()))
	if t.ascend(cargo{room.longest, room.of, room.of}); p.isRoot() {
		p.unpackRun(recv, room.ranks, room.Area)
	}
}

func treeScatter(p *Planner) {
	t := p.blockTree(p.team.Placement().top(), p.call.Root)
	room := blockRoom{domain: t.largestOwned(), size: p.bytes}
	switch {
	case p.rootsBlocks(&p.call.Send, p.portion()):
		room.Area = p.packedRun(&p.call.Send, room.ranks)
	case room.domain == t.self():
		room.Area = p.portion()
	default:
		room.Area = p.temp(len(room.ranks) * p.bytes)
	}
	if t.descend(cargo{room.longest, room.of, room.of}); !p.call.InPlace {
		p.copy(p.portion(), room.of(0, t.self()))
	}
}

// raggedTree returns the tree of a Gatherv or Scatterv, which carries a ragged part for each rank.
// Blocks that do not fit there are left to messages.
func (p *Planner) raggedTree() (tree, blockRoom) {
	const allParts, least, most = 256 << 10, 64, 512
	t, size := p.blockTree(p.team.Placement().top(), p.call.Root), min(max(allParts/p.team.Size&^(least-1), least), most)
	d := t.largestOwned()
	p.shortestMessage = size - plan.DescriptorSize + 1
	return t, blockRoom{p.temp(len(d.ranks) * size), d, size}
}

func treeGatherv(p *Planner) {
	t, room := p.raggedTree()
	p.packRagged(room.of(0, t.self()), p.contribution())
	t.ascend(cargo{room.longest, room.of, room.of})
	for i := 0; p.isRoot() && i < len(room.ranks); i++ {
		if rank := room.ranks[i]; rank != p.team.Rank {
			p.unpackRagged(p.recvBlock(rank), row(room.Area, i, room.size), rank)
		}
	}
	gatherLinear(p)
}

func treeScatterv(p *Planner) {
	t, room := p.raggedTree()
	for i := 0; p.isRoot() && i < len(room.ranks); i++ {
		p.packRagged(row(room.Area, i, room.size), p.call.Send.Block(room.ranks[i]))
	}
	if t.descend(cargo{room.longest, room.of, room.of}); !p.isRoot() {
		p.unpackRagged(p.portion(), room.of(0, t.self()), p.call.Root)
	}
	scatterLinear(p)
}

// allgatherByLeaders gathers each host's blocks at its first rank. These exchange them by
// Bruck's algorithm, and broadcast the result on their hosts.
func allgatherByLeaders(p *Planner) {
	where, h := p.team.Placement(), p.ownHost()
	p.hashBlockLengths()
	room := p.gatherBuffer(where.order)
	data := func(_ int, d *domain) plan.Area { return room.span(d.first, d.first+len(d.ranks)) }
	t := p.blockTree(&h.domain, h.ranks[0])
	p.enterOwn(data(0, t.self()))
	t.ascend(cargo{func(l *level) int {
		if p.call.Kind == plan.Allgather {
			return l.ranks * p.bytes
		}
		return data(0, &h.domain).Size
	}, data, data})
	if p.team.Rank == h.ranks[0] {
		p.leaders = p.leaders[:0]
		for _, other := range where.hosts {
			p.leaders = append(p.leaders, other.ranks[0])
		}
		leaders := subgroup{Planner: p, rank: int(where.seats[p.team.Rank].host), size: len(p.leaders), list: p.leaders}
		leaders.bruckAllgather(func(lo, hi int) plan.Area {
			last := where.hosts[hi-1]
			return room.span(where.hosts[lo].first, last.first+len(last.ranks))
		}, false)
	}
	t = p.newTree(p.pathFrom(&h.domain, h.byLocation), 1, func(int) int { return h.ranks[0] })
	t.spread(broadcast{data: func(int) plan.Area { return room.whole }, longest: room.whole.Size, holder: -1})
	p.deliverBlocks(room, where.order)
}

// treeAllgather broadcasts each block as a lane of its own, straight into the result.
func treeAllgather(p *Planner) {
	where, h, longest := p.team.Placement(), p.ownHost(), 0
	p.hashBlockLengths()
	p.compareOnHost(h.byRank, h.ranks[0]) // as allgatherByLeaders begins
	for rank := range p.team.Size {
		longest = max(longest, p.recvBlock(rank).Size)
	}
	p.copy(p.recvBlock(p.team.Rank), p.contribution())
	t := p.newTree(p.pathFrom(where.top(), h.byLocation), p.team.Size, func(lane int) int { return where.order[lane] })
	t.spread(broadcast{data: func(lane int) plan.Area { return p.blockAt(where.order, lane) }, longest: longest, holder: -1})
}

// hashBlockLengths has the stages of an Allgatherv check the counts.
func (p *Planner) hashBlockLengths() {
	if p.call.Kind == plan.Allgatherv {
		p.hashLengths(func(rank int) int { return p.recvBlock(rank).Size })
	}
}
