package coll

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/reduce"
)

func numbers[T any](n int) Blocks {
	first, _ := datatype.Slice(make([]T, n))
	return Blocks{First: first, Stride: first.Size}
}

// blocksOf returns a block of n float64 for each of the ranks.
func blocksOf(ranks, n int) Blocks {
	b := numbers[float64](ranks * n)
	b.First.Size, b.Stride = 8*n, 8*n
	return b
}

func builtin(code reduce.Code, kind datatype.Kind) *reduce.Op {
	op, err := reduce.Builtin(code, kind)
	if err != nil {
		panic(err)
	}
	return op
}

func summing(kind Kind, n int) *Call {
	return &Call{Kind: kind, Send: numbers[float64](n), Recv: numbers[float64](n), Op: builtin(reduce.Sum, datatype.Float64)}
}

// withAndWithoutSegment runs f on the world's team, and on one that has only messages.
func withAndWithoutSegment(t *testing.T, sizes []int, f func(t *testing.T, team *Team)) {
	jobtest.Each(t, sizes, func(t *testing.T, e *protocol.Engine) {
		world := worldContext(e)
		f(t, NewTeam(world.Subcontext(1)))
		plain := NewTeam(world.Subcontext(2))
		plain.main.nextSetup = never
		f(t, plain)
	})
}

func TestDisagreementsFailEverywhereAndNameBothRanks(t *testing.T) {
	withAndWithoutSegment(t, []int{2, 5}, func(t *testing.T, team *Team) {
		odd := team.ranks.Rank == 1
		choose := func(usual, other *Call) *Call {
			if odd {
				return other
			}
			return usual
		}
		maximum, integers := summing(Allreduce, 4), summing(Allreduce, 4)
		maximum.Op = builtin(reduce.Max, datatype.Float64)
		integers.Send, integers.Recv, integers.Op = numbers[int64](4), numbers[int64](4), builtin(reduce.Sum, datatype.Int64)
		alltoall := func(n int) *Call {
			return &Call{Kind: Alltoall, Send: blocksOf(team.ranks.Size, n), Recv: blocksOf(team.ranks.Size, n)}
		}
		for _, c := range []struct {
			call  *Call
			class errclass.Class
		}{
			{choose(summing(Allreduce, 4), maximum), errclass.NotSame},
			{choose(summing(Allreduce, 4), integers), errclass.Type},
			{choose(summing(Allreduce, 4), summing(Allreduce, 5)), errclass.Truncate},
			{choose(summing(Allreduce, 4), summing(Allreduce, 0)), errclass.Truncate},
			{choose(summing(Allreduce, 4), summing(Allreduce, 100_000)), errclass.Truncate},
			{choose(summing(Allreduce, 50_000), summing(Allreduce, 100_000)), errclass.Truncate},
			{choose(alltoall(40_000), alltoall(3)), errclass.Truncate},
			{choose(summing(Allreduce, 4), summing(ReduceScatterBlock, 0)), errclass.NotSame},
		} {
			err := team.Run(c.call)
			if !errors.Is(err, c.class) || !strings.Contains(err.Error(), "rank 1") || strings.Count(err.Error(), "rank ") < 2 {
				t.Errorf("rank %d: %v: got %v, want class %q and both ranks", team.ranks.Rank, c.call.Kind, err, c.class)
			}
			try(t, team, memberOf(team), trial{kind: Allreduce, length: 1000}, 0)
		}
	})
}

func TestABroadcastOfTheWrongLengthWritesNothingPastTheBuffer(t *testing.T) {
	withAndWithoutSegment(t, []int{2}, func(t *testing.T, team *Team) {
		for _, sent := range []int{3, 9, 200_000} {
			c, verify := trial{kind: Bcast, length: []int{sent, 5}[team.ranks.Rank]}.prepare(memberOf(team))
			err := team.Run(c)
			if want := fmt.Sprintf("rank 1 called Bcast with 40 bytes, but rank 0 with %d", 8*sent); team.ranks.Rank == 1 && fmt.Sprint(err) != want {
				t.Errorf("got %v, want %s", err, want)
			}
			if guard := c.Recv.First; team.ranks.Rank == 1 {
				guard.Size += 8
				if wordsOf(guard.Bytes())[5] != untouched {
					t.Error("the word after the buffer was overwritten")
				}
			} else if err := verify(); err != nil {
				t.Error(err)
			}
			try(t, team, memberOf(team), trial{kind: Bcast, length: 9, root: 1}, 0)
		}
	})
}

