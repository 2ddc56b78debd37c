package coll

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/reduce"
	"github.com/covey-mpi/covey/internal/settings"
)

// anotherTeam relies on all ranks reserving the same ids.
func anotherTeam(e *protocol.Engine) *Team {
	return NewTeam(e.NewContext(int(e.Self()), group.Range(0, e.Size()), e.ReserveID(), nil))
}

func inProcess(t *testing.T, size int, f func(e *protocol.Engine)) {
	jobtest.Run(t, jobtest.InProcess.Start(t, size, settings.Default()), f)
}

func finish(t *testing.T, r progress.Request, verify func() error) {
	t.Helper()
	if err := r.Wait(nil); err != nil {
		t.Fatal(err)
	}
	if err := verify(); err != nil {
		t.Fatal(err)
	}
}

func TestManyOutstandingCollectives(t *testing.T) {
	jobtest.Each(t, []int{2, 5}, func(t *testing.T, e *protocol.Engine) {
		d := newGenerator(e, 4)
		// The second team gets its segment in the middle of the queue.
		for _, team := range []*Team{worldTeam(e), anotherTeam(e)} {
			var requests []progress.Request
			var verifiers []func() error
			for i := range 100 {
				tr := d.trial(Kind(d.common.IntN(int(NeighborAllgather))), 1<<d.common.IntN(12), e.Size())
				if i%40 == 39 {
					try(t, team, memberOf(team), tr, 0)
					continue
				}
				c, verify := tr.prepare(memberOf(team))
				requests, verifiers = append(requests, team.Start(c)), append(verifiers, verify)
			}
			for _, i := range d.own.Perm(len(requests)) {
				finish(t, requests[i], verifiers[i])
			}
		}
	})
}

func TestNonblockingCollectivesHaveAnOrderOfTheirOwn(t *testing.T) {
	jobtest.Each(t, []int{2, 3}, func(t *testing.T, e *protocol.Engine) {
		d := newGenerator(e, 6)
		for _, team := range []*Team{worldTeam(e), anotherTeam(e)} {
			for range 3 * firstSetup {
				next := func() trial {
					return d.trial(Kind(d.common.IntN(int(NeighborAllgather))), 1<<d.common.IntN(12), e.Size())
				}
				c, verify := next().prepare(memberOf(team))
				blocking, blockingFirst := next(), d.own.IntN(2) == 0
				if blockingFirst {
					try(t, team, memberOf(team), blocking, 0)
				}
				r := team.StartNonblocking(c)
				if !blockingFirst {
					try(t, team, memberOf(team), blocking, 0)
				}
				finish(t, r, verify)
			}
			if (team.nonblocking.segment == nil) != (team.main.segment == nil) {
				t.Error("only one of the two orders has a segment")
			}
		}
	})
}

func TestALongQueueOfCollectivesKeepsFewActive(t *testing.T) {
	withAndWithoutSegment(t, []int{3}, func(t *testing.T, team *Team) {
		const tag = tagCounter
		requests := make([]progress.Request, 4*maxActive)
		if team.ranks.Rank == 1 {
			if err := team.local.Recv(&protocol.Incoming{Tag: tag}, nil); err != nil {
				t.Fatal(err)
			}
		}
		for i := range requests {
			requests[i] = team.Start(&Call{Kind: Barrier})
		}
		if team.ranks.Rank == 0 {
			var begun uint64
			if team.local.Engine().Do(func(progress.Locked) { begun = team.main.Head }); begun > maxActive {
				t.Errorf("%d collectives are active", begun)
			}
			if err := team.local.Send(&protocol.Outgoing{Dest: 1, Tag: tag}); err != nil {
				t.Fatal(err)
			}
		}
		for _, r := range slices.Backward(requests) {
			finish(t, r, func() error { return nil })
		}
	})
}

