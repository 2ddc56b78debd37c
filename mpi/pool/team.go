package pool

import (
	"cmp"
	"fmt"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
)

// A team is the ranks that take part in one [Map].
type team struct {
	comm, parent *mpi.Comm
	survives     bool // The job goes on when a rank dies.
}

// newTeam is collective over the living ranks of parent.
func newTeam(parent *mpi.Comm) (t team, err error) {
	if parent.IsInter() {
		return t, fmt.Errorf("pool: %w", errclass.Comm.Errorf("an intercommunicator has no single rank 0: merge it first"))
	}
	s, _ := settings.Load() // The job could not have started if that failed.
	t.parent, t.survives = parent, s.Survive
	if !t.survives {
		t.comm, err = parent.Dup()
		return t, err
	}
	// Unlike Dup, Shrink succeeds on all survivors, whoever has died or dies meanwhile.
	if t.comm, err = parent.Shrink(); err == nil && t.callersRank(managerRank) != managerRank {
		err = cmp.Or(t.comm.Free(), fmt.Errorf("pool: %w", errclass.ProcFailed.Errorf("rank 0, which has the inputs, is dead")))
	}
	return t, err
}

// callersRank returns the rank that a member has in the parent.
func (t team) callersRank(rank int) int {
	rank, _ = t.comm.Group().Translate(rank, t.parent.Group()) // It is a member of both.
	return rank
}
