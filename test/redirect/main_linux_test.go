package redirect

import (
	"bytes"
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/test/build"
)

var strict = flag.Bool("strict", false, "fail the tests that cannot run here")

// patience is how long anything may take, on a machine that is overloaded.
const patience = 2 * time.Minute

// A shell runs scripts in a directory of its own. They find Covey on PATH, its tree in $PREFIX and testdata in $SRC.
type shell struct {
	t   *testing.T
	dir string
}

// prelude defines "vendor SONAME [FLAGS]", which builds a stand-in library in lib, and
// "program NAME SONAME [FLAGS]", which builds hello against it with an RPATH.
const prelude = `set -e
vendor() { mkdir -p lib; ${CC:-cc} -shared -fPIC $SRC/vendor.c -o lib/$1 -Wl,-soname,"$@"; }
program() { name=$1 library=$2; shift 2; ${CC:-cc} $SRC/hello.c $SRC/main.c -o $name "$@" -Llib -l:$library -Wl,--disable-new-dtags,-rpath,"$PWD/lib"; }
`

func newShell(t *testing.T, programs ...string) *shell {
	t.Helper()
	t.Parallel()
	s := &shell{t, t.TempDir()}
	if build.Prefix() == "" {
		skip(s.t, "COVEY_TEST_PREFIX names no C libraries")
	}
	for _, program := range append(programs, "cc") {
		if _, err := exec.LookPath(program); err != nil {
			skip(s.t, program+" is not installed")
		}
	}
	return s
}

func skip(t testing.TB, why string) {
	t.Helper()
	if *strict {
		t.Fatal(why)
	}
	t.Skip(why)
}

func (s *shell) try(script string) (output, complaints string, code int) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	sources, _ := filepath.Abs("testdata")
	cmd := exec.CommandContext(ctx, "sh", "-c", prelude+script)
	cmd.Env = []string{
		"PATH=" + build.Prefix() + "/bin:" + os.Getenv("PATH"), "PREFIX=" + build.Prefix(), "SRC=" + sources, "HOME=" + s.dir, "TMPDIR=" + s.dir,
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
	}
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.dir, &stdout, &stderr, time.Second
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}

// run returns the output of a script that must succeed with no complaint.
func (s *shell) run(script string) string {
	s.t.Helper()
	output, complaints, code := s.try(script)
	if code != 0 || complaints != "" {
		s.t.Fatalf("%s\nexit code %d\n%s%s", script, code, output, complaints)
	}
	return output
}

// need skips the test unless a script succeeds.
func (s *shell) need(script string) {
	s.t.Helper()
	if _, complaints, code := s.try(script); code != 0 {
		skip(s.t, script+": "+complaints)
	}
}

// prints checks the lines of a script's output, in any order.
func (s *shell) prints(script string, lines ...string) {
	s.t.Helper()
	got := slices.Sorted(strings.SplitSeq(strings.TrimSuffix(s.run(script), "\n"), "\n"))
	if !slices.Equal(got, slices.Sorted(slices.Values(lines))) {
		s.t.Errorf("%s\nprinted %q, want %q", script, got, lines)
	}
}

// fails checks that a script fails before any rank has done its work, and complains with each phrase.
func (s *shell) fails(script string, phrases ...string) {
	s.t.Helper()
	output, complaints, code := s.try(script)
	lacks := func(phrase string) bool { return !strings.Contains(complaints, phrase) }
	if code <= 0 || strings.Contains(output, "0/1") || slices.ContainsFunc(phrases, lacks) {
		s.t.Errorf("%s\nwant a failure that says %q; got exit code %d\n%s%s", script, phrases, code, output, complaints)
	}
}

var twoOnCovey = []string{"0/2 Covey", "1/2 Covey"}