func TestPersistentCollectivesStartInAnyOrder(t *testing.T) {
	jobtest.Each(t, []int{2, 3}, func(t *testing.T, e *protocol.Engine) {
		team, d := worldTeam(e), newGenerator(e, 5)
		var requests []progress.Request
		var calls []*Call
		var verifiers []func() error
		for kind := range NeighborAllgather {
			c, verify := trial{kind: kind, length: 300, root: 1}.prepare(memberOf(team))
			requests, calls, verifiers = append(requests, team.Init(c)), append(calls, c), append(verifiers, verify)
		}
		for range 3 * firstPersistentSetup {
			for _, i := range d.own.Perm(len(requests)) {
				if c := calls[i]; c.Kind != Exscan && (c.Kind != Bcast || team.ranks.Rank != 1) {
					clear(c.Recv.First.Bytes())
				}
				if err := requests[i].Start(); err != nil {
					t.Fatal(err)
				}
			}
			for i, r := range requests {
				finish(t, r, verifiers[i])
			}
		}
		for _, r := range requests {
			r.Free()
		}
		expectFreeRegions(t, team)
	})
}

// expectFreeRegions checks that no region but the world's is held, once all ranks are here.
func expectFreeRegions(t *testing.T, world *Team) {
	try(t, world, memberOf(world), trial{kind: Barrier}, 0)
	if e := world.local.Engine(); world.main.segment != nil {
		for index := range byte(shm.RegionCount) {
			if regionInUse(e, index+1) {
				t.Errorf("region %d is still held", index+1)
			}
		}
	}
}

func regionInUse(e *protocol.Engine, index byte) (inUse bool) {
	shm.WithOwnHead(e, index, func(h *segment.Head) { inUse = h.InUse() })
	return inUse
}

func TestMoreTeamsThanRegions(t *testing.T) {
	jobtest.Each(t, []int{3}, func(t *testing.T, e *protocol.Engine) {
		world := worldTeam(e)
		exercise := func(team *Team, calls int) {
			for i := range calls {
				try(t, team, memberOf(team), trial{kind: Allreduce, length: 20, salt: i}, i%2)
			}
		}
		var teams []*Team
		for i := range shm.RegionCount + 1 {
			team := anotherTeam(e)
			exercise(team, firstSetup+2)
			if has, want := team.main.segment != nil, i < shm.RegionCount && world.main.segment != nil; has != want {
				t.Errorf("team %d has a segment: %v", i, has)
			}
			teams = append(teams, team)
		}
		// A team that is freed finishes first, and then leaves its region to the one that had none.
		c, verify := trial{kind: Alltoall, length: 9000}.prepare(memberOf(world))
		r := teams[0].Start(c)
		teams[0].Free()
		finish(t, r, verify)
		exercise(world, firstSetup+2)
		last := teams[shm.RegionCount]
		if exercise(last, firstSetup*setupBackoff); last.main.segment == nil && world.main.segment != nil {
			t.Error("the freed region was not taken")
		}
		for _, team := range teams[1:] {
			team.Free()
		}
		expectFreeRegions(t, world)
	})
}

func TestGoroutinesOnDifferentTeams(t *testing.T) {
	jobtest.Each(t, []int{2, 3}, func(t *testing.T, e *protocol.Engine) {
		var running sync.WaitGroup
		for i, team := range []*Team{worldTeam(e), anotherTeam(e), anotherTeam(e)} {
			running.Go(func() {
				d := newGenerator(e, i)
				for range 60 {
					c, verify := d.trial(Kind(d.common.IntN(int(NeighborAllgather))), 1<<d.common.IntN(11), e.Size()).prepare(memberOf(team))
					if err := perform(team, c, d.own.IntN(2)); err != nil {
						t.Error(err)
					} else if err := verify(); err != nil {
						t.Error(err)
					}
				}
			})
		}
		running.Wait()
	})
}

func TestOthersFinishWhileARankSleeps(t *testing.T) {
	for _, fabric := range jobtest.Fabrics {
		for _, makeTeam := range []func(*protocol.Engine) *Team{worldTeam, anotherTeam} {
			const size = 4
			var started, finished sync.WaitGroup
			started.Add(1)
			finished.Add(size - 1)
			jobtest.Run(t, fabric.Start(t, size, settings.Default()), func(e *protocol.Engine) {
				team := makeTeam(e)
				c, verify := trial{kind: Allreduce, length: 100_000}.prepare(memberOf(team))
				if team.ranks.Rank != 0 {
					defer finished.Done()
					started.Wait()
					finish(t, team.Start(c), verify)
					return
				}
				r := team.Start(c)
				started.Done()
				finished.Wait()
				finish(t, r, verify)
			})
		}
	}
}

