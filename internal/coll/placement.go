package coll

import (
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/engine"
)

// A placement says which of a team's ranks are on the same host.
type placement struct {
	// order lists the ranks host by host, and starts says where each host begins
	// in it, and the last ends. Both are nil if there is one host.
	order, starts []int
	// subtree is the largest power of two such that each aligned run of that many
	// ranks is on one host: what a host can reduce by itself, in the fixed order.
	subtree int
}

func placementOf(c *engine.Context) *placement {
	return place(c.Size(), c.Engine().Nodes(c.Peers()))
}

func place(size int, node func(rank int) int) *placement {
	borders := 0
	for rank := 1; rank < size; rank++ {
		if node(rank) != node(rank-1) {
			borders |= rank
		}
	}
	if borders == 0 {
		return &placement{}
	}
	p := &placement{order: make([]int, size), subtree: 1 << bits.TrailingZeros(uint(borders))}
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

func (p *placement) oneHost() bool { return p.order == nil }

// layered reports whether there are several hosts, of which some have several ranks.
func (p *placement) layered() bool { return !p.oneHost() && len(p.starts) <= len(p.order) }

// byHost returns the party of this rank's host, whose rank 0 leads it, and that of
// all the leaders, in which other ranks have their leader's rank. Root leads its
// host, and is rank 0 among the leaders.
func (p *planner) byHost(root int) (host, leaders party) {
	where := p.team.placement()
	leaders = party{planner: p, size: len(where.starts) - 1}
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
		if rank, here := slices.BinarySearch(ranks, p.team.rank); here {
			host, leaders.rank = party{planner: p, rank: rank, size: len(ranks), list: ranks}.from(leader), h
		}
	}
	return host, leaders.from(rootHost)
}

// bySubtree is byHost for reductions: it divides the ranks into whole subtrees.
func (p *planner) bySubtree() (subtree, leaders party) {
	rank, size, n := p.team.rank, p.team.size, p.team.placement().subtree
	first := rank &^ (n - 1)
	return party{planner: p, rank: rank - first, size: min(n, size-first), first: first, stride: 1},
		party{planner: p, rank: rank / n, size: (size + n - 1) / n, stride: n}
}
