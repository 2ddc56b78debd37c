package coll

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

var fastKinds = []Kind{Barrier, Bcast, Gather, Scatter, Allgather, Alltoall, Reduce, Allreduce, ReduceScatterBlock, Scan, Exscan}

// withSegment runs f on the world's team wherever all of that shares a segment, as if each rank had a CPU.
func withSegment(t *testing.T, sizes []int, f func(t *testing.T, team *Team)) {
	jobtest.Each(t, sizes, func(t *testing.T, e *protocol.Engine) {
		if team := worldTeam(e); team.main.segment != nil && team.ranks.Placement().OneHost() {
			team.main.segment.Oversubscribed = false
			f(t, team)
		}
	})
}

// tryFast makes a call by the fast path alone.
func tryFast(team *Team, c *Call) core.Result {
	var key segment.Key
	if !shm.KeyOf(&key, c) {
		return core.Miss
	}
	result := team.fast.Run(&key, c.Send.First.Base, c.Recv.First.Base)
	team.local.Engine().Do(func(progress.Locked) {})
	return result
}

// awaitPosts returns once the ranks that post in the team's next collective have.
func awaitPosts(team *Team, posts func(rank int) bool) {
	round := segment.FirstRound(team.Begun())
	for rank := range team.ranks.Size {
		for rank != team.ranks.Rank && posts(rank) && !team.main.segment.Cell(round, rank).Arrived(round) {
			time.Sleep(20 * time.Microsecond)
		}
	}
}

// Each rank is last in turn. It finds all posts there and must not miss, while those
// that need its post go on in the general path.
func TestTheFastPathEqualsTheModel(t *testing.T) {
	withSegment(t, []int{2, 3, 7}, func(t *testing.T, team *Team) {
		const root = 1
		self := memberOf(team)
		for _, kind := range fastKinds {
			posts := func(rank int) bool {
				switch kind {
				case Bcast, Scatter:
					return rank == root
				case Gather, Reduce:
					return rank != root
				}
				return !plan.Scans.Has(kind) || rank < self.size-1
			}
			for i, length := range []int{0, 1, 13, 100} {
				tr := trial{kind: kind, length: length, root: root, summed: true, inPlace: i%2 == 1 && kind != ReduceScatterBlock}
				try(t, team, self, tr, 0)
				for last := range self.size {
					tr.salt++
					if try(t, team, self, trial{kind: Barrier}, 1); last != self.rank {
						try(t, team, self, tr, 0)
						continue
					}
					c, verify := tr.prepare(self)
					awaitPosts(team, posts)
					// Only the background goroutine, if it holds the lock, can make it miss.
					for deadline := time.Now().Add(5 * time.Second); tryFast(team, c) == core.Miss; time.Sleep(time.Millisecond) {
						if time.Now().After(deadline) {
							t.Errorf("rank %d: %v misses, and then gives %v", self.rank, tr, team.Run(c))
							break
						}
					}
					if err := verify(); err != nil {
						t.Error(err)
					}
				}
			}
		}
	})
}

func TestAMissChangesNoBufferAndTakesNoSequenceNumber(t *testing.T) {
	withSegment(t, []int{2}, func(t *testing.T, team *Team) {
		tr, signals := trial{kind: Allgather, length: 50}, team.local.Subcontext(2)
		try(t, team, memberOf(team), tr, 0)
		c, verify := tr.prepare(memberOf(team))
		if received := c.Recv.Leading(2); team.ranks.Rank == 0 {
			before := slices.Clone(received.Bytes())
			if tryFast(team, c) != core.Miss || !slices.Equal(received.Bytes(), before) || team.Begun() != 1 {
				t.Error("the fast path did more than post, though the other rank is absent")
			}
		}
		meet(t, signals, 2)
		if err := errors.Join(team.Run(c), verify()); err != nil {
			t.Error(err)
		}
	})
}

// Rank 0 comes soon enough for a retry to succeed, and then so late that it must give up.
func TestARetryEndsInEitherPath(t *testing.T) {
	withSegment(t, []int{2, 5}, func(t *testing.T, team *Team) {
		team.oversubscribed = true
		for _, delay := range []time.Duration{0, 30 * time.Microsecond, 20 * time.Millisecond} {
			for salt := range 3 {
				if team.ranks.Rank == 0 {
					time.Sleep(delay)
				}
				try(t, team, memberOf(team), trial{kind: Allreduce, length: 20, summed: true, salt: salt}, 0)
			}
		}
	})
}

func TestARevokedTeamLeavesTheFastPath(t *testing.T) {
	withSegment(t, []int{2}, func(t *testing.T, team *Team) {
		ulfm.Register(team.local, 1, 0)
		tr := trial{kind: Bcast, length: 1}
		try(t, team, memberOf(team), tr, 0)
		meet(t, team.local.Engine().NewContext(team.ranks.Rank, team.local.Peers(), team.local.Engine().ReserveID(), nil), 2)
		ulfm.Revoke(team.local)
		// The root waits for nobody, so nothing else would stop it.
		if c, _ := tr.prepare(memberOf(team)); !errors.Is(team.Run(c), errclass.Revoked) {
			t.Errorf("rank %d could broadcast", team.ranks.Rank)
		}
	})
}

func TestAWriterThatRunsAheadWaitsForRoom(t *testing.T) {
	withSegment(t, []int{2, 3}, func(t *testing.T, team *Team) {
		for _, length := range []int{1, 100, 1000} {
			if team.ranks.Rank == 1 {
				time.Sleep(5 * time.Millisecond)
			}
			for salt := range 100 {
				try(t, team, memberOf(team), trial{kind: Bcast, length: length, salt: salt}, 0)
			}
		}
	})
}

func TestAZeroCopyPostIsLeftToTheGeneralPath(t *testing.T) {
	withSegment(t, []int{2, 3}, func(t *testing.T, team *Team) {
		tr := trial{kind: Bcast, length: segment.MaxBlock / 8, heap: team.local.Engine().Host()}
		try(t, team, memberOf(team), tr, 0)
		tr.salt++
		awaitPosts(team, func(rank int) bool { return rank == tr.root })
		c, verify := tr.prepare(memberOf(team))
		if tryFast(team, c) != core.Miss {
			t.Fatalf("rank %d did not miss", team.ranks.Rank)
		}
		if err := errors.Join(team.Run(c), verify()); err != nil {
			t.Error(err)
		}
	})
}
