package redirect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/launch/redirect"
	"github.com/covey-mpi/covey/test/build"
)

func TestProgramsOfEachABIRunOnCovey(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libmpi.so.12; program mpich libmpi.so.12
		vendor libmpi.so.40 -DOPEN_MPI; program openmpi libmpi.so.40 -DOPEN_MPI
		vendor libmpi_abi.so.1; program standard libmpi_abi.so.1 -DSTANDARD
		printf '#!/bin/sh\nLD_LIBRARY_PATH=$PWD/lib GLIBC_TUNABLES= "$@"\n' >wrapper; chmod +x wrapper`)
	for _, name := range []string{"./mpich", "./openmpi", "./standard"} {
		s.prints(name, "0/1 Vendor")
		s.prints("mpiexec -n 2 "+name, twoOnCovey...)
		s.prints("mpiexec -n 2 -genvnone ./wrapper "+name, twoOnCovey...)
		s.prints("covey exec "+name, "0/1 Covey")
		s.prints("mpiexec -n 1 --own-mpi "+name, "0/1 Vendor")
	}
	s.prints("rm -r lib; mpiexec -n 1 ./mpich : -n 1 ./openmpi : -n 1 ./standard", "0/3 Covey", "1/3 Covey", "2/3 Covey")
}

func TestModulesThatAreLoadedLate(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libmpi.so.40 -DOPEN_MPI; program module.so libmpi.so.40 -DOPEN_MPI -shared -fPIC; cc $SRC/late.c -o late`)
	s.prints("mpiexec -n 2 ./late ./module.so", twoOnCovey...)
}

// So many make glibc abort under any auditor.
func TestManyLibrariesWithTLS(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libmpi.so.12; cc -shared -fPIC $SRC/tls.c -o tls.so; for i in $(seq 70); do cp tls.so tls$i.so; done
		cc $SRC/hello.c $SRC/main.c -o many -Wl,--no-as-needed ./tls?*.so lib/libmpi.so.12`)
	s.prints("LD_LIBRARY_PATH=lib mpiexec -n 2 ./many", twoOnCovey...)
}

func TestSpawnedRanks(t *testing.T) {
	s := newShell(t)
	s.run(`cc $SRC/spawn.c -o spawn $PREFIX/lib/covey/mpich/libmpi.so.12`)
	s.prints("mpiexec -n 1 ./spawn env ./spawn", "sees 2", "sees 1", "sees 1")
}

// The auditor and the launcher each read names, and must agree.
func TestNames(t *testing.T) {
	s := newShell(t)
	s.run(`cc $SRC/late.c -o late; cc -c -fPIC $SRC/vendor.c; cc -c -fPIC $SRC/tls.c; echo 'int main() {}' | cc -c -x c -o empty.o -`)
	for i, test := range []struct{ soname, want string }{
		{"libmpi.so.12", "mpich"},
		{"libmpich.so.12", "mpich"},
		{"libmpi_cray.so.12", "mpich"},
		{"libmpi_gnu_123.so.12", "mpich"},
		{"libmpi-1a2b3c4d.so.40.30.4", "openmpi"},
		{"libmpi_abi.so.1", "standard"},
		{"libmpi.so.20", "none"},
		{"libmpich.so.0", "none"},
		{"libmpi_abi.so.0", "none"},
		{"libmpi_ibm.so.3", "none"},
		{"libmpi.so", "none"},
		{"libmpiseq.so.12", "Vendor"},
		{"libmpi_gnutls.so.12", "Vendor"},
		{"libmpi-trace.so", "Vendor"},
		{"libmpi-profiler.so.12", "Vendor"},
		{"libmpi-trace-1a2b3c4d.so.1", "Vendor"},
	} {
		in := fmt.Sprintf("cd %d; export LD_LIBRARY_PATH=$PWD; ", i)
		s.run(fmt.Sprintf(`mkdir %d; %s cc -shared ../vendor.o -o %s -Wl,-soname,%[3]s; cc ../empty.o -o program -Wl,--no-as-needed ./%[3]s`, i, in, test.soname))
		names := []string{test.soname, "$PWD/" + test.soname}
		if test.soname != "libmpi.so" && test.want != "standard" {
			s.run(in + "ln -s " + test.soname + " libmpi.so")
			names = append(names, "libmpi.so", "./libmpi.so")
		}
		for _, name := range names {
			// A refusal goes on to the next directory, where this machine may have a libmpi.so.
			if name == "libmpi.so" && test.want == "none" {
				continue
			}
			output, complaints, _ := s.try(in + "covey exec ../late " + name)
			if output != test.want+"\n" || strings.Contains(complaints, "ABI is unknown") != (test.want == "none") {
				t.Errorf("%s as %s gave %q, want %s\n%s", test.soname, name, output, test.want, complaints)
			}
		}
		said, complaints, _ := s.try(in + "covey info ./program")
		want := map[string]string{"standard": "lib/libmpi_abi.so.1.", "none": "cannot stand in", "Vendor": "needs no MPI"}[test.want]
		if want == "" {
			want = "lib/covey/" + test.want + "/"
		}
		if !strings.Contains(said+complaints, want) {
			t.Errorf("covey info lacks %q for %s:\n%s%s", want, test.soname, said, complaints)
		}
	}
	s.prints("covey exec ./late libmpi_abi.so", "standard")
	s.prints("covey exec ./late $PWD/libmpi.so.12", "none")
	s.prints("cc -shared tls.o -o libmpi.so; covey exec ./late ./libmpi.so", "other")
}

func TestRankVariables(t *testing.T) {
	s := newShell(t)
	s.prints(`mpiexec -launcher fork -H a:1,b:2 sh -c 'echo $OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_SIZE $OMPI_COMM_WORLD_LOCAL_RANK `+
		`$OMPI_COMM_WORLD_NODE_RANK $OMPI_COMM_WORLD_LOCAL_SIZE $MPI_LOCALRANKID $MPI_LOCALNRANKS'`,
		"0 3 0 0 1 0 1", "1 3 0 0 2 0 2", "2 3 1 1 2 1 2")
	s.prints(`PMI_FD=9 PMI_RANK=2 PMI_SIZE=4 covey exec sh -c 'echo $OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_SIZE'`, "2 4")
}

