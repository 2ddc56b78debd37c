package ctest

import (
	"slices"
	"strings"
	"testing"
)

// ringOfTwo is what ring.c prints on two ranks.
func ringOfTwo(library string) []string {
	return []string{library + ": rank 0 got 1 from 1, sum 2", library + ": rank 1 got 1 from 0, sum 2"}
}

func TestMistakesAreExplainedWithoutGoTracebacks(t *testing.T) {
	begin(t)
	program := build(t, "special/mistakes.c")
	for _, c := range []struct {
		mistake string
		status  int
		output  []string
	}{
		{"early", 16, []string{"MPI_Barrier: called before MPI_Init"}},
		{"late", 16, []string{"MPI_Comm_rank: called after MPI_Finalize"}},
		{"twice", 16, []string{"MPI_Init: MPI is initialised already"}},
		{"count", 2, []string{"MPI_Send: count: -2 is negative", "unfinished line"}},
		{"abort", 23, []string{"MPI_Abort", "unfinished line"}},
		{"buffer", 128 + 11, []string{"MPI_Send: cannot access address"}},
		{"direct", 128 + 11, []string{"MPI_Type_size: cannot access address"}},
		{"crash", 128 + 11, nil},
		{"assert", 128 + 6, nil},
		{"pipe", 128 + 13, nil},
	} {
		output, status := try(t, mpiexec(t, "1", program, c.mistake)...)
		if status != c.status || strings.Contains(output, "goroutine") {
			t.Errorf("%s: status %d, want %d, after:\n%s", c.mistake, status, c.status, output)
		}
		wantOutput(t, output, c.output...)
	}
}

func TestAddressSanitizer(t *testing.T) {
	begin(t)
	run(t, mpiexec(t, "2", build(t, "requests.c", "-fsanitize=address"))...)
	program := build(t, "special/mistakes.c", "-g", "-fsanitize=address")
	for mistake, report := range map[string]string{"overflow": "heap-buffer-overflow", "crash": "in crash_here"} {
		output, _ := try(t, program, mistake)
		wantOutput(t, output, report)
	}
}

func TestDebugger(t *testing.T) {
	begin(t, "gdb")
	output := run(t, "gdb", "-batch", "-nx", "-ex", "run", "-ex", "backtrace", "--args", build(t, "special/mistakes.c", "-g"), "crash")
	wantOutput(t, output, "received signal SIGSEGV", "crash_here () at", "in main")
}

func TestHandlersMayThrow(t *testing.T) {
	begin(t, "c++")
	run(t, buildWith(t, installed(t, "bin/mpicxx"), "special/exceptions.cpp", "-Wall", "-Wextra", "-pedantic", "-Werror"))
}

func TestProfilerSeesEachCallOnce(t *testing.T) {
	begin(t)
	output := run(t, "env", "LD_PRELOAD="+build(t, "special/profiler.c", "-shared", "-fPIC"), build(t, "special/ring.c"))
	seen := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "seen") })
	if want := []string{"seen Init", "seen Comm_rank", "seen Allreduce", "seen Finalize"}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestCAndGoRanksInOneJob(t *testing.T) {
	begin(t)
	c, goProgram := build(t, "special/ring.c"), buildGo(t, "special/ring")
	for _, mode := range []string{"--check=false", "--check", "--tcp"} {
		wantOutput(t, run(t, installed(t, "bin/mpiexec"), mode, "-n", "1", c, ":", "-n", "2", goProgram, ":", "-n", "1", c),
			"Covey: rank 0 got 1 from 3, sum 8", "Go: rank 1 got 1 from 0, sum 8", "Covey: rank 3 got 1 from 2, sum 8")
	}
}
