package main

import (
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestSolutionIsExact(t *testing.T) {
	const size = 23
	for _, ranks := range []int{1, 3, 6} {
		mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
			// Steepest descent would take about size² iterations.
			iterations, worst, err := solve(c, size)
			if err != nil || worst > 1e-10 || iterations > 3*size {
				t.Errorf("after %d iterations the error is %g: %v", iterations, worst, err)
			}
		})
	}
}
