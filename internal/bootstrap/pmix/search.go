//go:build cgo && linux

package pmix

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// systemLibrary has been the name of libpmix since its version 2.
const systemLibrary = "libpmix.so.2"

// LaunchersLibrary returns the launcher's own libpmix, or "". That is sure to suit its server, and
// is often on no search path. Only a descendant of the launcher can find it.
func LaunchersLibrary() string { return nearestLibrary("/proc", os.Getpid()) }

func loadLibrary(launchers string) error {
	if path := os.Getenv(bootstrap.LibraryVariable); path != "" {
		if err := load(path); err != nil {
			return fmt.Errorf("%w: %w", bootstrap.ErrNamedLibrary, err)
		}
		return nil
	}
	if launchers != "" && load(launchers) == nil {
		return nil
	}
	if err := load(systemLibrary); err != nil {
		return fmt.Errorf("the launcher offers PMIx, but libpmix cannot be loaded (%w): install it, set %s to its path, "+
			"or use srun --mpi=pmi2 or Covey's mpiexec", err, bootstrap.LibraryVariable)
	}
	return nil
}

// nearestLibrary returns the libpmix of a process or else of its nearest ancestor that has
// one, or "". It cannot see that of another user's process, such as Slurm's daemon.
func nearestLibrary(proc string, pid int) string {
	read := func(name string) iter.Seq[string] {
		content, _ := os.ReadFile(fmt.Sprintf("%s/%d/%s", proc, pid, name)) // an unreadable one says nothing
		return strings.SplitSeq(string(content), "\n")
	}
	for pid > 0 {
		for line := range read("maps") {
			// The loader could not open a file that has been replaced since.
			if _, path, _ := strings.Cut(line, " /"); strings.HasPrefix(filepath.Base(path), systemLibrary) && !strings.HasSuffix(path, " (deleted)") {
				return "/" + path
			}
		}
		parent := 0
		for line := range read("status") {
			if field, found := strings.CutPrefix(line, "PPid:"); found {
				parent, _ = strconv.Atoi(strings.TrimSpace(field)) // 0 ends the search
			}
		}
		pid = parent
	}
	return ""
}
