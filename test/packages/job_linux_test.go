package packages

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/test/build"
)

var (
	strict = flag.Bool("strict", false, "fail the tests that cannot run here")
	all    = flag.Bool("all", false, "run every package, and not just the sample")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skip(t *testing.T, format string, args ...any) {
	t.Helper()
	if *strict {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// need skips a test unless Covey and the given programs or files are there.
func need(t *testing.T, names ...string) {
	t.Helper()
	if build.Prefix() == "" {
		skip(t, "needs the tree that make builds, in COVEY_TEST_PREFIX")
	}
	for _, name := range names {
		_, notProgram := exec.LookPath(name)
		if _, notFile := os.Stat(name); notProgram != nil && notFile != nil {
			skip(t, "%s is not installed", name)
		}
	}
}

// beyondSample skips a test unless -all is given.
func beyondSample(t *testing.T) {
	t.Helper()
	if !*all {
		t.Skip("not in the sample: pass -all")
	}
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", name))
	must(t, err)
	return path
}

// A job is a number of ranks, and a directory for them to work in.
type job struct {
	t      *testing.T
	ranks  int
	traced bool // which turns the fast paths off
	aborts bool // the program is meant to end in MPI_Abort
	dir    string
	env    []string
	stdin  string
}

// eachJob runs f on each number of ranks, both plain and traced. The sample takes turns between the two.
func eachJob(t *testing.T, ranks []int, f func(*job)) {
	for i, n := range ranks {
		if *all || i%2 == 0 {
			plainJob(t, n, f)
		}
		if *all || i%2 == 1 || len(ranks) == 1 {
			t.Run(fmt.Sprint(n, "-traced"), func(t *testing.T) { f(&job{t: t, ranks: n, traced: true, dir: t.TempDir()}) })
		}
	}
}

func plainJob(t *testing.T, ranks int, f func(*job)) {
	t.Run(strconv.Itoa(ranks), func(t *testing.T) { f(&job{t: t, ranks: ranks, dir: t.TempDir()}) })
}

var twoAndThree = []int{2, 3}

// try runs a command in the job's directory, and returns its output.
func (j *job) try(command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(j.t.Context(), 20*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = j.dir, strings.NewReader(j.stdin), 15*time.Second
	cmd.Env = append(append(cmd.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"), j.env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// do runs a command that must succeed, or abort if the job is meant to.
func (j *job) do(command ...string) string {
	j.t.Helper()
	output, err := j.try(command...)
	if (err != nil) != j.aborts {
		j.t.Fatalf("%q: %v\n%s", command, err, tail(output))
	}
	return output
}

func tail(output string) string { return output[max(0, len(output)-8000):] }

// onCovey runs a program on the job's ranks, proves that Covey was its MPI, and returns its output.
func (j *job) onCovey(program ...string) string {
	j.t.Helper()
	logs := j.t.TempDir()
	command := []string{
		filepath.Join(build.Prefix(), "bin/mpiexec"), "-n", strconv.Itoa(j.ranks),
		"-x", "LD_DEBUG=files", "-x", "LD_DEBUG_OUTPUT=" + filepath.Join(logs, "loader"),
	}
	report := filepath.Join(logs, "report.html")
	if j.traced {
		command = append(command, "--report", report)
	}
	output := j.do(append(command, program...)...)
	if j.wantOnlyCovey(logs); j.traced {
		j.want(j.read(report), fmt.Sprintf("<b>%d</b> ranks", j.ranks), "<h2>Sizes</h2>", "<h3>")
	}
	return output
}

var loadedMPI = regexp.MustCompile(`calling init: (.*/lib(mpi|open-pal)[^/\n]*)`)

// wantOnlyCovey reads the dynamic loader's logs, one for each process. Each rank must have
// loaded the engine, and none a library of another MPI, which could have carried its messages.
func (j *job) wantOnlyCovey(dir string) {
	j.t.Helper()
	prefix, err := filepath.EvalSymlinks(build.Prefix())
	must(j.t, err)
	logs, _ := filepath.Glob(filepath.Join(dir, "loader.*"))
	engines := 0
	for _, path := range logs {
		log := j.read(path)
		if strings.Contains(log, "/libcovey_engine.so") {
			engines++
		}
		for _, match := range loadedMPI.FindAllStringSubmatch(log, -1) {
			if library, _ := filepath.EvalSymlinks(match[1]); !strings.HasPrefix(library, prefix+"/") {
				j.t.Errorf("a process loaded %s", match[1])
			}
		}
	}
	if engines < j.ranks {
		j.t.Errorf("%d of %d ranks loaded the engine", engines, j.ranks)
	}
}

// onOpenMPI runs a program on Debian's Open MPI, over shared memory.
func (j *job) onOpenMPI(program ...string) string {
	j.t.Helper()
	return j.do(append(strings.Fields("mpiexec.openmpi --allow-run-as-root --oversubscribe --mca mpi_yield_when_idle 1 "+
		"--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n "+strconv.Itoa(j.ranks)), program...)...)
}

// read returns a file, whose name may be relative to the job's directory.
func (j *job) read(name string) string {
	j.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(j.dir, name)
	}
	text, err := os.ReadFile(name)
	must(j.t, err)
	return string(text)
}

func (j *job) write(name, text string) {
	j.t.Helper()
	must(j.t, os.WriteFile(filepath.Join(j.dir, name), []byte(text), 0o600))
}

// want fails unless the text matches each pattern.
func (j *job) want(text string, patterns ...string) {
	j.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			j.t.Errorf("no %q in:\n%s", pattern, tail(text))
		}
	}
}

// find returns the first group of a pattern's first match.
func (j *job) find(text, pattern string) string {
	j.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		j.t.Fatalf("no %q in:\n%s", pattern, tail(text))
	}
	return match[1]
}
