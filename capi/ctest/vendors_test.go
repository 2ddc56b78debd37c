package ctest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// A vendor is another MPI, whose wrappers compile programs that then run on Covey.
type vendor struct {
	name, abi string
	variable  string // that holds its prefix; without one, Debian's suffix finds its programs on PATH
}

var vendors = []vendor{
	{"Debian's MPICH", "mpich", ""},
	{"Debian's Open MPI", "openmpi", ""},
	{"MPICH 5", "mpich", "COVEY_TEST_MPICH"},
	{"Open MPI 5", "openmpi", "COVEY_TEST_OPENMPI"},
}

// eachVendor runs a parallel subtest for each vendor that has a wrapper installed.
func eachVendor(t *testing.T, wrapper string, test func(t *testing.T, v vendor)) {
	for _, v := range vendors {
		t.Run(v.name, func(t *testing.T) {
			if v.variable != "" && os.Getenv(v.variable) == "" {
				t.Skipf("set %s to its prefix", v.variable)
			}
			begin(t, v.wrapper(wrapper))
			test(t, v)
		})
	}
}

func (v vendor) wrapper(name string) string {
	if v.variable == "" {
		return name + "." + v.abi
	}
	return filepath.Join(os.Getenv(v.variable), "bin", name)
}

// rpath returns the flags with which a program finds the vendor's library, unless it runs on Covey.
func (v vendor) rpath() []string {
	if v.variable == "" {
		return nil
	}
	return []string{"-Wl,-rpath," + filepath.Join(os.Getenv(v.variable), "lib")}
}

// cc returns a command of the vendor's C compiler.
func (v vendor) cc(arguments ...string) []string {
	return slices.Concat([]string{"env", "MPICH_CC=cc", "OMPI_CC=cc", v.wrapper("mpicc"), "-Itestdata"}, v.rpath(), arguments)
}

// compile builds a C program or library in testdata.
func (v vendor) compile(t *testing.T, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	run(t, append(v.cc("-o", program, "testdata/"+source), flags...)...)
	return program
}
