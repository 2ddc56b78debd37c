package detect

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// sized is a launcher that knows only the size of its job.
type sized struct {
	bootstrap.Bootstrap
	size int
}

func (s sized) Info() bootstrap.Info { return bootstrap.Info{Size: s.size} }
func (s sized) Finalize() error      { return nil }

func setVariables(t *testing.T, environment string) {
	for entry := range strings.FieldsSeq(environment) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func TestConnectUnderPMIx(t *testing.T) {
	const joined, singleton = "a job", "no job"
	for _, c := range []struct {
		environment string
		size        int // of the PMIx server's job, or 0 in a program that cannot ask
		want        string
	}{
		{"SLURM_STEP_NUM_TASKS=4", 4, joined},
		{"SLURM_STEP_NUM_TASKS=1", 1, joined},
		{"SLURM_STEP_NUM_TASKS=1 PMIX_NAMESPACE=slurm.pmix.7.0", 1, singleton},
		{"SLURM_STEP_NUM_TASKS=4 PMIX_NAMESPACE=slurm.pmix.7.0", 4, joined},
		{"", 1, joined},
		{"SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=1", 1, joined},
		{"SLURM_STEP_NUM_TASKS=4", 1, "srun --mpi=pmix or"},
		{"SLURM_STEP_NUM_TASKS=4", 0, "covey exec"},
		{"", 0, "covey exec"},
		{"SLURM_STEP_NUM_TASKS=1", 0, singleton},
		{"SLURM_STEP_NUM_TASKS=1 PMIX_RANK=1", 0, "covey exec"},
		{"SLURM_STEP_NUM_TASKS=4 PMI_FD=closed", 4, "PMI_FD=closed"},
		{"SLURM_STEP_NUM_TASKS=1 PMI_FD=closed PMI_SIZE=2", 1, "PMI_FD=closed"},
	} {
		t.Run(c.environment, func(t *testing.T) {
			setVariables(t, "PMIX_NAMESPACE=job PMIX_RANK=0 "+c.environment)
			if c.size > 0 {
				defer UsePMIx(connectPMIx)
				UsePMIx(func() (bootstrap.Bootstrap, error) { return sized{size: c.size}, nil })
			}
			launcher, err := Connect(false)
			got := fmt.Sprint(err)
			if err == nil {
				got = map[bool]string{true: joined, false: singleton}[launcher != nil]
			}
			if !strings.Contains(got, c.want) || got == joined && os.Getenv(pmixNamespace) != "" {
				t.Errorf("with a job of %d: %s, and the namespace is %q", c.size, got, os.Getenv(pmixNamespace))
			}
		})
	}
}

func TestSize(t *testing.T) {
	for environment, want := range map[string]int{
		"":                                   1,
		"SLURM_STEP_NUM_TASKS=4":             1,
		"PMI_SIZE=3 PMIX_RANK=7":             3,
		"PMIX_RANK=7":                        8,
		"PMIX_RANK=0 SLURM_STEP_NUM_TASKS=4": 4,
		"PMIX_RANK=1 PMI_RANK=1 SLURM_STEP_NUM_TASKS=4":             4,
		"PMIX_RANK=0 SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=2": 2,
	} {
		t.Run(environment, func(t *testing.T) {
			if setVariables(t, environment); Size() != want {
				t.Errorf("got %d, want %d", Size(), want)
			}
		})
	}
}
