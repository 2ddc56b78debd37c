// Package build compiles the programs that tests run.
package build

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Prefix returns the tree that make has built for the tests, or nothing.
func Prefix() string { return os.Getenv("COVEY_TEST_PREFIX") }

// Covey puts the covey command and the given main packages into dir, which must
// exist. Like a user's build, it does without cgo. The command is that of
// [Prefix] if there is one, since linking it takes seconds.
func Covey(dir string, packages ...string) error {
	if Prefix() == "" {
		packages = append(packages, "github.com/covey-mpi/covey/cmd/covey")
	} else if err := run("cp", filepath.Join(Prefix(), "bin/covey"), dir); err != nil || len(packages) == 0 {
		return err
	}
	return run("go", append([]string{"build", "-ldflags=-w", "-o", dir}, packages...)...)
}

func run(name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
