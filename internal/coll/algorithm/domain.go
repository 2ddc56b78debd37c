package algorithm

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/topology"
)

// A domain is a node in the hierarchy of a team: one rank, the ranks that share a cache, a
// NUMA node, a socket or a host, or some hosts. More domains divide one that would
// have too many children.
type domain struct {
	ranks    []int
	first    int       // where ranks starts in the order of the placement
	subtrees []subtree // the largest ones that it holds whole, in order
	children []*domain
	// hosts is nil unless the domain is several hosts.
	hosts []*domain
	// level is nil unless the children are on one host.
	level *level
}

// A level bounds the domains of a host that are as far from their ranks. All these
// use the same rounds of the segment, and so must cut their data into the same chunks.
type level struct {
	children        int // of one domain
	ranks, subtrees int // of one child
}

// The most children of a domain, as tuned in the simulator.
const (
	// Up to flatRanks share a domain, and more are divided into domains of radix.
	flatRanks = 16
	radix     = 8
	// On an oversubscribed host each level costs a switch of every process.
	oversubscribedRadix = 32
	networkRadix        = 4
)

// unite returns the parent of domains whose ranks follow each other in memory.
func unite(children []*domain, teamSize int) *domain {
	d, count := &domain{first: children[0].first, children: children}, 0
	for _, child := range children {
		d.subtrees, count = append(d.subtrees, child.subtrees...), count+len(child.ranks)
	}
	d.ranks, d.subtrees = children[0].ranks[:count], joinSubtrees(d.subtrees, teamSize)
	return d
}

// mostTotals returns the most totals of subtrees that meet in d, or in a domain within it.
func (d *domain) mostTotals() (most int) {
	here := 0
	for _, child := range d.children {
		here, most = here+len(child.subtrees), max(most, child.mostTotals())
	}
	return max(here, most)
}

func (d *domain) has(rank int) bool {
	_, found := findSubtree(d.subtrees, rank)
	return found
}

// leader returns the rank that acts for d in one of some lanes. Other hosts can tell which,
// since it does not depend on the parts of a host. Lanes go round the hosts, as the pieces
// of recursive halving do. Within a domain they are spread out, and lie diagonally, so that they
// also differ in their places within its children.
func (d *domain) leader(lane, lanes int) int {
	if d.hosts != nil {
		d = d.hosts[lane%len(d.hosts)]
	}
	n := len(d.ranks)
	if n <= lanes {
		return d.ranks[lane%n]
	}
	return d.ranks[lane*n/lanes+lane%(n/lanes)]
}

// A part is the location of a rank, from the largest part of the host to the smallest.
type part [3]int32

func partAt(l topology.Location) part { return part{l.Socket, l.NUMA, l.Cache} }

// divide returns the hierarchy of a host's ranks, which lists those of each part together.
// All ranks are equally deep in it.
func divide(host *domain, teamSize int, oversubscribed bool, partOf func(rank int) part) *domain {
	ranks := slices.Clone(host.ranks)
	slices.SortStableFunc(ranks, func(a, b int) int {
		x, y := partOf(a), partOf(b)
		return cmp.Or(cmp.Compare(x[0], y[0]), cmp.Compare(x[1], y[1]), cmp.Compare(x[2], y[2]))
	})
	nodes, leaves, subtrees := make([]*domain, len(ranks)), make([]domain, len(ranks)), make([]subtree, len(ranks))
	for i, rank := range ranks {
		subtrees[i] = leaf(rank)
		nodes[i], leaves[i] = &leaves[i], domain{ranks: ranks[i : i+1], first: host.first + i, subtrees: subtrees[i : i+1]}
	}
	// runs groups the nodes that agree in the first depth fields of their parts.
	runs := func(depth int) (runs [][]*domain, longest int) {
		start := 0
		for i := range nodes {
			here := partOf(nodes[i].ranks[0])
			if next := partOf(nodes[(i+1)%len(nodes)].ranks[0]); i+1 == len(nodes) || !slices.Equal(here[:depth], next[:depth]) {
				runs, longest, start = append(runs, nodes[start:i+1]), max(longest, i+1-start), i+1
			}
		}
		return runs, longest
	}
	flat, fan := flatRanks, radix
	if oversubscribed {
		flat, fan = oversubscribedRadix, oversubscribedRadix
	}
	for depth := len(part{}); len(nodes) > 1; {
		groups, longest := runs(depth)
		_, above := runs(max(depth-1, 0))
		switch {
		case longest == 1, depth > 0 && above <= radix: // A level would cost more than it saves.
			depth--
		case longest <= flat:
			nodes = uniteEach(groups, flat, teamSize)
		default:
			nodes = uniteEach(groups, fan, teamSize)
		}
	}
	return nodes[0]
}

// uniteEach returns a level of domains, each of which has at most fan nodes of one group.
func uniteEach(groups [][]*domain, fan, teamSize int) (parents []*domain) {
	l := new(level)
	for _, group := range groups {
		for children := range slices.Chunk(group, fan) {
			d := unite(children, teamSize)
			d.level, parents, l.children = l, append(parents, d), max(l.children, len(children))
			for _, child := range children {
				l.ranks, l.subtrees = max(l.ranks, len(child.ranks)), max(l.subtrees, len(child.subtrees))
			}
		}
	}
	return parents
}