func TestInstallationsWithOddPaths(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libmpi.so.12; program mpich libmpi.so.12; mkdir copy; cp -a $PREFIX/bin $PREFIX/lib copy`)
	for _, dir := range []string{"with space", "with:colon", "with$sign", strings.Repeat("long", 60)} {
		s.prints(fmt.Sprintf(`mv copy '%s'; './%[1]s/bin/mpiexec' -n 2 ./mpich; mv '%[1]s' copy`, dir), twoOnCovey...)
	}
	s.fails(`mv copy a:b; chmod 777 covey-links-*; a:b/bin/mpiexec -n 2 ./mpich`, "only this user can change")
}

func TestShipping(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libmpich.so.12; program mpich libmpich.so.12; rm -r lib; cc $SRC/plain.c -o plain`)
	s.prints(`mpiexec --ship -launcher fork -H a,b --fanout 1 sh -c 'case $LD_AUDIT in $TMPDIR/*) ./mpich; esac'`, twoOnCovey...)
	lib := build.Prefix() + "/lib"
	for _, test := range []struct {
		redirect.Command
		want string
	}{
		{redirect.Command{Path: "./plain"}, ""},
		{redirect.Command{Path: build.Prefix() + "/bin/covey"}, ""},
		{redirect.Command{Path: "./mpich", OwnMPI: true}, ""},
		{redirect.Command{Path: "./mpich"}, "lib mpich redirect"},
		{redirect.Command{Path: "/bin/sh"}, "lib mpich openmpi redirect"},
	} {
		test.Dir = s.dir
		files, _ := redirect.Installation(lib).Files([]redirect.Command{test.Command})
		for i, path := range files {
			files[i] = filepath.Base(filepath.Dir(path))
		}
		if folders := strings.Join(slices.Compact(files), " "); folders != test.want {
			t.Errorf("%+v takes files from %q, want %q", test.Command, folders, test.want)
		}
	}
}
