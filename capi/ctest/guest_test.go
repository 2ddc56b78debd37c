package ctest

import (
	"path/filepath"
	"strings"
	"testing"
)

// A loading builds a program so that it gets the library in one way, and returns its command.
type loading func(t *testing.T, source string) []string

func plugIn(t *testing.T, source string) string {
	return build(t, source, "-shared", "-fPIC", "-pthread", "-lm")
}

func byDlopen(t *testing.T, source string) []string {
	return []string{buildWith(t, "cc", "special/host.c", "-ldl"), plugIn(t, source)}
}

var loadings = map[string]loading{
	"by dlopen": byDlopen,
	"through a library": func(t *testing.T, source string) []string {
		program := filepath.Join(t.TempDir(), "program")
		run(t, "cc", "-o", program, plugIn(t, source))
		return []string{program}
	},
	"after libc": func(t *testing.T, source string) []string {
		return []string{build(t, source, "-pthread", "-lm", "-lc")}
	},
	"preloaded": func(t *testing.T, source string) []string {
		return append([]string{"env", "LD_PRELOAD=" + installed(t, "lib/libmpi_abi.so.1")}, byDlopen(t, source)...)
	},
}

func TestHoweverTheLibraryIsLoaded(t *testing.T) {
	begin(t, "cc")
	for name, load := range loadings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantOutput(t, run(t, mpiexec(t, "2", load(t, "special/ring.c")...)...), ringOfTwo("Covey")...)
			for _, source := range []string{"signals.c", "unchanged.c", "special/constructor.c"} {
				run(t, mpiexec(t, "2", load(t, source)...)...)
			}
		})
	}
}

func TestHandlersMayCallMPI(t *testing.T) {
	begin(t)
	program := build(t, "special/handler.c")
	// Under --survive a rank that only exits would leave the other waiting.
	for _, during := range []string{"wait", "reduce", "allocate", "send", "background", "inspected"} {
		output, status := try(t, mpiexec(t, "2", "--survive", "--kernel-copy=false", program, during, "59")...)
		if status != 59 || strings.Contains(output, "goroutine") {
			t.Errorf("%s: status %d, want 59, after:\n%s", during, status, output)
		}
		wantOutput(t, output, "MPI_Abort was called with code 59")
		if during != "allocate" {
			wantOutput(t, output, "rank 0 gives up")
		}
	}
	run(t, mpiexec(t, "2", "--kernel-copy=false", program, "recover", "0")...)
}

func TestHandlersMayFinalize(t *testing.T) {
	begin(t)
	program := build(t, "special/finalize_in_handler.c")
	wantOutput(t, run(t, program, "exit"), "rank 0 has finished")
	for _, how := range []string{"exit", "jump"} {
		wantOutput(t, run(t, mpiexec(t, "2", program, how)...), "rank 0 has finished", "rank 1 has finished")
	}
}

// The auxiliary vector is made of pairs, so it matters whether an odd number of entries is cut off.
func TestTheEnvironmentMayBeCutShort(t *testing.T) {
	begin(t)
	program := build(t, "special/cut_environment.c")
	for _, index := range []string{"0", "1"} {
		run(t, program, index)
	}
}

func TestConnectionsOutgrowTheSoftLimit(t *testing.T) {
	begin(t)
	run(t, mpiexec(t, "4", "--tcp", build(t, "special/connections.c"))...)
}

func TestLimitsOnMemoryAreNamed(t *testing.T) {
	begin(t, "bash")
	program := build(t, "special/ring.c")
	under := func(limits string, command ...string) []string {
		return append([]string{"bash", "-c", "ulimit " + limits + ` && exec "$@"`, "bash"}, command...)
	}
	for _, c := range []struct {
		limits  string
		command []string
		want    string
	}{
		{"-v 20480", []string{program}, "(ulimit -v) is 20 MiB, and the Go runtime needs 1900 MiB"},
		{"-v 1024000", []string{program}, "(ulimit -v) is 1000 MiB, and the Go runtime needs 1900 MiB"},
		{"-v 8000000 -d 51200", []string{program}, "(ulimit -d) is 50 MiB, and the Go runtime needs 200 MiB"},
		{"-v 512000", mpiexec(t, "2", program), "(ulimit -v) is too low: the Go runtime needs 1400 MiB, and 1900 MiB in a C program\n"},
	} {
		output, status := try(t, under(c.limits, c.command...)...)
		if status != 1 || strings.Count(output, "\n") != 1 || !strings.Contains(output, c.want) {
			t.Errorf("ulimit %s: status %d, after:\n%s", c.limits, status, output)
		}
	}
	// The figures that it names are enough, whatever the size of a stack.
	run(t, under("-v 1433600", mpiexec(t, "2", "true")...)...)
	run(t, under("-v 1945600 -S -s hard", mpiexec(t, "2", program)...)...)
	run(t, under("-d 204800", mpiexec(t, "2", program)...)...)
}
