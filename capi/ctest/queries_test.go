package ctest

import (
	"path/filepath"
	"testing"
)

func TestQueriesNeverEnterTheEngine(t *testing.T) {
	begin(t)
	program := build(t, "special/queries.c", "-D_GNU_SOURCE", "-pthread", "-ldl")
	run(t, mpiexec(t, "2", program)...)
	run(t, mpiexec(t, "2", "--check", program)...)
	run(t, mpiexec(t, "2", "--trace", filepath.Join(t.TempDir(), "trace.json"), program)...)
	for when, want := range map[string]string{"early": "before MPI_Init", "late": "after MPI_Finalize"} {
		output, status := try(t, program, when)
		if wantOutput(t, output, "MPI_Type_size: called "+want); status == 0 {
			t.Errorf("a query %s succeeded", want)
		}
	}
}