func TestCallerOnlyOperationsWaitForTheCaller(t *testing.T) {
	withAndWithoutSegment(t, []int{3}, func(t *testing.T, team *Team) {
		var inCall atomic.Bool
		c, verify := trial{kind: Allreduce, length: 10_000}.prepare(memberOf(team))
		c.Op = &reduce.Op{Code: reduce.User, Unit: 8, CallerOnly: true, Apply: func(dst, left, right []byte) {
			if !inCall.Load() {
				t.Error("the operation ran while the program was away")
			}
			narrowOp.Apply(dst, left, right)
		}}
		inCall.Store(true)
		r := team.Start(c)
		inCall.Store(false)
		time.Sleep(3 * time.Millisecond) // long enough for the background goroutine to step in
		inCall.Store(true)
		finish(t, r, verify)
	})
}

func TestNeighbors(t *testing.T) {
	withAndWithoutSegment(t, []int{1, 2, 4}, func(t *testing.T, team *Team) {
		// A ring, a dimension of one rank that wraps around, and one that does not.
		down, up := (team.ranks.Rank+team.ranks.Size-1)%team.ranks.Size, (team.ranks.Rank+1)%team.ranks.Size
		edges := []int{down, up, team.ranks.Rank, team.ranks.Rank, protocol.ProcNull, protocol.ProcNull}
		for round := range 48 {
			kind, length := NeighborAllgather+Kind(round%4), []int{0, 1, 50, 3000}[round/4%4]
			tr, grid := trial{kind: Alltoall, strided: round%5 == team.ranks.Rank, salt: round}, round < 32
			// In a graph, the repeated edges between two ranks pair up in order.
			sentBy := func(i int) int {
				switch {
				case kind <= NeighborAllgatherv:
					return 0
				case grid || i < 2 && down != up:
					return i ^ 1
				}
				return i
			}
			_, send := tr.store(each(6, func(i int) []uint64 { return tr.data(team.ranks.Rank, i, length) }), kind == NeighborAlltoallv)
			got, recv := tr.store(each(6, func(int) []uint64 { return blank(length) }), kind == NeighborAlltoallv)
			want, _ := tr.image(each(6, func(i int) []uint64 {
				if edges[i] == protocol.ProcNull {
					return blank(length)
				}
				return tr.data(edges[i], sentBy(i), length)
			}))
			c := &Call{Kind: kind, Send: send, Recv: recv, Neighbors: &Neighbors{Sources: edges, Destinations: edges, Cartesian: grid}}
			if err := perform(team, c, round); err != nil || !slices.Equal(got, want) {
				t.Fatalf("rank %d: %v of length %d, grid %v: wrong data, or error %v", team.ranks.Rank, kind, length, grid, err)
			}
		}
	})
}

func TestThousandsOfRanks(t *testing.T) {
	size := 4096
	if raceDetector {
		size = 600
	}
	inProcess(t, size, func(e *protocol.Engine) {
		value := []int64{int64(e.Self())}
		buffer, _ := datatype.Slice(value)
		err := worldTeam(e).Run(&Call{Kind: Allreduce, InPlace: true, Recv: Blocks{First: buffer}, Op: builtin(reduce.Sum, datatype.Int64)})
		if err != nil || value[0] != int64(size*(size-1)/2) {
			t.Errorf("got %d, %v", value[0], err)
		}
	})
}

func TestRepeatedCallsAllocateNothing(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector empties pools at random")
	}
	const runs = 200
	inProcess(t, 2, func(e *protocol.Engine) {
		plain := anotherTeam(e)
		plain.main.nextSetup = never
		for _, team := range []*Team{worldTeam(e), plain} {
			c := summing(Allreduce, 100)
			persistent := team.Init(c)
			calls := func() {
				if err := errors.Join(team.Run(c), team.Start(c).Wait(nil), persistent.Start(), persistent.Wait(nil)); err != nil {
					t.Error(err)
				}
			}
			if team.ranks.Rank == 1 {
				for range runs + 1 {
					calls()
				}
			} else if allocations := testing.AllocsPerRun(runs, calls); allocations > 0 {
				t.Errorf("%v allocations for each round of calls", allocations)
			}
		}
	})
}
