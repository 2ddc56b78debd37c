package ctest

import (
	"path/filepath"
	"testing"
)

func TestPortsJoinJobsOfDifferentLaunchers(t *testing.T) {
	begin(t)
	program, file := build(t, "special/port.c"), filepath.Join(t.TempDir(), "port")
	const both = `"$0" -n 2 "$1" serve "$2" & $3 "$1" call "$2" && wait $!; status=$?; rm "$2"; exit $status`
	launcher := installed(t, "bin/mpiexec")
	wantOutput(t, run(t, "sh", "-c", both, launcher, program, file, launcher+" -n 3"), "met 3", "met 2")
	wantOutput(t, run(t, "sh", "-c", both, launcher, program, file, ""), "met 1", "met 2")
}
