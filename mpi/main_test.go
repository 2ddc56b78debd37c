package mpi_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
)

// endsSaying runs a job of one in a process of its own.
func endsSaying(t *testing.T, status int, text string, run func(*mpi.Comm) error) {
	const variable = "MPI_TEST_MAIN"
	if os.Getenv(variable) != "" {
		mpi.Main(run)
		return
	}
	inner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	inner.Env = append(os.Environ(), variable+"=1")
	output, err := inner.CombinedOutput()
	if inner.ProcessState.ExitCode() != status || !strings.Contains(string(output), text) {
		t.Errorf("%v, and want status %d and %q in:\n%s", err, status, text, output)
	}
}

func TestAForgottenRequestOfANilCommunicatorFailsTheJob(t *testing.T) {
	endsSaying(t, 1, "nobody waited for failed: the communicator is nil", func(*mpi.Comm) error {
		mpi.Isend(nil, []int{1}, 0, 0)
		return nil
	})
}

func TestAnErrorBesideExitZeroIsShown(t *testing.T) {
	endsSaying(t, 0, "disk full", func(*mpi.Comm) error { return errors.Join(mpi.Exit(0), errors.New("disk full")) })
}
