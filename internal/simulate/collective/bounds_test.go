package collective

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/coll/plan"
)

func predict(t *testing.T, c *Cluster, call Call) Prediction {
	t.Helper()
	p, err := c.Predict(call)
	if err != nil {
		t.Fatalf("%v of %d bytes on %d ranks: %v", call.Kind, call.Bytes, c.Ranks(), err)
	}
	return p
}

const vectors = 1<<plan.Bcast | 1<<plan.Reduce | 1<<plan.Allreduce | plan.Scans

// A testHost has so many ranks. A tree over them has some edges between NUMA nodes, and
// they make up at most so many whole subtrees, wherever they start.
type testHost struct {
	Host
	ranks, edges, subtrees int
}

var testHosts = []testHost{{Host{4, 1, 1, 2}, 7, 4, 3}, {Xeon, 56, 3, 3}, {EPYC, 128, 1, 1}}

func (h testHost) cluster(ranks int) *Cluster {
	return Place(ranks, h.Host, func(rank int) int { return rank / h.ranks })
}

// bounds returns how many blocks may cross between the NUMA nodes of a host, and leave a host.
func (h testHost) bounds(kind plan.Kind, n, bytes int) (numa, network int) {
	switch up := h.edges * h.subtrees; kind {
	case plan.Barrier:
		return 4 * h.edges, 0
	case plan.Bcast: // A line and its acknowledgement.
		return 2 * h.edges, 1
	case plan.Reduce:
		return 2 * up, h.subtrees
	case plan.Allreduce:
		return 3 * up, h.subtrees + 1
	case plan.Scan, plan.Exscan:
		return 5 * up, 2*h.subtrees + 1
	case plan.Gather, plan.Scatter:
		return 2 * h.ranks, h.ranks
	case plan.Gatherv, plan.Scatterv: // Each rank has a ragged part of up to 512 bytes too.
		return 3*h.ranks + 8*h.ranks/lines(bytes), h.ranks + 512*h.ranks/bytes + 1
	case plan.Allgather, plan.Allgatherv:
		return n * h.edges * 6 / 5, n - h.ranks
	case plan.ReduceScatterBlock, plan.ReduceScatter:
		return n * (up + h.edges) * 11 / 10, n * h.subtrees * 11 / 10
	case plan.Alltoallv: // A short block has a descriptor of 8 bytes beside it.
		numa, network = h.bounds(plan.Alltoall, n, bytes)
		return numa, network + network*8/bytes + 1
	}
	// In an all-to-all a block passes an agent on each of two hosts, but crosses the network once.
	return 2 * n * h.ranks, (n - h.ranks) * h.ranks
}

func TestFewLinesCrossNUMANodesAndFewBytesHosts(t *testing.T) {
	for _, h := range testHosts {
		for _, hosts := range []int{1, 5} {
			n := hosts * h.ranks
			if n <= 8 {
				continue // So few ranks read straight from each other.
			}
			c := h.cluster(n)
			for kind := range plan.NeighborAllgather {
				for _, bytes := range []int{8, 1 << 10, 32 << 10} {
					if bytes > 1<<10 && vectors.Has(kind) {
						bytes = 1 << 20
					}
					got := c.Count(Call{Kind: kind, Bytes: bytes, Root: n / 3})
					numa, network := h.bounds(kind, n, bytes)
					if got.NUMALines > hosts*numa*lines(bytes) || got.NetworkBytes > hosts*network*bytes {
						t.Errorf("%v of %d bytes on %d hosts of %d: %d lines and %d bytes, against %d and %d", kind, bytes, hosts, h.ranks,
							got.NUMALines, got.NetworkBytes, hosts*numa*lines(bytes), hosts*network*bytes)
					}
				}
			}
		}
	}
}

func TestNoRankReadsAFlagOfEveryOther(t *testing.T) {
	// The last is larger than a segment, and knows nothing of its parts.
	for _, h := range []Host{Xeon, Graviton, EPYC, {8, 4, 4, 2}, {2048, 1, 1, 1}} {
		for _, hosts := range []int{1, 3} {
			c := Consecutive(hosts*h.Cores(), h)
			for _, kind := range []plan.Kind{plan.Barrier, plan.Bcast, plan.Reduce, plan.Allreduce, plan.Scan} {
				for _, root := range []int{0, 37} {
					// It reads seven others at each of three levels.
					if got := c.Count(Call{Kind: kind, Bytes: 64, Root: root}).Flags; got == 0 || got > 21 {
						t.Errorf("%v on %d hosts of %d: a rank looks at %d others", kind, hosts, h.Cores(), got)
					}
				}
			}
		}
	}
}

func TestTenThousandRanksNeedFewConnections(t *testing.T) {
	const n = 10_000
	for _, c := range []struct {
		host                             testHost
		call                             Call
		descriptors, handshakes, lookUps int
	}{
		// A tree has an edge for each host and lane, and the top few hosts meet each other.
		{testHosts[0], Call{Kind: plan.Allreduce, Bytes: 8}, 20, 1500, 3000},
		{testHosts[1], Call{Kind: plan.Allreduce, Bytes: 8}, 12, 200, 400},
		{testHosts[2], Call{Kind: plan.Allreduce, Bytes: 8}, 12, 100, 200},
		{testHosts[2], Call{Kind: plan.Allreduce, Bytes: 1 << 20}, 12, 2600, 5200},
		// Each two groups have a connection. Without groups there would be 50 million.
		{testHosts[1], Call{Kind: plan.Alltoall, Bytes: 1 << 10}, 16, 17_000, 34_000},
		{testHosts[2], Call{Kind: plan.Alltoall, Bytes: 1 << 10}, 16, 13_000, 26_000},
		{testHosts[2], Call{Kind: plan.Alltoallv, Bytes: 256}, 16, 13_000, 26_000},
	} {
		got := c.host.cluster(n).Count(c.call)
		if got.Connections == 0 || got.Descriptors > c.descriptors || got.Connections > c.handshakes || got.LookUps > c.lookUps {
			t.Errorf("%v of %d bytes, %d ranks to a host: %+v", c.call.Kind, c.call.Bytes, c.host.ranks, got)
		}
	}
}

