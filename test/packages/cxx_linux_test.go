package packages

import (
	"path/filepath"
	"testing"

	"github.com/covey-mpi/covey/test/build"
)

// compileCxx links every library that the wrapper names, and has the loader bind every symbol at the start.
func compileCxx(t *testing.T, compiler, source string, flags ...string) string {
	need(t, compiler)
	j := &job{t: t, dir: t.TempDir(), env: []string{"MPICH_CXX=g++"}}
	j.do(append([]string{compiler, "-Wl,--no-as-needed,-z,now", "-o", "program", testdata(t, source)}, flags...)...)
	return filepath.Join(j.dir, "program")
}

func TestCxxPrograms(t *testing.T) {
	for _, c := range []struct{ name, compiler, source, level string }{
		{"Open MPI's header", "mpicxx.openmpi", "header.cc", "-O0"},
		{"Open MPI's bindings", "mpicxx.openmpi", "bindings.cc", "-O2"},
		{"MPICH's header", "mpicxx.mpich", "header.cc", "-O0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			program := compileCxx(t, c.compiler, c.source, c.level)
			eachJob(t, []int{3}, func(j *job) { j.want(j.onCovey(program), "the ranks sum to 3") })
		})
	}
}

func TestHiddenCxxClassesAreNamed(t *testing.T) {
	t.Parallel()
	program := compileCxx(t, "mpicxx.openmpi", "bindings.cc", "-fvisibility=hidden")
	j := &job{t: t, dir: t.TempDir()}
	output, err := j.try(filepath.Join(build.Prefix(), "bin/mpiexec"), "-n", "2", program)
	if j.want(output, "build it without -fvisibility=hidden"); err == nil {
		t.Error("the job succeeded")
	}
}
