//go:build cgo && linux

package pmix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// writeFiles returns a directory with files of those names and contents.
func writeFiles(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestTheNearestAncestorsLibraryIsChosen(t *testing.T) {
	mapped := func(paths ...string) (maps string) {
		for _, path := range append(paths, "/lib/libc.so.6", "[stack]") {
			maps += "7f00-7f80 r-xp 00000000 fe:01 1234      " + path + "\n"
		}
		return maps
	}
	proc := writeFiles(t, map[string]string{
		"50/maps": mapped("/opt/libpmix.so.2/other.so", "/opt/mca_pmix.so"), "50/status": "Pid:\t50\nPPid:\t40\n",
		"40/status": "PPid:\t30\n", // another user's
		"30/maps":   mapped("/opt/old/libpmix.so.2.6.2 (deleted)"), "30/status": "PPid:\t20\n",
		"20/maps": mapped("/opt/with space/libpmix.so.2.13.8"), "20/status": "PPid:\t10\n",
		"10/maps": mapped("/usr/lib/libpmix.so.2"), "10/status": "PPid:\t1\n",
		"1/maps": mapped(), "1/status": "PPid:\t0\n",
	})
	for pid, want := range map[int]string{50: "/opt/with space/libpmix.so.2.13.8", 10: "/usr/lib/libpmix.so.2", 1: "", 99: ""} {
		if got := nearestLibrary(proc, pid); got != want {
			t.Errorf("process %d gets %q, want %q", pid, got, want)
		}
	}
}

func TestANamedLibraryHasNoSubstitute(t *testing.T) {
	for path, want := range map[string]string{filepath.Join(t.TempDir(), "absent.so"): "absent.so", "libc.so.6": "PMIx_Init"} {
		t.Setenv(bootstrap.LibraryVariable, path)
		if _, err := Connect(""); err == nil || !strings.Contains(err.Error(), bootstrap.LibraryVariable) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
