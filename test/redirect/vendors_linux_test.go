package redirect

import "testing"

// These tests use Debian's names for the real MPIs.

func TestRealMPICH(t *testing.T) {
	s := newShell(t, "mpiexec.mpich")
	s.need("program mpich libmpich.so.12")
	own := []string{"0/2 MPICH", "1/2 MPICH"}
	s.prints("mpiexec -n 2 ./mpich", twoOnCovey...)
	s.prints("mpiexec -n 2 --own-mpi ./mpich", own...)
	s.prints("mpiexec.mpich -n 2 covey exec ./mpich", twoOnCovey...)
	s.prints("mpiexec -n 1 mpiexec.mpich -n 2 ./mpich : -n 1 true", own...)
	s.fails("mpiexec -n 2 env -u LD_AUDIT ./mpich", "runs on its own MPI", "--own-mpi")
	s.fails("cp $PREFIX/bin/covey .; ./covey run -n 2 env ./mpich", "runs on its own MPI", "make install")
}

func TestRealOpenMPI(t *testing.T) {
	s := newShell(t, "mpirun.openmpi")
	s.need("program openmpi libmpi.so.40 -DOPEN_MPI; cp $PREFIX/bin/covey .")
	s.prints("mpiexec -n 2 ./openmpi", twoOnCovey...)
	for _, outer := range []string{"mpiexec", "./covey run"} {
		s.prints(outer+" -n 1 sh -c 'mpirun.openmpi --oversubscribe --mca btl self,vader -n 2 ./openmpi 2>/dev/null' : -n 1 true", "0/2 Open", "1/2 Open")
	}
	for _, command := range []string{"mpiexec --own-mpi -n 2", "mpiexec --own-mpi -n 2 env", "./covey run -n 2 env"} {
		s.fails(command+" ./openmpi", "Open MPI's mpirun")
	}
}
