package coll

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/topology"
)

// A placement gives each rank a host, and a location in it.
type placement struct {
	name      string
	nodes     []int
	locations []topology.Location
}

// inCaches returns the location of a core, if so many share a cache, two caches a NUMA node and two nodes a socket.
func inCaches(core, perCache int) topology.Location {
	cache := int32(core / perCache)
	return topology.Location{Socket: cache/4 + 1, NUMA: cache/2 + 1, Cache: cache + 1}
}

// placeBy puts the ranks of each host on its cores in order.
func placeBy(name string, size, perCache int, node func(rank int) int) placement {
	p, cores := placement{name: name}, map[int]int{}
	for rank := range size {
		host := node(rank)
		p.nodes, p.locations = append(p.nodes, host), append(p.locations, inCaches(cores[host], perCache))
		cores[host]++
	}
	return p
}

func consecutive(size, perHost int) placement {
	return placeBy(fmt.Sprintf("%d by %d", size, perHost), size, 8, func(rank int) int { return rank / perHost })
}

// scattered returns runs of ranks on random hosts, at random cores or unbound.
func scattered(seed uint64) placement {
	r := rand.New(rand.NewPCG(seed, 0))
	size, hosts, run, host := 3+r.IntN(38), 1+r.IntN(1<<r.IntN(5)), 1+r.IntN(6), 0
	p := placeBy(fmt.Sprint("seed ", seed), size, 3, func(int) int {
		if r.IntN(run) == 0 {
			host = r.IntN(hosts)
		}
		return host
	})
	for rank := range size {
		if r.IntN(4) == 0 {
			p.locations[rank] = inCaches(r.IntN(40), 3)
		} else if r.IntN(10) == 0 {
			p.locations[rank] = topology.Location{}
		}
	}
	return p
}

// run runs f on the world's team, as if each rank had a CPU.
func (p placement) run(t *testing.T, s settings.Settings, f func(t *testing.T, team *Team)) {
	fabric := jobtest.Placed(p.name, func(rank int) int { return p.nodes[rank] }, func(rank int) topology.Location { return p.locations[rank] })
	t.Run(p.name, func(t *testing.T) {
		jobtest.Run(t, fabric.Start(t, len(p.nodes), s), func(e *protocol.Engine) { f(t, withCPUs(worldTeam(e))) })
	})
}

func withCPUs(team *Team) *Team {
	if team.oversubscribed = false; team.main.segment != nil {
		team.main.segment.Oversubscribed = false
	}
	return team
}

// everyKind tries each collective on blocks of some lengths, or on vectors that are so many times as long.
func everyKind(t *testing.T, team *Team, d generator, lengths []int, vectorFactor int) {
	for kind := range NeighborAllgather {
		for _, length := range lengths {
			if (1<<Bcast | 1<<Reduce | 1<<Allreduce | plan.Scans).Has(kind) {
				length *= vectorFactor
			}
			try(t, team, memberOf(team), d.trial(kind, length, team.ranks.Size), d.common.IntN(2))
		}
	}
}

func TestAnyPlacementGivesTheSameBits(t *testing.T) {
	placements := []placement{
		consecutive(23, 7), consecutive(37, 2), consecutive(40, 40),
		placeBy("cyclic", 26, 2, func(rank int) int { return rank % 3 }),
		placeBy("one large host", 24, 4, func(rank int) int { return max(rank-20, 0) }),
	}
	seeds := uint64(10)
	if raceDetector {
		placements, seeds = placements[:1], 2
	}
	for seed := range seeds {
		placements = append(placements, scattered(seed))
	}
	for i, p := range placements {
		p.run(t, settings.Default(), func(t *testing.T, world *Team) {
			d, team := newGenerator(world.local.Engine(), i), world
			if i%3 == 2 { // It starts with messages, and gets its segments on the way.
				team = withCPUs(anotherTeam(world.local.Engine()))
			}
			team.ranks.Chunk = []int{algorithm.DefaultChunk, 40 << 10}[i%2]
			everyKind(t, team, d, []int{d.common.IntN(3), 2 + d.common.IntN(40), 150 + d.common.IntN(150)}, 16)
		})
	}
}

// Long reductions leave the tree of the hosts, or that of a host's parts, if its ranks are too scattered.
// Ranks that disagree on the length still notice.
func TestScatteredRanksGiveTheSameBits(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector is too slow for so many ranks")
	}
	roundTheNodes := consecutive(45, 40)
	for rank := range roundTheNodes.locations {
		roundTheNodes.locations[rank] = inCaches(rank%4, 1)
	}
	for _, p := range []placement{roundTheNodes, placeBy("cyclic", 60, 8, func(rank int) int { return rank % 3 })} {
		p.run(t, settings.Default(), func(t *testing.T, team *Team) {
			d := newGenerator(team.local.Engine(), 10)
			team.ranks.Chunk = 8 << 10
			for _, odd := range []int{1, 29} {
				for _, lengths := range [][2]int{{4, 2500}, {2500, 4}} {
					if team.ranks.Rank == odd {
						lengths[0] = lengths[1]
					}
					if err := team.Run(summing(Allreduce, lengths[0])); !errors.Is(err, errclass.Truncate) {
						t.Errorf("rank %d: a length of %d: got %v", team.ranks.Rank, lengths[0], err)
					}
				}
			}
			for kind, length := range []int{Reduce: 2500, Allreduce: 2500, ReduceScatter: 60, Scan: 2500, Exscan: 2500} {
				if length > 0 {
					try(t, team, memberOf(team), d.trial(Kind(kind), length, team.ranks.Size), 0)
				}
			}
		})
	}
}

