// Package redirect has programs that were built for another MPI run on Covey. It sets up the auditor of
// capi/loader/redirect, and finds the programs on which that would have no effect.
package redirect

import (
	"os"
	"path/filepath"
	"runtime"
)

// An Installation is the lib directory of Covey's C libraries. It is empty if there are none.
type Installation string

// The folders of an installation.
const (
	auditorFolder = "covey/redirect"
	mpichFolder   = "covey/mpich"
	openMPIFolder = "covey/openmpi"
)

// Beside returns the installation of a covey command, which lies in bin.
func Beside(command string) Installation {
	lib := filepath.Join(command, "../../lib")
	if runtime.GOOS != "linux" || !filepath.IsAbs(lib) || !exists(filepath.Join(lib, auditorFolder)) {
		return ""
	}
	return Installation(lib)
}

// Own returns the installation of the running command.
func Own() Installation {
	command, _ := os.Executable() // with none, there is no installation
	return Beside(command)
}

func (in Installation) path(names ...string) string {
	return filepath.Join(append([]string{string(in)}, names...)...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
