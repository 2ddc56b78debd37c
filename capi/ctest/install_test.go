package ctest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/version"
)

// moved returns a copy of the installed tree, in a directory of the given name.
func moved(t *testing.T, name string) string {
	prefix := filepath.Join(t.TempDir(), name)
	run(t, "mkdir", prefix)
	run(t, "cp", "-a", installed(t, "bin"), installed(t, "lib"), installed(t, "include"), prefix)
	return prefix
}

func TestPkgConfigFindsAMovedTree(t *testing.T) {
	begin(t, "pkg-config", "cc")
	prefix := moved(t, "elsewhere")
	for _, name := range []string{"covey", "mpi", "mpi-c", "mpi-cxx"} {
		flags := run(t, "env", "PKG_CONFIG_PATH="+prefix+"/lib/pkgconfig", "pkg-config", "--cflags", "--libs", name+" = "+version.Number)
		wantOutput(t, flags, prefix)
		wantOutput(t, run(t, buildWith(t, "cc", "special/ring.c", strings.Fields(flags)...)), "Covey: rank 0 got 1 from 0")
	}
}

func TestTheUsualLibraryNameAndTheVersion(t *testing.T) {
	begin(t, "cc")
	lib := installed(t, "lib")
	program := buildWith(t, "cc", "special/version.c", "-I"+installed(t, "include"), "-L"+lib, "-Wl,-rpath,"+lib, "-lmpi")
	wantOutput(t, run(t, program), fmt.Sprintf("%s %[1]s Covey %[1]s (", version.Number))
}

func TestWrapperWorksFromAnyDirectory(t *testing.T) {
	begin(t, "cc")
	prefix := moved(t, "Doe, J.")
	program := buildWith(t, prefix+"/bin/mpicc", "special/ring.c")
	wantOutput(t, run(t, program), "Covey: rank 0 got 1 from 0")
	wantOutput(t, run(t, "ldd", program), prefix+"/lib/libmpi_abi.so.1")
}

func TestBothNamesOfTheCxxWrapper(t *testing.T) {
	begin(t)
	for _, name := range []string{"bin/mpicxx", "bin/mpic++"} {
		wantOutput(t, run(t, installed(t, name), "-show"), "c++ -I")
	}
}

func TestWrapperIsNotItsOwnCompiler(t *testing.T) {
	begin(t)
	wantOutput(t, run(t, "sh", "-c", `! OMPI_CC="$0" "$0" a.c 2>&1`, installed(t, "bin/mpicc")), "would run itself")
}

func TestAutoconf(t *testing.T) {
	begin(t, "autoconf")
	script := `cp testdata/special/configure.ac "$1" && cd "$1" && autoconf && unset CC && PATH="$2:$PATH" ./configure`
	wantOutput(t, run(t, "sh", "-c", script, "sh", t.TempDir(), installed(t, "bin")), "MPI_Init... yes", "MPI_Status... 32")
}

func TestWrapperShowsItsCommand(t *testing.T) {
	begin(t)
	prefix := moved(t, "p")
	compile, link := "-I"+prefix+"/include", "-L"+prefix+"/lib -Xlinker -rpath -Xlinker "+prefix+"/lib -Wl,--enable-new-dtags -lmpi_abi"
	for args, want := range map[string]string{
		"-show":                   "cc " + compile + " " + link,
		"-show -c a.c":            "cc " + compile + " -c a.c",
		"-cc=clang -showme a.c":   "clang " + compile + " a.c " + link,
		"-show --version":         "cc " + compile + " --version",
		"-show -c -DX=$(a) $HOME": "cc " + compile + ` -c "-DX=\$(a)" "\$HOME"`,
		"--showme:compile":        compile,
		"-showme:link":            link,
	} {
		if got := run(t, append([]string{prefix + "/bin/mpicc"}, strings.Fields(args)...)...); got != want+"\n" {
			t.Errorf("mpicc %s:\n got %swant %s", args, got, want)
		}
	}
}
