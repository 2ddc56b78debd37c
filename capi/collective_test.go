//go:build !race

package capi

import (
	"testing"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/settings"
)

// cells stand in for C's memory, so they must not move: a count, a displacement, and two buffers.
var cells = [4]int32{1, 0, 7, 0}

func TestBlockingVFormsAllocateNothing(t *testing.T) {
	ints := func(i int) Ints { return Ints{array{Address: addressOf(cells[i:])}} }
	side := func(i int) VBlocks {
		return VBlocks{Blocks: Blocks{address: addressOf(cells[i:]), typed: abi.MPI_INT}, counts: ints(0), displacements: ints(1)}
	}
	jobtest.Run(t, jobtest.Shared.Start(t, 1, settings.Default()), func(e *engine.Engine) {
		c := &Comm{core: comm.World(e)}
		var err error
		allocations := testing.AllocsPerRun(100, func() { err = Alltoallv(side(2), side(3), c) })
		if allocations != 0 || err != nil || cells[3] != 7 {
			t.Errorf("Alltoallv allocated %v times, delivered %d and returned %v", allocations, cells[3], err)
		}
	})
}
