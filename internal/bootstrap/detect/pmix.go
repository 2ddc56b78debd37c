package detect

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// A process can reach a PMIx server only with both of these. The first is kept from a rank's children.
const (
	pmixNamespace = "PMIX_NAMESPACE"
	pmixRank      = "PMIX_RANK"
)

var connectPMIx = func() (bootstrap.Bootstrap, error) {
	return nil, fmt.Errorf("the launcher offers PMIx, whose library a Go program cannot load: "+
		"put covey exec before the program, as in: srun --mpi=pmix covey exec %s", os.Args[0])
}

// UsePMIx gives [Connect] a way to use PMIx, which package mpi lacks.
func UsePMIx(connect func() (bootstrap.Bootstrap, error)) { connectPMIx = connect }

// OffersPMIx reports whether the launcher offers PMIx and not PMI-1. With both, PMI-1 is that of
// the nearer launcher, or of the same one. Slurm's offer to a lone task does not count: with
// MpiDefault=pmix that may be the user's shell, which an abort would end.
func OffersPMIx() bool {
	namespace := os.Getenv(pmixNamespace)
	if strings.HasPrefix(namespace, bootstrap.SlurmNamespace) && AloneUnderPMIx() {
		return false
	}
	return os.Getenv("PMI_FD") == "" && namespace != "" && os.Getenv(pmixRank) != ""
}

// AloneUnderPMIx reports whether the process is known to be its launcher's only one, and so can do without PMIx.
func AloneUnderPMIx() bool { return aloneUnderPMIx(os.Getenv) }

func aloneUnderPMIx(getenv func(string) string) bool {
	_, tasks, _ := starter(getenv)
	return tasks == 1 && getenv(pmixRank) == "0" && getenv("PMI_PORT") == ""
}

// JoinPMIx calls connect, and then hides the launcher from child processes, which are not ranks.
func JoinPMIx(connect func() (bootstrap.Bootstrap, error)) (bootstrap.Bootstrap, error) {
	launcher, err := connect()
	if err != nil {
		return nil, err
	}
	// The variables may be those of an enclosing job of one, such as an interactive shell.
	if l, tasks, variable := starter(os.Getenv); tasks > 1 && launcher.Info().Size == 1 {
		return nil, errors.Join(l.refusal(variable), launcher.Finalize())
	}
	return launcher, os.Unsetenv(pmixNamespace)
}

// RelayedEnv returns the environment in which a process uses PMI-1 on a descriptor in place of PMIx.
func RelayedEnv(env []string, fd int) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return strings.HasPrefix(entry, pmixNamespace+"=") || strings.HasPrefix(entry, "PMI_SIZE=")
	})
	return append(env, "PMI_FD="+strconv.Itoa(fd), "PMI_RANK="+os.Getenv(pmixRank))
}