func TestEveryHierarchicalAlgorithmEqualsTheModel(t *testing.T) {
	for _, p := range []placement{consecutive(19, 7), scattered(101), placeBy("cyclic", 10, 2, func(rank int) int { return rank % 2 })} {
		p.run(t, settings.Default(), func(t *testing.T, team *Team) { tryAlgorithms(t, team) })
	}
}

func TestHostsOfManyRanks(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector is too slow for hundreds of ranks")
	}
	for _, p := range []placement{consecutive(2*56+9, 56), consecutive(128+20, 128)} {
		p.run(t, settings.Default(), func(t *testing.T, team *Team) {
			everyKind(t, team, newGenerator(team.local.Engine(), 6), []int{1}, 1500)
		})
	}
}

// The ranks of a split communicator lie on the hosts in another order.
func TestATeamInAnotherOrder(t *testing.T) {
	consecutive(21, 6).run(t, settings.Default(), func(t *testing.T, world *Team) {
		e := world.local.Engine()
		var procs []group.Proc
		for _, rank := range rand.New(rand.NewPCG(1, 2)).Perm(e.Size())[:17] {
			procs = append(procs, group.Proc(rank))
		}
		if members, id := group.Of(procs...), e.ReserveID(); members.Has(e.Self()) {
			team := withCPUs(NewTeam(e.NewContext(members.Rank(e.Self()), members, id, nil)))
			everyKind(t, team, newGenerator(e, 7), []int{1, 300}, 20)
			if neighbours := team.members().Ranks; len(neighbours) > 1 && team.main.segment == nil {
				t.Errorf("ranks %v got no segment", neighbours)
			}
		}
	})
}

func TestErrorsCrossEveryLevel(t *testing.T) {
	const odd = 29
	for _, p := range []placement{consecutive(44, 20), consecutive(44, 44), consecutive(44, 3)} {
		p.run(t, settings.Default(), func(t *testing.T, team *Team) {
			isOdd := team.ranks.Rank == odd
			for _, lengths := range [][2]int{{4, 5}, {4, 20_000}, {20_000, 4}} {
				length := lengths[0]
				if isOdd {
					length = lengths[1]
				}
				if err := team.Run(summing(Allreduce, length)); !errors.Is(err, errclass.Truncate) {
					t.Errorf("rank %d: lengths %v: got %v", team.ranks.Rank, lengths, err)
				}
			}
			for _, c := range []*Call{{Kind: Barrier}, summing(Allreduce, 20_000), {Kind: Alltoall, Send: blocksOf(44, 1), Recv: blocksOf(44, 1)}} {
				if isOdd {
					team.Decline(errclass.Arg.Errorf("a bad argument"))
				} else if err := team.Run(c); !IsDeclined(err) {
					t.Errorf("rank %d: %v: got %v", team.ranks.Rank, c.Kind, err)
				}
			}
			everyKind(t, team, newGenerator(team.local.Engine(), 8), []int{2}, 1)
		})
	}
}

// Only the ranks next to it in the tree can notice.
func TestALostRankFailsEveryLevel(t *testing.T) {
	const lost = 29
	consecutive(44, 20).run(t, settings.Default(), func(t *testing.T, team *Team) {
		if team.ranks.Rank == lost {
			return
		}
		e, r := team.local.Engine(), team.Start(summing(Allreduce, 3))
		e.Do(func(l progress.Locked) { e.Locked(l).Peer(lost).Lose(errors.New("killed")) })
		if err := r.Wait(nil); !errors.Is(err, errclass.ProcFailed) {
			t.Errorf("rank %d: got %v", team.ranks.Rank, err)
		}
	})
}

// A block that is too long for the tree goes in a message, which its receiver does not expect.
func TestALongBlockInPlaceOfAShortOneFailsWithoutHanging(t *testing.T) {
	const size, long = 12, 1 << 17
	for _, kind := range []Kind{Gatherv, Scatterv} {
		consecutive(size, 3).run(t, settings.Default(), func(t *testing.T, team *Team) {
			length := func(rank int, sent bool) int {
				if sent && (rank == 7 || rank == 9) {
					return long
				}
				return 1
			}
			rank, gathers := team.ranks.Rank, kind == Gatherv
			c := &Call{Kind: kind, Send: numbers[float64](length(rank, gathers))}
			for i := 0; rank == 0 && i < size; i++ {
				c.Recv.List = append(c.Recv.List, numbers[float64](length(i, !gathers)).First)
			}
			notices := rank == 0
			if !gathers {
				c.Send, c.Recv, notices = c.Recv, c.Send, length(rank, true) == long
			}
			if err := team.Run(c); notices && !errors.Is(err, errclass.Truncate) {
				t.Errorf("rank %d: %v: got %v", rank, kind, err)
			}
			try(t, team, memberOf(team), newGenerator(team.local.Engine(), 9).trial(Allreduce, 2, size), 0)
		})
	}
}