func TestAHundredThousandRanks(t *testing.T) {
	if p := predict(t, Consecutive(100_000, EPYC), Call{Kind: plan.Allreduce, Bytes: 8}); p.Rounds > 16 || p.Descriptors > 16 {
		t.Errorf("%+v", p)
	}
}

var (
	teamSizes = []int{3, 6, 16, 33, 64, 100, 257}
	alone     = Host{1, 1, 1, 1}
)

func TestShortCollectivesTakeLogarithmicSteps(t *testing.T) {
	for _, size := range teamSizes {
		log := bits.Len(uint(size - 1))
		for _, kind := range []plan.Kind{plan.Barrier, plan.Bcast, plan.Gather, plan.Scatter, plan.Allgather, plan.Alltoall, plan.Reduce, plan.Allreduce, plan.ReduceScatterBlock, plan.Scan} {
			for _, h := range []Host{alone, Small, EPYC} {
				if p := predict(t, Consecutive(size, h), Call{Kind: kind, Bytes: 8}); p.Rounds > 2*log || p.Descriptors > 4*log {
					t.Errorf("%v on %d ranks, %d to a host: %+v", kind, size, h.Cores(), p)
				}
			}
		}
	}
}

func TestLongCollectivesMoveLittleMoreThanTheirData(t *testing.T) {
	const total = 16 << 20
	for _, size := range teamSizes {
		// The factors are those of the best known algorithms. A team that is not a
		// power of two pays one more for the fixed order of reduction.
		uneven := min(size&(size-1), 1)
		for kind, factor := range map[plan.Kind]int{
			plan.Bcast: 2, plan.Gather: 1, plan.Scatter: 1, plan.Allgather: 1, plan.Alltoall: 1,
			plan.Reduce: 2 + uneven, plan.Allreduce: 2 + uneven, plan.ReduceScatterBlock: 1 + uneven,
		} {
			call := Call{Kind: kind, Bytes: total}
			if !vectors.Has(kind) {
				call.Bytes = total / size &^ 7
			}
			// In a tree the owner of a lane moves it once more at each level.
			for h, extra := range map[Host]float64{alone: 0.01, {512, 1, 1, 1}: 1} {
				if moved := float64(Consecutive(size, h).Count(call).RankBytes) / total; moved > float64(factor)+extra {
					t.Errorf("%v on %d ranks, %d to a host: a rank moves %.2f times the data", kind, size, h.Cores(), moved)
				}
			}
		}
	}
}

// Each message must meet a receive of its size, each post the readers that it names, and no rank wait for ever.
func TestThePlansOfAllRanksFitTogether(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		size, hosts, run, host := 2+r.IntN(150), 1+r.IntN(1<<r.IntN(6)), 1+r.IntN(40), 0
		c := Place(size, Host{1 + r.IntN(9), 1 + r.IntN(3), 1 + r.IntN(2), 2}, func(int) int {
			if r.IntN(run) == 0 {
				host = r.IntN(hosts)
			}
			return host
		})
		predict(t, c, Call{Kind: plan.Kind(r.IntN(int(plan.NeighborAllgather))), Bytes: 8 * r.IntN(1<<r.IntN(15)), Root: r.IntN(size)})
	}
}

func TestAnAlltoallvIsAggregatedWhereThatIsFaster(t *testing.T) {
	c := Consecutive(280, Xeon)
	for _, bytes := range []int{8, 100, 1500, 4 << 10, 32 << 10} {
		chosen := predict(t, c, Call{Kind: plan.Alltoallv, Bytes: bytes})
		direct := slices.IndexFunc(algorithm.Intra, func(a algorithm.Algorithm) bool { return a.Name == "direct alltoallv" })
		other := predict(t, c, Call{Kind: plan.Alltoallv, Bytes: bytes, Forced: &algorithm.Intra[direct]})
		if chosen.Time > other.Time || bytes <= 100 && 4*chosen.Time > other.Time {
			t.Errorf("%d bytes: %s takes %v, but messages alone %v", bytes, chosen.Algorithm, chosen.Time, other.Time)
		}
	}
}

func TestTheTableChoosesNearlyTheFastestAlgorithm(t *testing.T) {
	const tolerance = 2
	for _, c := range []*Cluster{Consecutive(70, Small), Consecutive(168, Xeon)} {
		for _, kind := range []plan.Kind{plan.Barrier, plan.Bcast, plan.Gather, plan.Scatter, plan.Allgather, plan.Alltoall, plan.Reduce, plan.Allreduce, plan.ReduceScatterBlock, plan.Scan} {
			for _, bytes := range []int{8, 1 << 10, 32 << 10} {
				chosen := predict(t, c, Call{Kind: kind, Bytes: bytes})
				for i, a := range algorithm.Intra {
					if !a.Kinds.Has(kind) || a.Name == chosen.Algorithm {
						continue
					}
					if other := predict(t, c, Call{Kind: kind, Bytes: bytes, Forced: &algorithm.Intra[i]}); chosen.Time > tolerance*other.Time {
						t.Errorf("%d ranks, %d bytes: %s takes %v, but %s %v", c.Ranks(), bytes, chosen.Algorithm, chosen.Time, other.Algorithm, other.Time)
					}
				}
			}
		}
	}
}
