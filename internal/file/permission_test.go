package file

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// unprivileged makes permissions bind the process until the test ends, and returns a path in a new directory.
func unprivileged(t *testing.T) string {
	const nobody = 65534
	if os.Geteuid() == 0 {
		if err := syscall.Seteuid(nobody); err != nil {
			t.Skip("cannot stop being root:", err)
		}
		t.Cleanup(func() { check(t, syscall.Seteuid(0)) })
	}
	dir, err := os.MkdirTemp("", "covey") //nolint:usetesting // Root's directory for tests may be closed to others.
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() {
		check(t, os.Chmod(dir, 0o700))
		check(t, os.RemoveAll(dir))
	})
	return filepath.Join(dir, "data")
}

// writeOK has two ranks write a file, and checks what it holds and its permissions.
func writeOK(t *testing.T, path string, perm fs.FileMode, begin func(*comm.Comm, string) (*File, error), end func(*File) error) {
	t.Helper()
	jobtest.Run(t, jobtest.InProcess.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		c := comm.World(e)
		f, err := begin(c, path)
		if err == nil {
			must(f.Do(Access{Direction: Write, View: Whole(), Offset: c.Rank(), Data: datatype.Bytes([]byte{"ok"[c.Rank()]})}))
			err = end(f)
		}
		if err != nil {
			t.Error(err)
		}
	})
	mode := must(os.Stat(path)).Mode()
	check(t, os.Chmod(path, 0o600))
	if got := must(os.ReadFile(path)); string(got) != "ok" || mode != perm {
		t.Errorf("the file holds %q and has the mode %v, want %v", got, mode, perm)
	}
}

func TestANewFileMayBeClosedToItsOwner(t *testing.T) {
	path := unprivileged(t)
	writeOK(t, path, 0o400, func(c *comm.Comm, path string) (*File, error) {
		return Open(c, path, Options{Flag: os.O_WRONLY | os.O_CREATE, Perm: 0o400})
	}, (*File).Close)

	check(t, os.Truncate(path, 0))
	check(t, os.Chmod(path, 0o200))
	writeOK(t, path, 0o200, Create, (*File).Commit)

	defer syscall.Umask(syscall.Umask(0o222))
	writeOK(t, path+"2", 0o444, Create, (*File).Commit)
}

func TestCommitInADirectoryThatCannotBeRead(t *testing.T) {
	path := unprivileged(t)
	check(t, os.WriteFile(path, nil, 0o600))
	check(t, os.Chmod(filepath.Dir(path), 0o300))
	writeOK(t, path, 0o600, Create, (*File).Commit)
}
