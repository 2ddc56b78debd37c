package algorithm

import (
	"math/bits"
	"slices"
)

// A Placement says which of a team's ranks are on the same host.
type Placement struct {
	// order lists the ranks host by host, and starts says where each host begins
	// in it, and the last ends. Both are nil if there is one host.
	order, starts []int
	// subtree is the largest power of two such that each aligned run of that many
	// ranks is on one host: what a host can reduce by itself, in the fixed order.
	subtree int
}

// Place returns the placement of size ranks, given a number for the host of each.
func Place(size int, node func(rank int) int) *Placement {
	borders := 0
	for rank := 1; rank < size; rank++ {
		if node(rank) != node(rank-1) {
			borders |= rank
		}
	}
	if borders == 0 {
		return &Placement{}
	}
	p := &Placement{order: make([]int, size), subtree: 1 << bits.TrailingZeros(uint(borders))}
	// Hosts go by their first rank.
	leaders, firstOn := make([]int, size), map[int]int{}
	for rank := range size {
		host := node(rank)
		if _, seen := firstOn[host]; !seen {
			firstOn[host] = rank
		}
		p.order[rank], leaders[rank] = rank, firstOn[host]
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return leaders[a] - leaders[b] })
	for i, rank := range p.order {
		if leaders[rank] == rank {
			p.starts = append(p.starts, i)
		}
	}
	p.starts = append(p.starts, size)
	return p
}

// OneHost reports whether all ranks are on the same host.
func (p *Placement) OneHost() bool { return p.order == nil }

// hierarchical reports whether there are several hosts, of which some have several ranks.
func (p *Placement) hierarchical() bool { return !p.OneHost() && len(p.starts) <= len(p.order) }

// byHost returns the subgroup of this rank's host, whose rank 0 leads it, and that of
// all the leaders, in which other ranks have their leader's rank. Root leads its
// host, and is rank 0 among the leaders.
func (p *Planner) byHost(root int) (host, leaders subgroup) {
	where := p.team.Placement()
	leaders = subgroup{Planner: p, size: len(where.starts) - 1}
	rootHost := 0
	for h := range leaders.size {
		ranks := where.order[where.starts[h]:where.starts[h+1]]
		leader, hasRoot := slices.BinarySearch(ranks, root)
		if hasRoot {
			rootHost = h
		} else {
			leader = 0
		}
		leaders.list = append(leaders.list, ranks[leader])
		if rank, here := slices.BinarySearch(ranks, p.team.Rank); here {
			host, leaders.rank = subgroup{Planner: p, rank: rank, size: len(ranks), list: ranks}.from(leader), h
		}
	}
	return host, leaders.from(rootHost)
}

// bySubtree is byHost for reductions: it divides the ranks into whole subtrees.
func (p *Planner) bySubtree() (subtree, leaders subgroup) {
	rank, size, n := p.team.Rank, p.team.Size, p.team.Placement().subtree
	first := rank &^ (n - 1)
	return subgroup{Planner: p, rank: rank - first, size: min(n, size-first), first: first, stride: 1},
		subgroup{Planner: p, rank: rank / n, size: (size + n - 1) / n, stride: n}
}
