package cluster

import (
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func Test4096RanksInOneProcess(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	const ranks = 4096
	mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
		if sum, err := mpi.AllreduceValue(c, c.Rank(), mpi.Sum); sum != ranks*(ranks-1)/2 || err != nil {
			t.Errorf("rank %d got %d, %v", c.Rank(), sum, err)
		}
	}, mpitest.Unchecked())
}
