package program

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/test/build"
)

var (
	covey    string
	withHuge = flag.Bool("huge", false, "also send a message of over 4 GiB")
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && programs[os.Args[1]] != nil {
		mpi.Main(programs[os.Args[1]])
		return
	}
	if f, found := embedded[os.Args[len(os.Args)-1]]; found {
		runEmbedded(f)
		return
	}
	dir, err := os.MkdirTemp("", "covey")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	covey = filepath.Join(dir, "covey")
	if err := build.Covey(dir); err != nil {
		panic(err)
	}
	m.Run()
}

func usage() (u syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u)
	return u
}

func run(t testing.TB, argv ...string) (output string, code int) {
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // Not even HOME.
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func launch(t testing.TB, ranks int, program string) (output string, code int) {
	return run(t, covey, "run", "-n", strconv.Itoa(ranks), os.Args[0], program)
}

func TestPrograms(t *testing.T) {
	for _, c := range []struct {
		program     string
		ranks, code int
		says        []string
	}{
		{"hello", 5, 0, []string{"total 15"}},
		{"error", 3, 1, []string{"rank 2", "the disk is on fire"}},
		{"panic", 3, 2, []string{"rank 2", "panic: a bad index", "ranks_test.go"}},
		{"goexit", 2, 1, []string{"rank 1", "Goexit"}},
		{"quit", 2, 1, []string{"rank 1"}},
		{"exit", 3, 7, []string{"rank 2"}},
		{"exit", 2, 7, []string{"rank 1"}},
		{"wrap", 2, 1, nil},
		{"abort", 3, 9, []string{"rank 1", "the watchdog barked"}},
		{"usage", 3, 64, []string{"usage: program FILE"}},
		{"unwaited", 2, 1, []string{"rank 1", "nobody waited for", "does not fit"}},
		{"unwaited-nil", 1, 1, []string{"nobody waited for failed: the communicator is nil"}},
		{"beside-zero", 1, 0, []string{"disk full"}},
		{"late-cancel", 2, 0, nil},
		{"refused", 2, 0, nil},
		{"refused", 5, 0, nil},
		{"refused-at-once", 5, 0, nil},
	} {
		t.Run(c.program, func(t *testing.T) {
			output, code := launch(t, c.ranks, c.program)
			for _, text := range c.says {
				if !strings.Contains(output, text) {
					t.Errorf("the output lacks %q", text)
				}
			}
			if code != c.code || t.Failed() {
				t.Errorf("exit code %d, want %d; output:\n%s", code, c.code, output)
			}
		})
	}
}

func TestWithNoLauncherItIsAJobOfOne(t *testing.T) {
	if output, code := run(t, os.Args[0], "hello"); output != "total 1\n" || code != 0 {
		t.Errorf("exit code %d, output %q", code, output)
	}
}

func TestABareHost(t *testing.T) {
	const prepare = `mount -t tmpfs -o ro tmpfs /dev/shm && hostname nowhere.invalid && exec "$@"`
	isolated := []string{"unshare", "--mount", "--uts", "--net", "sh", "-c", prepare, "sh"}
	if output, code := run(t, append(isolated, "true")...); code != 0 {
		t.Skip("needs root and unshare:", output)
	}
	if output, code := run(t, append(isolated, covey, "run", "-n", "3", os.Args[0], "hello")...); output != "total 6\n" || code != 0 {
		t.Errorf("exit code %d, output %q", code, output)
	}
}

func TestAMessageOfOverFourGiB(t *testing.T) {
	if !*withHuge {
		t.Skip("needs 5 GiB of memory: pass -huge")
	}
	if output, code := launch(t, 2, "huge"); code != 0 {
		t.Error(output)
	}
}

// measure reports the number that a program prints.
func measure(b *testing.B, program, unit string) {
	for b.Loop() {
		output, code := launch(b, 2, program)
		figure, err := strconv.ParseFloat(strings.TrimSpace(output), 64)
		if err != nil || code != 0 {
			b.Fatal(output)
		}
		b.ReportMetric(figure, unit)
	}
}

func BenchmarkFloodedReceiver(b *testing.B) { measure(b, "flood", "MiB") }

func BenchmarkBlockedRank(b *testing.B) { measure(b, "idle", "%CPU") }