func TestDifferentCountsWithTheSameTotal(t *testing.T) {
	withAndWithoutSegment(t, []int{2}, func(t *testing.T, team *Team) {
		counts := [][]int{{2, 4}, {4, 2}}[team.ranks.Rank]
		c := &Call{Kind: Allgatherv, InPlace: true}
		for _, n := range counts {
			c.Recv.List = append(c.Recv.List, numbers[float64](n).First)
		}
		if err := team.Run(c); !errors.Is(err, errclass.Truncate) {
			t.Errorf("got %v", err)
		}
	})
}

func TestABlockOfTheWrongLengthInAlltoallv(t *testing.T) {
	withAndWithoutSegment(t, []int{3}, func(t *testing.T, team *Team) {
		for _, sent := range []int{0, 3, 300_000} {
			c := &Call{Kind: Alltoallv}
			for range team.ranks.Size {
				c.Send.List = append(c.Send.List, numbers[float64](2).First)
				c.Recv.List = append(c.Recv.List, numbers[float64](2).First)
			}
			if team.ranks.Rank == 0 {
				c.Send.List[2] = numbers[float64](sent).First
			}
			// The other ranks may or may not be told.
			err := team.Run(c)
			if want := fmt.Sprintf("in Alltoallv, rank 2 expects 16 bytes, but rank 0 sends %d", 8*sent); team.ranks.Rank == 2 && fmt.Sprint(err) != want {
				t.Errorf("got %v, want %s", err, want)
			}
			try(t, team, memberOf(team), trial{kind: Alltoallv, length: 9}, 0)
		}
	})
}

func TestOwnBuffersThatDisagreeFailEverywhere(t *testing.T) {
	withAndWithoutSegment(t, []int{3}, func(t *testing.T, team *Team) {
		c := summing(Allreduce, 4)
		if team.ranks.Rank == 2 {
			c.Recv = numbers[float64](3)
		}
		if err := team.Run(c); !errors.Is(err, errclass.Truncate) || !strings.Contains(err.Error(), "rank 2") {
			t.Errorf("got %v", err)
		}
	})
}

func TestCheckFindsRanksWhoseDataNeverMeet(t *testing.T) {
	withAndWithoutSegment(t, []int{2, 7}, func(t *testing.T, team *Team) {
		team.ranks.Checking = true
		// Each rank thinks that it is the root, so none would wait for another.
		if err := team.Run(&Call{Kind: Bcast, Root: team.ranks.Rank, Recv: numbers[float64](1)}); !errors.Is(err, errclass.NotSame) {
			t.Errorf("got %v", err)
		}
		try(t, team, memberOf(team), trial{kind: Bcast, length: 1}, 0)
	})
}

func TestWrongCallsTakeNoSequenceNumber(t *testing.T) {
	jobtest.Each(t, []int{2}, func(t *testing.T, e *protocol.Engine) {
		team := worldTeam(e)
		uneven := summing(ReduceScatter, 3)
		uneven.Counts = []int{8, 8}
		for _, c := range []struct {
			call  *Call
			class errclass.Class
		}{
			{&Call{Kind: Bcast, Root: 2}, errclass.Root},
			{&Call{Kind: Bcast, Root: Root}, errclass.Root},
			{&Call{Kind: Allreduce}, errclass.Op},
			{&Call{Kind: Gather, Root: 1, InPlace: true}, errclass.Buffer},
			{&Call{Kind: Alltoallv, Send: Blocks{List: make([]datatype.Buffer, 3)}}, errclass.Count},
			{&Call{Kind: NeighborAlltoall}, errclass.Topology},
			{summing(ReduceScatterBlock, 3), errclass.Count},
			{uneven, errclass.Count},
		} {
			if team.ranks.Rank == 0 {
				if err := team.Run(c.call); !errors.Is(err, c.class) {
					t.Errorf("%v: got %v, want class %q", c.call.Kind, err, c.class)
				}
			}
		}
		try(t, team, memberOf(team), trial{kind: Allreduce, length: 1}, 0)
	})
}

func TestALostRankFailsThoseWhoWaitForIt(t *testing.T) {
	withAndWithoutSegment(t, []int{3}, func(t *testing.T, team *Team) {
		if team.ranks.Rank == 2 {
			return
		}
		r := team.Start(&Call{Kind: Barrier})
		team.local.Engine().Do(func(l progress.Locked) { team.local.Engine().Locked(l).Peer(2).Lose(errors.New("killed")) })
		if err := r.Wait(nil); !errors.Is(err, errclass.ProcFailed) {
			t.Errorf("got %v", err)
		}
	})
}
