package paths

import (
	"fmt"
	"os"
	"path/filepath"
)

const helperName = "covey-helper"

// Helper returns the path of covey-helper, which loads the system's libraries for the running
// covey command. Make, make install and go install all put it beside that command.
func Helper() (string, error) {
	command, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("%s cannot be found: %w", helperName, err)
	}
	return helperBeside(command)
}

func helperBeside(command string) (string, error) {
	path := filepath.Join(filepath.Dir(command), helperName)
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return "", fmt.Errorf(`%s is missing: get it with "make install", or, given a C compiler, `+
			`with "go install github.com/covey-mpi/covey/cmd/%s@latest"`, path, helperName)
	}
	return path, nil
}
