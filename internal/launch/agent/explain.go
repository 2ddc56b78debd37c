package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/covey-mpi/covey/internal/paths"
)

// scriptHead is how much of a script the kernel reads to find its interpreter.
const scriptHead = 256

// Explain returns what to add to the system's error for a program that exists and
// did not start. That error blames the program even if its interpreter is missing.
func Explain(err error, path, dir string) string {
	path = paths.From(dir, path)
	info, statErr := os.Stat(path)
	switch {
	case errors.Is(err, syscall.EMFILE):
		return ` (each rank on a host takes four; raise "ulimit -Hn")`
	case statErr != nil || !info.Mode().IsRegular():
	case errors.Is(err, fs.ErrPermission) && info.Mode()&0o111 == 0:
		return " (it is not an executable file)"
	case errors.Is(err, syscall.ENOEXEC):
		return ` (it is neither a program for this processor nor a script that starts with "#!")`
	case errors.Is(err, fs.ErrNotExist):
		switch name := interpreter(path); {
		case strings.HasSuffix(name, "\r"):
			return " (the script has Windows line endings)"
		case name != "":
			return fmt.Sprintf(" (its interpreter %q cannot be found)", name)
		}
		return " (the program exists, but the loader that it names does not)"
	}
	return ""
}

// interpreter returns the program that a script names in its first line, or "".
func interpreter(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, scriptHead)) // what cannot be read names nothing
	command, isScript := strings.CutPrefix(string(head), "#!")
	if !isScript {
		return ""
	}
	command = strings.TrimLeft(command, " \t")
	return command[:strings.IndexAny(command+"\n", " \t\n")]
}
