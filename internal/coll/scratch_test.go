package coll

import (
	"errors"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func TestReductionsOfManyChunksEqualTheModel(t *testing.T) {
	const chunk = 1000
	jobtest.Each(t, []int{2, 5}, func(t *testing.T, e *protocol.Engine) {
		team, d := worldTeam(e), newGenerator(e, 6)
		team.ranks.Chunk = chunk
		for _, a := range algorithm.Intra {
			if team.ranks.Forced = &a; strings.HasPrefix(a.Name, "shm") {
				continue
			}
			forgetPlans(team)
			for _, kind := range []Kind{Reduce, Allreduce, Scan, Exscan} {
				for i := 0; i < 12 && a.Kinds.Has(kind); i++ {
					try(t, team, memberOf(team), d.trial(kind, []int{0, chunk / 8, chunk/8 + 1, chunk}[i%4], e.Size()), i)
				}
			}
		}
	})
}

func TestIdleOperationsKeepLittleScratch(t *testing.T) {
	jobtest.Run(t, jobtest.TCP.Start(t, 3, settings.Default()), func(e *protocol.Engine) {
		team := worldTeam(e)
		for _, length := range []int{3 << 10, 30 << 10, 300 << 10, 3 * cachedScratch / 16} {
			c := summing(ReduceScatterBlock, length)
			c.Recv = numbers[float64](length / 3)
			if err := team.Run(c); err != nil {
				t.Fatal(err)
			}
		}
		for _, o := range team.recent {
			if o != nil && len(o.memory)+len(o.mapped) > keptScratch {
				t.Errorf("an idle operation holds %d and %d bytes", len(o.memory), len(o.mapped))
			}
		}
	})
	held := 0
	for _, block := range scratchCache.blocks {
		held += len(block)
	}
	if held == 0 || held > cachedScratch {
		t.Errorf("the cache holds %d bytes", held)
	}
}

func TestALackOfScratchMemoryFailsEveryRank(t *testing.T) {
	inProcess(t, 3, func(e *protocol.Engine) {
		team := worldTeam(e)
		c := summing(Allreduce, 1)
		if team.ranks.Rank == 2 { // It must pack an operand that no address space can hold.
			c.InPlace, c.Recv.First = true, everyOtherWord.Buffer(c.Recv.First.Base, 1<<57)
			team.ranks.Chunk = 1 << 60
		}
		if !errors.Is(team.Run(c), errclass.NoMem) {
			t.Errorf("rank %d did not hear of it", team.ranks.Rank)
		}
	})
}
