package detect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/internal/bootstrap/pmi1"
)

const (
	useMpiexec = "start it with Covey's mpiexec"
	useInJob   = useMpiexec + " inside the allocation"
)

// A foreignLauncher is known by what it tells its tasks, and not its batch scripts.
type foreignLauncher struct {
	name, fix string
	sizes     []string // variables that count the tasks, or some of them
	ranks     []string // variables that number them from 0
	// An mpirun may start its daemons with a launcher below, whose variables then mislead.
	isMpirun bool
}

// foreignLaunchers puts those first that also set the variables of others.
var foreignLaunchers = []foreignLauncher{
	{"jsrun", useInJob, []string{"JSM_NAMESPACE_SIZE"}, []string{"JSM_NAMESPACE_RANK"}, false},
	{"Cray PALS", useInJob, []string{palsFile, "PALS_LOCAL_SIZE"}, []string{"PALS_RANKID", "PALS_NODEID"}, false},
	{"Cray ALPS", useInJob, nil, []string{"ALPS_APP_PE"}, false},
	{"Open MPI's mpirun", useMpiexec, []string{"OMPI_COMM_WORLD_SIZE"}, []string{"OMPI_COMM_WORLD_RANK"}, true},
	{"MVAPICH's mpirun_rsh", useMpiexec, []string{"MV2_COMM_WORLD_SIZE", "MPIRUN_NPROCS"}, []string{"MV2_COMM_WORLD_RANK"}, true},
	{"Platform MPI's mpirun", useMpiexec, []string{"MPI_NRANKS"}, nil, true},
	{"IBM's poe", useInJob, nil, []string{"MP_CHILD"}, false},
	{"a launcher whose PMI_FD did not reach it", "pass that descriptor on, or " + useMpiexec, []string{"PMI_SIZE"}, []string{"PMI_RANK"}, true},
	{"Flux without simple PMI", "use flux run -o pmi=simple", []string{"FLUX_JOB_SIZE"}, []string{"FLUX_TASK_RANK"}, false},
	{"srun without PMI", "use srun --mpi=pmix or --mpi=pmi2, or Covey's mpiexec inside the allocation", []string{"SLURM_STEP_NUM_TASKS"}, nil, false},
}

// refuseUnknownLauncher is for a process that was offered neither PMI-1 nor PMIx. If it
// is one of several that were started together, each would run as a job of one, and
// quietly compute the wrong thing.
func refuseUnknownLauncher(getenv func(string) string) error {
	if port := getenv("PMI_PORT"); port != "" && getenv("PMI_SIZE") != "1" {
		if id := getenv("PMI_ID"); id == "0" && pmi1.SizeAtPort(port, id) == 1 {
			return nil
		}
		return errors.New("the launcher offers PMI on a port, not a descriptor: run it without -pmi-port, or " + useMpiexec)
	}
	switch l, tasks, variable := starter(getenv); {
	case getenv(pmixRank) != "" && !aloneUnderPMIx(getenv):
		return errors.New("this process has a PMIx rank but no " + pmixNamespace + ", like a child of an MPI process: " +
			"pass the launcher's variables on, or " + useMpiexec + " (to run it alone, use mpiexec -n 1)")
	case tasks > 1:
		return l.refusal(variable)
	}
	return nil
}

func (l foreignLauncher) refusal(variable string) error {
	return fmt.Errorf("this is one of several processes started by %s, which Covey cannot talk to: %s"+
		" (to run it alone, use mpiexec -n 1, or unset %s)", l.name, l.fix, variable)
}

// starter returns how many tasks were started together at least, or 0 if no variable says.
// With several, it also returns the launcher, and the variable that says so.
func starter(getenv func(string) string) (_ foreignLauncher, most int, _ string) {
	getenv = withoutCopies(getenv)
	for _, l := range foreignLaunchers {
		tasks, variable := l.tasks(getenv)
		if tasks > 1 || tasks == 1 && l.isMpirun && variable == l.sizes[0] {
			return l, tasks, variable
		}
		most = max(most, tasks)
	}
	return foreignLauncher{}, most, ""
}

// withoutCopies hides the variables that only repeat others: Open MPI's under Covey's
// launcher, and PMI's rank under covey exec and PMIx.
func withoutCopies(getenv func(string) string) func(string) string {
	copied := getenv("OMPI_COMM_WORLD_RANK") == getenv("PMI_RANK") && getenv("OMPI_COMM_WORLD_SIZE") == getenv("PMI_SIZE")
	return func(name string) string {
		if copied && strings.HasPrefix(name, "OMPI_COMM_WORLD_") || name == "PMI_RANK" && getenv(name) == getenv(pmixRank) {
			return ""
		}
		return getenv(name)
	}
}

// tasks returns how many tasks the launcher has started at least, and a variable that says so.
func (l foreignLauncher) tasks(getenv func(string) string) (tasks int, variable string) {
	for _, name := range l.sizes {
		size, _ := strconv.Atoi(getenv(name)) // 0 stands for unknown
		if name == palsFile {
			size = palsTasks(getenv(name))
		}
		if size > tasks {
			tasks, variable = size, name
		}
	}
	for _, name := range l.ranks {
		if rank, err := strconv.Atoi(getenv(name)); err == nil && rank >= tasks {
			tasks, variable = rank+1, name
		}
	}
	return tasks, variable
}

// palsFile names the file that describes a job of PALS, which has no variable for its size.
const palsFile = "PALS_APINFO"

// palsTasks returns the field npes of that file's header, or 0.
func palsTasks(path string) int {
	const offset = 80 // on 64-bit processors, in versions 1 and 5 alike
	f, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer f.Close()
	var tasks int32
	_ = binary.Read(io.NewSectionReader(f, offset, 4), binary.NativeEndian, &tasks) // a short file leaves 0
	return int(tasks)
}
