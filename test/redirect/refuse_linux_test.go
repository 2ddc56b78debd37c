package redirect

import (
	"strings"
	"testing"

	"github.com/covey-mpi/covey/test/build"
)

func TestUnknownVersionsAreRefused(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libmpi.so.20 -DOPEN_MPI; program two libmpi.so.20 -DOPEN_MPI
		vendor libmpi.so.12 -DOPEN_MPI; program one libmpi.so.12 -DOPEN_MPI
		vendor libmpich.so.0; program zero libmpich.so.0; cc $SRC/late.c -o late`)
	s.fails("mpiexec -n 2 ./two", "Open MPI other than 3.x to 5.x", "libmpi.so.20", "Open MPI's mpirun")
	s.fails("mpiexec -n 2 ./one", "Open MPI other than 3.x to 5.x", "libmpi.so.12")
	s.fails("covey exec ./zero", "ABI is unknown", "libmpich.so.0", "--own-mpi to Covey's mpiexec")
	s.fails("mpiexec -n 2 env ./two", "two loads", "libmpi.so.20", "cannot stand in")
	s.fails("mpiexec -n 2 env ./one", "Open MPI 1.10")
	s.prints("covey exec ldd ./one 2>/dev/null | grep -c 'not found'", "1")
	s.fails("covey exec ./late lib/libmpi.so.12 | grep -v none", "Open MPI 1.10")
}

func TestStaticMPIsAreRefused(t *testing.T) {
	s := newShell(t)
	s.run(`cc -c $SRC/hello.c $SRC/main.c; cc hello.o main.o $SRC/vendor.c -o serial
		cc hello.o main.o $SRC/vendor.c -DINTERNAL=MPIR_Err_create_code -o mpich -static
		cc hello.o main.o $SRC/vendor.c -DINTERNAL=ompi_mpi_init -o openmpi`)
	s.fails("mpiexec -n 2 ./mpich", "linked statically", "MPICH", "--own-mpi")
	s.fails("mpiexec -n 2 ./openmpi", "linked statically", "Open MPI's mpirun")
	s.fails("mpiexec -n 2 --own-mpi ./openmpi", "Open MPI's mpirun")
	s.fails("mpiexec -n 2 ./serial", "separate jobs")
	s.prints("mpiexec -n 1 ./serial", "0/1 Vendor")
	if _, complaints, code := s.try("mpiexec -n 2 --own-mpi ./serial"); code != 0 || !strings.Contains(complaints, "separate job") {
		t.Errorf("with --own-mpi, exit code %d and no warning:\n%s", code, complaints)
	}
}

func TestMPIsInsideALibraryAreRefused(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libserial.so; program serial libserial.so
		vendor libsolver.so -DINTERNAL=ompi_mpi_init; program solver libsolver.so`)
	for _, command := range []string{"mpiexec -n 2", "covey info"} {
		s.fails(command+" ./serial", "its library libserial.so", "separate jobs")
		s.fails(command+" ./solver", "its library libsolver.so", "Open MPI's mpirun")
	}
	s.prints("mpiexec -n 1 ./serial", "0/1 Vendor")
}

func TestMissingSymbolsAreNamed(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libmpi.so.12; program extended libmpi.so.12 -DEXTENSION`)
	for _, command := range []string{"mpiexec -n 2", "covey info"} {
		s.fails(command+" ./extended", "symbols that Covey lacks: MPIX_Vendors_own\n")
	}
}

func TestProgramsBeyondTheAuditorAreRefused(t *testing.T) {
	for name, test := range map[string]struct{ compiler, after, want string }{
		"musl":   {"musl-gcc", ":", "musl"},
		"32-bit": {"cc -m32", ":", "32-bit"},
		"setuid": {"cc", "chown 65534 mpich; chmod u+s mpich", "setuid"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t)
			s.need("CC='" + test.compiler + "'; vendor libmpi.so.12; program mpich libmpi.so.12; " + test.after)
			s.fails("mpiexec -n 2 ./mpich", "libmpi.so.12", test.want)
		})
	}
}

func TestACommandWithNoLibraries(t *testing.T) {
	s := newShell(t)
	s.run(`cp $PREFIX/bin/covey .; mpicc $SRC/hello.c $SRC/main.c -DSTANDARD -o standard
		vendor libmpi.so.40 -DOPEN_MPI; program lib/libsolver.so libmpi.so.40 -DOPEN_MPI -shared -fPIC
		cc $SRC/main.c -o solver -Llib -lsolver -Wl,-rpath,'$ORIGIN/lib'`)
	s.fails("./covey run -n 2 ./solver", "libmpi.so.40", "make install")
	s.prints("./covey run -n 2 ./standard", twoOnCovey...)
	s.prints("mpiexec -n 1 ./covey run -n 2 sh -c 'echo ${LD_AUDIT-none}'", "none", "none")
}

func TestInfo(t *testing.T) {
	s := newShell(t)
	s.run(`vendor libmpi.so.40 -DOPEN_MPI; program lib/libsolver.so libmpi.so.40 -DOPEN_MPI -shared -fPIC; program direct libmpi.so.40 -DOPEN_MPI
		cc $SRC/main.c -o solver -Llib -lsolver -Wl,-rpath,'$ORIGIN/lib'; cc -shared -fPIC $SRC/hello.c -o loose.so; chmod -x loose.so; echo : >script`)
	front := "libmpi.so.40 is replaced by " + build.Prefix() + "/lib/covey/openmpi/libmpi.so.40."
	const complete = "Covey has every MPI symbol that it needs (7)."
	s.prints("covey info ./direct", "./direct was built for Open MPI: it needs libmpi.so.40.", front, complete)
	s.prints("covey info ./solver", "./solver was built for Open MPI: it needs libmpi.so.40, through libsolver.so.", front, complete)
	s.prints("covey info loose.so", "loose.so calls MPI but names no library, so it uses that of the program that loads it.")
	s.prints("rm lib/libsolver.so; covey info ./solver", "./solver needs no MPI library at its start.", "libsolver.so was not found, so what it needs is unknown.")
	s.fails("covey info lib/libmpi.so.40", "an MPI's own library")
	s.fails("covey info ./script", "for a script")
	s.fails("head -c 100 direct >cut; covey info ./cut", "damaged")
	s.fails("covey info absent", "not found")
}

func TestExecReportsAsAShellDoes(t *testing.T) {
	s := newShell(t)
	for script, want := range map[string]int{"covey exec absent": 127, ": >file; covey exec ./file": 126, "covey exec sh -c 'exit 7'": 7, "covey exec": 2} {
		if _, complaints, code := s.try(script); code != want {
			t.Errorf("%s: exit code %d, want %d\n%s", script, code, want, complaints)
		}
	}
}
