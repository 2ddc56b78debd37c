package collective

import (
	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/topology"
)

// A Host says how a machine groups its cores.
type Host struct{ CoresPerCache, CachesPerNode, NodesPerSocket, Sockets int }

// Cores returns how many the host has.
func (h Host) Cores() int { return h.CoresPerCache * h.CachesPerNode * h.NodesPerSocket * h.Sockets }

func (h Host) location(core int) topology.Location {
	cache := core / h.CoresPerCache
	node := cache / h.CachesPerNode
	return topology.Location{Socket: int32(node/h.NodesPerSocket + 1), NUMA: int32(node + 1), Cache: int32(cache + 1)}
}

// Hosts of 7, 56, 64 and 128 cores.
var (
	// Small has one NUMA node.
	Small = Host{7, 1, 1, 1}
	// Xeon has two sockets of two NUMA nodes, as with sub-NUMA clustering.
	Xeon = Host{14, 1, 2, 2}
	// Graviton has one cache for all cores.
	Graviton = Host{64, 1, 1, 1}
	// EPYC has two sockets, each a NUMA node of eight caches.
	EPYC = Host{8, 8, 1, 2}
)

// A Cluster is the ranks of a team, each bound to a core of some hosts.
type Cluster struct {
	Costs Costs

	hosts     [][]int // the ranks of each
	hostOf    []int
	locations []topology.Location
	placement *algorithm.Placement
}

// Place returns a cluster whose ranks take the cores of their hosts in order. Hosts are numbered from zero.
func Place(ranks int, h Host, hostOf func(rank int) int) *Cluster {
	c := &Cluster{Costs: TCP, hostOf: make([]int, ranks), locations: make([]topology.Location, ranks)}
	for rank := range ranks {
		host := hostOf(rank)
		for len(c.hosts) <= host {
			c.hosts = append(c.hosts, nil)
		}
		c.hostOf[rank], c.locations[rank] = host, h.location(len(c.hosts[host]))
		c.hosts[host] = append(c.hosts[host], rank)
	}
	c.placement = algorithm.Place(ranks, func(rank int) int { return c.hostOf[rank] }, func([]int) algorithm.Interior {
		return algorithm.Interior{Location: func(rank int) topology.Location { return c.locations[rank] }}
	})
	return c
}

// Consecutive returns a cluster that fills one host after another.
func Consecutive(ranks int, h Host) *Cluster {
	return Place(ranks, h, func(rank int) int { return rank / h.Cores() })
}

// Cyclic returns a cluster of as many hosts, whose ranks go round them.
func Cyclic(ranks int, h Host) *Cluster {
	hosts := (ranks + h.Cores() - 1) / h.Cores()
	return Place(ranks, h, func(rank int) int { return rank % hosts })
}

// Ranks returns how many the cluster has.
func (c *Cluster) Ranks() int { return len(c.hostOf) }

// Hosts returns how many the cluster has.
func (c *Cluster) Hosts() int { return len(c.hosts) }

// A distance is how far apart two ranks are.
type distance int

const (
	sameCache distance = iota
	sameNode
	otherNode
	otherHost
)

func (c *Cluster) distance(a, b int) distance {
	switch x, y := c.locations[a], c.locations[b]; {
	case c.hostOf[a] != c.hostOf[b]:
		return otherHost
	case x.NUMA != y.NUMA:
		return otherNode
	case x.Cache != y.Cache:
		return sameNode
	}
	return sameCache
}

// Costs are times in nanoseconds. Each array has one for ranks that share a cache, a NUMA
// node, a host, and nothing.
type Costs struct {
	// Latency is until a rank sees another's store, or its message.
	Latency [4]float64
	// Byte is what a rank spends on reading a byte from another, and Message on receiving a
	// message. A sender spends as much, but within a host it writes to its own cache.
	Byte, Message [4]float64
	// Overlap is how many lines a core fetches at once, when it looks at several posts.
	Overlap float64
	// Step is the executor's time for a step or a round, and LocalByte for a byte that it copies or reduces.
	Step, LocalByte float64
	// The ranks of a NUMA node share its link to the others, and those of a host its network interface.
	LinkByte, InterfaceByte, InterfaceMessage float64
}

// TCP has round figures for a server of two sockets, with TLS over 100 Gbit/s Ethernet.
// They are assumed, not measured.
var TCP = Costs{
	Latency: [...]float64{30, 100, 200, 15_000},
	Byte:    [...]float64{0.05, 0.08, 0.12, 0.5},
	Message: [...]float64{60, 60, 60, 3_000},
	Overlap: 4, Step: 25, LocalByte: 0.04,
	LinkByte: 0.02, InterfaceByte: 0.08, InterfaceMessage: 200,
}
