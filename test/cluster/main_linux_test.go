package cluster

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/covey-mpi/covey/test/build"
)

var (
	strict = flag.Bool("strict", false, "fail the tests that cannot run here")
	large  = flag.Bool("large", false, "run the jobs of hundreds of ranks")
	hydra  = flag.String("hydra", "mpiexec.hydra", "MPICH's launcher")

	mpirun4 = flag.String("mpirun4", "mpirun.openmpi", "the launcher of Open MPI 4")
	mpirun5 = flag.String("mpirun5", filepath.Join(os.Getenv("COVEY_TEST_OPENMPI"), "bin/mpirun"), "the launcher of Open MPI 5")
)

// buildDir holds Covey and the programs, which are built when first needed.
var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "covey-cluster"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

func scale() time.Duration {
	if *large {
		return 5
	}
	return 1
}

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

func need(t *testing.T, programs ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("hosts take seconds to make")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			skip(t, "%s is not installed", program)
		}
	}
}

// inRoot runs a command at the root of the module.
func inRoot(name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Dir = "../.."
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

var buildGo = sync.OnceValue(func() error { return build.Covey(buildDir, "../../examples/heat", "./testdata/exercise") })

// installation returns the tree that has Covey's C libraries, once a C program is built.
func installation() string { return cmp.Or(build.Prefix(), filepath.Join(buildDir, "prefix")) }

var buildC = sync.OnceValue(func() error {
	prefix := installation()
	if build.Prefix() == "" {
		if err := inRoot("make", "install", "PREFIX="+prefix); err != nil {
			return err
		}
	}
	for _, name := range []string{"exercise", "names", "pmix"} {
		if err := inRoot(prefix+"/bin/mpicc", "test/cluster/testdata/"+name+".c", "-pthread", "-o", filepath.Join(buildDir, name+"-c")); err != nil {
			return err
		}
	}
	// It names MPICH's library, and has no path to Covey's.
	return inRoot("cc", "test/redirect/testdata/hello.c", "test/redirect/testdata/main.c", "-o", filepath.Join(buildDir, "mpich-c"),
		prefix+"/lib/covey/mpich/libmpi.so.12")
})

// program returns the path of covey, heat, exercise, exercise-c, names-c, pmix-c or mpich-c.
func program(t *testing.T, name string) string {
	t.Helper()
	if strings.HasSuffix(name, "-c") {
		need(t, "make", "cc")
		must(t, buildC())
	} else {
		must(t, buildGo())
	}
	return filepath.Join(buildDir, name)
}
