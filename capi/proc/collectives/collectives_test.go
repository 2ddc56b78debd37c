//go:build !race

package collectives

import (
	"testing"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// cells stand in for C's memory, so they must not move: a count, a displacement, and two buffers.
var cells = [4]int32{1, 0, 7, 0}

func TestBlockingCollectivesAllocateNothing(t *testing.T) {
	cell := func(i int) int { return int(marshal.AddressOf(cells[i:])) }
	call := &marshal.Call{Frame: &marshal.Frame{Arguments: &[16]int{cell(2), cell(3), cell(0), cell(1), abi.MPI_INT, abi.MPI_SUM, 1}}}
	jobtest.Run(t, jobtest.Shared.Start(t, 1, settings.Default()), func(e *protocol.Engine) {
		c, r, o := &marshal.Comm{Core: comm.World(e)}, AsReduction(call, 0, 1), AsOperation(call, 4, 5)
		for name, collective := range map[string]func() error{
			"Allgather":     func() error { return Allgather(AsBlocks(call, 0, 6, 4), AsBlocks(call, 1, 6, 4), c, Form{}) },
			"Alltoallv":     func() error { return Alltoallv(AsVBlocks(call, 0, 2, 3, 4), AsVBlocks(call, 1, 2, 3, 4), c, Form{}) },
			"Allreduce":     func() error { return Allreduce(r, 1, o, c, Form{}) },
			"ReduceScatter": func() error { return ReduceScatter(r, call.AsInts(2), o, c, Form{}) },
		} {
			var err error
			cells[3] = 0
			allocations := testing.AllocsPerRun(100, func() { err = collective() })
			if allocations != 0 || err != nil || cells[3] != 7 {
				t.Errorf("%s allocated %v times, delivered %d and returned %v", name, allocations, cells[3], err)
			}
		}
	})
}
