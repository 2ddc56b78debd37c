// Package build compiles the programs that tests run.
package build

import (
	"fmt"
	"os"
	"os/exec"
)

// Covey builds the covey command and the given main packages into dir, which must
// exist. Like a user's build, it does without cgo.
func Covey(dir string, packages ...string) error {
	args := []string{"build", "-ldflags=-w", "-o", dir, "github.com/covey-mpi/covey/cmd/covey"}
	cmd := exec.Command("go", append(args, packages...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
