package detect

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// apinfo writes the start of the file that PALS gives a job.
func apinfo(t *testing.T, tasks int64) string {
	header := struct {
		Version, Size             int64
		Profiles, Commands, Tasks struct{ Size, Offset, Count int64 }
	}{Version: 5}
	header.Commands.Count, header.Tasks.Count = 3, tasks
	data, _ := binary.Append(nil, binary.LittleEndian, header)
	path := filepath.Join(t.TempDir(), "apinfo")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestUnknownLaunchersAreRefused(t *testing.T) {
	for environment, want := range map[string]string{
		"":                       "",
		"SLURM_NTASKS=4":         "", // a batch script
		"SLURM_STEP_NUM_TASKS=1": "",
		"SLURM_STEP_NUM_TASKS=4": "--mpi=pmi2",
		"PMI_SIZE=2":             "PMI_FD",
		"PMIX_RANK=0":            "PMIx",

		"SLURM_STEP_NUM_TASKS=4 PMIX_RANK=0":            "PMIX_NAMESPACE",
		"OMPI_COMM_WORLD_SIZE=2 PMIX_RANK=0":            "PMIX_NAMESPACE",
		"OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0 PMI_RANK=0": "",
		"OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0":            "",
		"OMPI_COMM_WORLD_SIZE=2 SLURM_STEP_NUM_TASKS=1": "Open MPI",
		"OMPI_COMM_WORLD_SIZE=1 SLURM_STEP_NUM_TASKS=4": "",
		"SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0":            "",
		"SLURM_STEP_NUM_TASKS=1 PMIX_RANK=1":            "PMIx",

		// A child of one of Covey's ranks
		"OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1 PMI_SIZE=2 PMI_RANK=1": "PMI_FD",
		"OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=0 PMI_SIZE=1 PMI_RANK=0": "",
		"OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0 PMI_SIZE=1 PMI_RANK=0": "Open MPI",

		"PALS_RANKID=1":                   "PALS",
		"PALS_RANKID=0 PALS_LOCAL_SIZE=2": "PALS",
		"PALS_RANKID=0 PMI_SIZE=2":        "Covey's mpiexec",
		"PALS_RANKID=0 PALS_LOCAL_SIZE=1 PALS_APINFO=" + apinfo(t, 2): "PALS",
		"PALS_RANKID=0 PMIX_RANK=0 PALS_APINFO=" + apinfo(t, 1):       "",
		"PALS_RANKID=0 PALS_LOCAL_SIZE=1 PALS_APINFO=/gone":           "",
		"ALPS_APP_PE=3 SLURM_STEP_NUM_TASKS=1":                        "ALPS",
		"ALPS_APP_PE=0":                                               "",

		"JSM_NAMESPACE_SIZE=2 OMPI_COMM_WORLD_SIZE=2": "jsrun",
		"JSM_NAMESPACE_SIZE=1 OMPI_COMM_WORLD_SIZE=2": "Open MPI",
		"JSM_NAMESPACE_SIZE=1 PMIX_RANK=0":            "",
		"FLUX_JOB_SIZE=2 FLUX_TASK_RANK=0":            "pmi=simple",
		"FLUX_JOB_SIZE=1 FLUX_TASK_RANK=0":            "",
		"MP_CHILD=1 MP_PROCS=2":                       "poe",
		"MPI_NRANKS=2":                                "Platform MPI",
		"PMI_RANK=1":                                  "PMI_FD",

		"PMI_PORT=127.0.0.1:0 PMI_ID=1":   "-pmi-port",
		"PMI_PORT=127.0.0.1:0 PMI_ID=0":   "-pmi-port",
		"PMI_PORT=127.0.0.1:0 PMI_SIZE=1": "",

		// Batch scripts
		"PBS_NP=8 PALS_NRANKS=8 PALS_PPN=4":      "",
		"LSB_DJOB_NUMPROC=8 MP_PROCS=8 NSLOTS=8": "",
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
