package job

import (
	"errors"
	"fmt"
	"strconv"
)

// refuseUnknownLauncher is for a process that was offered no PMI-1. If it is one
// of several that were started together, each would run as a job of one, and
// quietly compute the wrong thing.
func refuseUnknownLauncher(getenv func(string) string) error {
	launchers := []struct{ size, name, fix string }{
		{"OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun", "start it with Covey's mpiexec"},
		{"MV2_COMM_WORLD_SIZE", "MVAPICH's mpirun_rsh", "start it with Covey's mpiexec"},
		{"PMI_SIZE", "a launcher whose PMI_FD did not reach it", "pass that descriptor on, or start it with Covey's mpiexec"},
		{"SLURM_STEP_NUM_TASKS", "srun without --mpi=pmi2", "use srun --mpi=pmi2, or Covey's mpiexec inside the allocation"},
	}
	for _, l := range launchers {
		if size, err := strconv.Atoi(getenv(l.size)); err == nil && size > 1 {
			return fmt.Errorf("this is one of %d processes started by %s, which Covey cannot talk to: %s"+
				" (to run it alone, use mpiexec -n 1, or unset %s)", size, l.name, l.fix, l.size)
		} else if err == nil {
			return nil
		}
	}
	if getenv("PMIX_RANK") != "" {
		return errors.New("this process was started through PMIx, which Covey cannot talk to:" +
			" start it with Covey's mpiexec (to run it alone, unset PMIX_RANK)")
	}
	return nil
}
