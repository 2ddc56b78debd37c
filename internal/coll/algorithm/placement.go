package algorithm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/topology"
)

// An Interior is what only the ranks of a host know of it. They all know the same.
type Interior struct {
	// Location is nil if the ranks cannot tell.
	Location       func(rank int) topology.Location
	Oversubscribed bool
}

// A Placement says where a team's ranks are. A host with more ranks than one segment
// serves counts as several. It is worked out as plans need it, by one goroutine at a time.
type Placement struct {
	size     int
	node     func(rank int) int
	interior func(ranks []int) Interior
	oneHost  bool

	order  []int // the ranks host by host, and the hosts by their first ranks
	seats  []seat
	hosts  []*host
	root   *domain
	totals int // see widest
}

// A seat is a rank's host, and its number there.
type seat struct{ host, index int32 }

// A host is a domain whose ranks are in rising order. Its children are left to two
// hierarchies, of which byRank keeps that order at the cost of crossing more parts.
type host struct {
	domain
	byLocation, byRank *domain
	totals             int // the most that meet in a domain of byLocation
	oneNUMANode        bool
}

// Place returns the placement of size ranks, given a number for the machine of each. It
// asks for the interior of a host when one of its ranks first needs that.
func Place(size int, node func(rank int) int, interior func(ranks []int) Interior) *Placement {
	p := &Placement{size: size, node: node, interior: interior, oneHost: size <= segment.MaxRanks}
	for rank := 1; rank < size && p.oneHost; rank++ {
		p.oneHost = node(rank) == node(0)
	}
	return p
}

// OneHost reports whether all ranks are on the same host.
func (p *Placement) OneHost() bool { return p.oneHost }

// HasNeighbours reports whether some host has several ranks.
func (p *Placement) HasNeighbours() bool {
	if p.oneHost {
		return p.size > 1
	}
	return len(p.sorted().hosts) < p.size
}

// Neighbours returns the ranks on the host of one, in rising order.
func (p *Placement) Neighbours(rank int) []int { return p.hostOf(rank).ranks }

func (p *Placement) hostOf(rank int) *host { return p.sorted().hosts[p.seats[rank].host] }

// sorted returns p with its ranks sorted into hosts.
func (p *Placement) sorted() *Placement {
	if p.hosts != nil {
		return p
	}
	p.order, p.seats = make([]int, p.size), make([]seat, p.size)
	var counts []int32
	filling := map[int]int32{} // the last host of each machine
	for rank := 0; rank < p.size; {
		node := p.node(rank)
		h, found := filling[node]
		if !found || counts[h] == segment.MaxRanks {
			h, counts = int32(len(counts)), append(counts, 0)
			filling[node] = h
		}
		for ; rank < p.size && counts[h] < segment.MaxRanks && p.node(rank) == node; rank++ {
			p.seats[rank] = seat{h, counts[h]}
			counts[h]++
		}
	}
	first := 0
	for _, count := range counts {
		p.hosts = append(p.hosts, &host{domain: domain{ranks: p.order[first : first+int(count)], first: first}})
		first += int(count)
	}
	for rank, s := range p.seats {
		p.hosts[s.host].ranks[s.index] = rank
	}
	return p
}

// top returns the domain of all ranks. Its hosts have no children.
func (p *Placement) top() *domain {
	if p.root != nil {
		return p.root
	}
	hosts := make([]*domain, len(p.sorted().hosts))
	for i, h := range p.hosts {
		for _, rank := range h.ranks {
			h.subtrees = join(h.subtrees, leaf(rank), p.size)
		}
		hosts[i] = &h.domain
	}
	nodes := hosts
	for span := networkRadix; len(nodes) > 1; span *= networkRadix {
		var parents []*domain
		for children := range slices.Chunk(nodes, networkRadix) {
			d := unite(children, p.size)
			d.hosts = hosts[len(parents)*span : min((len(parents)+1)*span, len(hosts))]
			parents = append(parents, d)
		}
		nodes = parents
	}
	p.root, p.totals = nodes[0], nodes[0].mostTotals()
	return p.root
}

// widest returns the most totals of subtrees that meet in a domain of several hosts, or one.
func (p *Placement) widest() int {
	p.top()
	return max(p.totals, 1)
}

// divided returns the host of a rank with its hierarchies.
func (p *Placement) divided(rank int) *host {
	h := p.hostOf(rank)
	if h.byLocation != nil {
		return h
	}
	in, parts := p.interior(h.ranks), make([]part, len(h.ranks))
	if h.oneNUMANode = true; in.Location != nil && !in.Oversubscribed {
		for i, rank := range h.ranks {
			l := in.Location(rank)
			parts[i], h.oneNUMANode = partAt(l), h.oneNUMANode && l.NUMA == in.Location(h.ranks[0]).NUMA
		}
	}
	h.byLocation = divide(&h.domain, p.size, in.Oversubscribed, func(rank int) part { return parts[p.seats[rank].index] })
	h.totals = h.byLocation.mostTotals()
	if h.byRank = h.byLocation; !slices.Equal(h.byLocation.ranks, h.ranks) {
		h.byRank = divide(&h.domain, p.size, in.Oversubscribed, func(int) part { return part{} })
		h.byLocation.ranks = h.ranks // Other hosts find its leaders in this order.
	}
	return h
}

// host returns the subgroup of this rank's host, which numbers its ranks as the segment does.
func (p *Planner) host() subgroup {
	where := p.team.Placement()
	if where.OneHost() {
		return p.all()
	}
	ranks := where.Neighbours(p.team.Rank)
	return subgroup{Planner: p, rank: int(where.seats[p.team.Rank].index), size: len(ranks), list: ranks}
}

// neighbour returns a rank's number on its host, and whether that is this rank's host too.
func (p *Planner) neighbour(rank int) (index int, here bool) {
	where := p.team.Placement()
	if where.OneHost() {
		return rank, true
	}
	seats := where.sorted().seats
	return int(seats[rank].index), seats[rank].host == seats[p.team.Rank].host
}
