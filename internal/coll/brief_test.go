package coll

import (
	"slices"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/job/jobtest"
)

var briefKinds = []Kind{Barrier, Bcast, Gather, Scatter, Allgather, Alltoall, Reduce, Allreduce, ReduceScatterBlock, Scan, Exscan}

// withBoard runs f on the world's team wherever that has a board, as if each rank had a CPU.
func withBoard(t *testing.T, sizes []int, f func(t *testing.T, team *Team)) {
	jobtest.Each(t, sizes, func(t *testing.T, e *engine.Engine) {
		if team := worldTeam(e); team.main.board != nil {
			team.main.board.crowded = false
			f(t, team)
		}
	})
}

// onlyPlan does a blocking collective with no plans kept, and returns the one that it made.
func onlyPlan(t *testing.T, team *Team, tr trial) *plan {
	t.Helper()
	clear(team.recent[:])
	try(t, team, seatIn(team), tr, 0)
	return &team.recent[slices.IndexFunc(team.recent[:], func(o *operation) bool { return o != nil })].plan
}

// Each rank is late in turn, so it finds all posts there, and the others leave the brief path midway.
func TestBriefCollectivesWithALateRank(t *testing.T) {
	withBoard(t, []int{2, 3}, func(t *testing.T, team *Team) {
		for _, kind := range briefKinds {
			for i, length := range []int{0, 1, 13, 200} {
				tr := trial{kind: kind, length: length, root: 1, inPlace: i%2 == 1 && kind != ReduceScatterBlock}
				if !onlyPlan(t, team, tr).brief {
					t.Errorf("rank %d: %v is not brief", team.rank, tr)
				}
				for late := range team.size {
					if tr.salt++; late == team.rank {
						time.Sleep(200 * time.Microsecond)
					}
					try(t, team, seatIn(team), tr, 0)
				}
			}
		}
	})
}

func TestABriefWriterWaitsForRoom(t *testing.T) {
	withBoard(t, []int{2, 3}, func(t *testing.T, team *Team) {
		for _, length := range []int{1, 100, 1000} {
			if team.rank == 1 {
				time.Sleep(5 * time.Millisecond)
			}
			for salt := range 3 * rowCount {
				try(t, team, seatIn(team), trial{kind: Bcast, length: length, salt: salt}, 0)
			}
		}
	})
}

func TestABriefReaderTakesALoan(t *testing.T) {
	withBoard(t, []int{2, 3}, func(t *testing.T, team *Team) {
		tr := trial{kind: Bcast, length: 16 << 10 / 8, heap: team.local.Engine().Host()}
		if brief := onlyPlan(t, team, tr).brief; brief != (team.rank != tr.root) {
			t.Errorf("rank %d: brief is %v", team.rank, brief)
		}
		if tr.salt++; team.rank != tr.root {
			time.Sleep(time.Millisecond)
		}
		try(t, team, seatIn(team), tr, 0)
	})
}

func TestTwoRanksSwapLongBlocks(t *testing.T) {
	withBoard(t, []int{2}, func(t *testing.T, team *Team) {
		for _, kind := range []Kind{Allgather, Alltoall} {
			// There are enough for the engine to try the kernel's copy, too.
			for i := range 6 {
				tr := trial{kind: kind, length: 256<<10/8 + i, salt: i, inPlace: (i+team.rank)%3 == 0, strided: i == team.rank}
				if i == 5 {
					tr.heap = team.local.Engine().Host()
				}
				if p := onlyPlan(t, team, tr); !p.shared || !p.messages {
					t.Errorf("rank %d: %v is no swap", team.rank, tr)
				}
			}
		}
	})
}
