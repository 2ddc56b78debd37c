package mpi_test

import (
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// Deaths need real processes: see test/survive.
func TestRevokingEndsAWaitAndShrinkingRecovers(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, world *mpi.Comm) {
		c, err := world.Dup()
		same(t, "revoked at first", c.Revoked(), false)
		if succeed(t, err, world.Barrier()); c.Rank() == 0 {
			succeed(t, c.Revoke())
		}
		refusedAs(t, "Recv", errorOf(mpi.Recv(c, []int{0}, mpi.AnySource, 0)), mpi.ErrRevoked)
		refusedAs(t, "Recv", errorOf(mpi.Recv(c, []int{0}, mpi.ProcNull, 0)), mpi.ErrRevoked)
		refusedAs(t, "Send", mpi.Send(c, []int{0}, mpi.ProcNull, 0), mpi.ErrRevoked)
		again, err := c.Shrink()
		succeed(t, err)
		same(t, "the state", []any{c.Revoked(), again.Revoked(), again.IsInter(), c.Failed().Size(), c.AckFailed().Size(), again.Compare(world).String()},
			[]any{true, false, false, 0, 0, "congruent"})
		succeed(t, again.Barrier(), again.Free(), c.Free())
	})
}
