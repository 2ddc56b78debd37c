package ctest

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

func TestTraceAndReport(t *testing.T) {
	begin(t)
	program, dir := build(t, "special/traced.c", "-g", "-pthread"), t.TempDir()
	trace, report := filepath.Join(dir, "trace.json"), filepath.Join(dir, "report.html")
	command := mpiexec(t, "2", "--trace", trace, "--report", report, program)

	run(t, command...)
	text := read(t, trace)
	for part, want := range map[string]int{
		`"MPI_Send"`: 6, `"MPI_Wait"`: 6, `"flow_out"`: 6, `"flow_in"`: 6, `"MPI_Put"`: 2, `"MPI_Win_fence"`: 4,
		`"pass_on (traced.c:13)"`: 6, `"unfinished"`: 0,
	} {
		if got := strings.Count(text, part); got != want || !json.Valid([]byte(text)) {
			t.Fatalf("%s is there %d times, want %d, in:\n%s", part, got, want, text)
		}
	}
	wantOutput(t, read(t, report), "MPI_Barrier", "One-sided: 8 B", "Messages: 24 B")

	if output, status := try(t, append(command, "5")...); status != 5 {
		t.Fatalf("exit status %d:\n%s", status, output)
	}
	wantOutput(t, read(t, report), "in MPI_Abort at main (traced.c:")
}
