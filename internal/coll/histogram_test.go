package coll

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/settings"
)

const manyRanks = 258

func onManyRanks(t *testing.T, f func(t *testing.T, team *Team)) {
	if raceDetector {
		t.Skip("the race detector is too slow for hundreds of ranks")
	}
	consecutive(manyRanks, 50).run(t, settings.Default(), f)
}

// exchangeOf returns an Alltoallv of float64, given the length of the block between two ranks.
func exchangeOf(team *Team, length func(from, to int) int) *Call {
	c, rank := &Call{Kind: Alltoallv}, team.ranks.Rank
	for peer := range team.ranks.Size {
		c.Send.List = append(c.Send.List, numbers[float64](length(rank, peer)).First)
		c.Recv.List = append(c.Recv.List, numbers[float64](length(peer, rank)).First)
		for i, block := 0, c.Send.List[peer].Bytes(); i < len(block); i++ {
			block[i] = byte(3*rank + 5*peer + i)
		}
	}
	return c
}

func dense(_, _ int) int { return 2 }

func TestALargeAlltoallvIsAggregatedOnlyIfDenseAndShort(t *testing.T) {
	const aggregated, direct = "aggregated alltoallv", "direct alltoallv"
	ring := func(from, to int) int {
		if to == (from+60)%manyRanks {
			return 2
		}
		return 0
	}
	mixed := func(from, to int) int { return 3 + 1000*ring(from, to) }
	// Rank 0 makes the same call as in dense, and must not keep its plan.
	onlyFirst := func(from, to int) int {
		if from == 0 || to == 0 {
			return 2
		}
		return 0
	}
	onManyRanks(t, func(t *testing.T, team *Team) {
		rank := team.ranks.Rank
		for i, c := range []struct {
			length    func(from, to int) int
			algorithm string
		}{{dense, aggregated}, {onlyFirst, direct}, {dense, aggregated}, {dense, aggregated}, {ring, direct}, {mixed, aggregated}} {
			call := exchangeOf(team, c.length)
			if err := team.Run(call); err != nil || lastPlan(team).Algorithm != c.algorithm {
				t.Errorf("rank %d: call %d: %s: %v", rank, i, lastPlan(team).Algorithm, err)
			}
			for peer, block := range call.Recv.List {
				for j, got := range block.Bytes() {
					if got != byte(3*peer+5*rank+j) {
						t.Fatalf("rank %d: call %d: byte %d from rank %d is %d", rank, i, j, peer, got)
					}
				}
			}
		}
		d := newGenerator(team.local.Engine(), 11)
		for form := range 3 {
			try(t, team, memberOf(team), d.trial(Alltoallv, 5, manyRanks), form)
		}
	})
}

func TestAnAggregatedAlltoallvFailsWithoutHanging(t *testing.T) {
	const sender, receiver = 7, 133
	onManyRanks(t, func(t *testing.T, team *Team) {
		rank := team.ranks.Rank
		for _, lengths := range [][2]int{{1, 2}, {0, 2}, {2, 0}, {1 << 17, 2}, {2, 1 << 17}} {
			err := team.Run(exchangeOf(team, func(from, to int) int {
				switch {
				case from != sender || to != receiver:
					return 2
				case rank == sender:
					return lengths[0]
				}
				return lengths[1]
			}))
			if rank == receiver && !errors.Is(err, errclass.Truncate) {
				t.Errorf("lengths %v: got %v", lengths, err)
			}
		}
		if rank == sender {
			team.Decline(errclass.Arg.Errorf("a bad argument"))
		} else if err := team.Run(exchangeOf(team, dense)); !IsDeclined(err) {
			t.Errorf("rank %d: got %v", rank, err)
		}
		try(t, team, memberOf(team), newGenerator(team.local.Engine(), 12).trial(Alltoallv, 2, manyRanks), 0)
	})
}

// Only one rank misses the sum, so all others go on to wait for its blocks.
func TestARankThatIsLostDuringTheHistogramFailsTheAlltoallv(t *testing.T) {
	const orphan, parent = 79, 74
	var ended atomic.Int32
	onManyRanks(t, func(t *testing.T, team *Team) {
		var r progress.Request
		e, c, rank := team.local.Engine(), exchangeOf(team, dense), team.ranks.Rank
		e.Do(func(l progress.Locked) {
			if r = team.main.Start(l, c); rank == orphan {
				e.Locked(l).Peer(parent).Lose(errors.New("killed"))
			}
		})
		if rank == parent { // It lives on for the others, but nobody waits for its outcome.
			for ended.Load() < manyRanks-1 {
				e.Do(func(l progress.Locked) { l.Drain() })
				time.Sleep(time.Millisecond)
			}
			return
		}
		if err := r.Wait(nil); !errors.Is(err, errclass.ProcFailed) {
			t.Errorf("rank %d: got %v", rank, err)
		}
		ended.Add(1)
	})
}
