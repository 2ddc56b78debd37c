package packages

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var mpi4pySource = flag.String("mpi4py", "", "a directory with mpi4py's source, whose tests -all runs")

const debianPython = "/usr/bin/python3"

// eachConda runs f with the Python of each conda-forge environment, which finds its MPI by an RPATH.
func eachConda(t *testing.T, module string, f func(t *testing.T, python string)) {
	for _, mpi := range []string{"MPICH", "OPENMPI"} {
		t.Run(mpi, func(t *testing.T) {
			prefix := os.Getenv("COVEY_TEST_" + mpi)
			if found, _ := filepath.Glob(prefix + "/lib/python3*/site-packages/" + module); prefix == "" || found == nil {
				skip(t, "COVEY_TEST_%s names no environment with %s", mpi, module)
			}
			need(t)
			f(t, filepath.Join(prefix, "bin/python"))
		})
	}
}

func TestMpi4py(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, python string) {
		eachJob(t, twoAndThree, func(j *job) {
			j.want(j.onCovey(python, "-m", "mpi4py", testdata(t, "tour.py")), fmt.Sprintf("%d ranks on Covey", j.ranks))
		})
	}
	eachConda(t, "mpi4py", check)
	t.Run("Debian", func(t *testing.T) {
		beyondSample(t)
		need(t, debianPython, "/usr/lib/python3/dist-packages/mpi4py")
		check(t, debianPython)
	})
}

func TestMpi4pySpawnsAPool(t *testing.T) {
	t.Parallel()
	eachConda(t, "mpi4py", func(t *testing.T, python string) {
		plainJob(t, 1, func(j *job) { j.want(j.onCovey(python, testdata(t, "pool.py")), "2 workers sum to 285") })
	})
}

// wantUnittest logs the last lines of Python's unittest, in which no test may have failed.
func (j *job) wantUnittest(output string) {
	j.t.Helper()
	if j.want(output, `Ran [1-9]\d* tests`, `(?m)^OK`); strings.Contains(output, "FAILED (") {
		j.t.Error(tail(output))
	}
	j.t.Log(regexp.MustCompile(`(?m)Ran \d+ tests|^OK.*`).FindAllString(output, -1))
}

func TestMpi4pysOwnTests(t *testing.T) {
	if beyondSample(t); *mpi4pySource == "" {
		skip(t, "needs -mpi4py")
	}
	suite, futures := filepath.Join(*mpi4pySource, "test/main.py"), filepath.Join(*mpi4pySource, "demo/futures/test_futures.py")
	eachConda(t, "mpi4py", func(t *testing.T, python string) {
		var exceptions []string
		if strings.HasSuffix(t.Name(), "OPENMPI") {
			// It expects an MPI 3.1, as Open MPI is, to lack MPI_Type_contiguous_c.
			exceptions = []string{"-x", "testContiguousBigMPI"}
		}
		for _, c := range []struct {
			name      string
			arguments []string
		}{
			{"suite", append([]string{suite, "--no-builddir"}, exceptions...)},
			{"spawned futures", []string{futures}},
			{"shared futures", []string{"-m", "mpi4py.futures", futures}},
		} {
			t.Run(c.name, func(t *testing.T) {
				for _, ranks := range twoAndThree {
					plainJob(t, ranks, func(j *job) { j.wantUnittest(j.onCovey(append([]string{python}, c.arguments...)...)) })
				}
			})
		}
	})
}

func TestH5py(t *testing.T) {
	beyondSample(t)
	eachConda(t, "h5py", func(t *testing.T, python string) {
		eachJob(t, twoAndThree, func(j *job) {
			output := j.onCovey(python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--with-mpi", "-m", "mpi", "--pyargs", "h5py.tests.test_file")
			j.t.Log(j.find(output, `(\d+ passed.*) in `))
			j.want(j.onCovey(python, "-m", "mpi4py", testdata(t, "columns.py")), fmt.Sprintf("%d ranks wrote the file", j.ranks))
		})
	})
}

func TestPetsc4py(t *testing.T) {
	beyondSample(t)
	check := func(t *testing.T, python string) {
		eachJob(t, twoAndThree, func(j *job) {
			output := j.onCovey(python, testdata(t, "poisson.py"))
			for _, solver := range []string{"hypre", "mumps", "superlu_dist"} {
				j.want(output, fmt.Sprintf("%s solved it on %d ranks", solver, j.ranks))
			}
		})
	}
	eachConda(t, "petsc4py", check)
	t.Run("Debian", func(t *testing.T) {
		found, _ := filepath.Glob("/usr/lib/petscdir/*/*-real/lib/python3/dist-packages")
		if need(t, debianPython); found == nil {
			skip(t, "python3-petsc4py-real is not installed")
		}
		t.Setenv("PYTHONPATH", found[0])
		check(t, debianPython)
	})
}
