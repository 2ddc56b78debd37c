//go:build !race

package mpi_test

import (
	"testing"

	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
)

func TestMessagesAllocateNothing(t *testing.T) {
	const runs = 200
	for _, size := range []int{1, 100, 5000, 100_000} {
		jobtest.Run(t, jobtest.Shared.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
			c := mpi.WorldOf(e)
			out, in, peer := make([]float64, size), make([]float64, size), 1-c.Rank()
			round := func() {
				receive := mpi.Irecv(c, in, peer, 0)
				succeed(t, mpi.Send(c, out, peer, 0), mpi.WaitAll(receive))
				send := mpi.Isend(c, out, peer, 0)
				_, _, err1 := mpi.RecvAppend(c, in[:0], peer, 0)
				_, _, err2 := mpi.WaitAny(send)
				err3 := mpi.SendValue(c, 1.5, peer, 0)
				_, _, err4 := mpi.RecvValue[float64](c, peer, 0)
				succeed(t, err1, err2, err3, err4)
			}
			if c.Rank() == 1 {
				for range runs + 1 {
					round()
				}
			} else if n := testing.AllocsPerRun(runs, round); n != 0 {
				t.Errorf("%d elements: %v allocations in a round", size, n)
			}
		})
	}
}
