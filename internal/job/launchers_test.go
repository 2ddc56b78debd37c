package job

import (
	"strings"
	"testing"
)

func TestUnknownLaunchersAreRefused(t *testing.T) {
	for environment, want := range map[string]string{
		"":                       "",
		"SLURM_NTASKS=4":         "", // a batch script
		"SLURM_STEP_NUM_TASKS=1": "",
		"SLURM_STEP_NUM_TASKS=4": "--mpi=pmi2",
		"PMI_SIZE=2":             "PMI_FD",
		"PMIX_RANK=0":            "PMIx",

		"SLURM_STEP_NUM_TASKS=4 PMIX_RANK=0":            "--mpi=pmi2",
		"OMPI_COMM_WORLD_SIZE=2 PMIX_RANK=0":            "Open MPI",
		"OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0":            "",
		"OMPI_COMM_WORLD_SIZE=2 SLURM_STEP_NUM_TASKS=1": "Open MPI",
	} {
		err := refuseUnknownLauncher(func(name string) string {
			_, rest, _ := strings.Cut(environment, name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", environment, err)
		}
	}
}
