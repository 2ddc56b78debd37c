package ctest

import "testing"

func TestSurvivingAFailure(t *testing.T) {
	begin(t, "cc")
	output := run(t, mpiexec(t, "4", "--survive", build(t, "special/survive.c"))...)
	wantOutput(t, output, "rank 0: total 21", "rank 1: total 21", "rank 2: total 21")
}
