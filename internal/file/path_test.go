package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func TestDotDotAfterALinkNamesTheFileThatTheSystemOpens(t *testing.T) {
	for dir, name := range map[string]string{"link": "../data", ".": "link/../data"} {
		root := t.TempDir()
		meant, bystander := filepath.Join(root, "real", "data"), filepath.Join(root, "data")
		check(t, os.MkdirAll(filepath.Join(root, "real", "sub"), 0o700))
		check(t, os.Symlink("real/sub", filepath.Join(root, "link")))
		check(t, os.WriteFile(bystander, []byte("other"), 0o600))
		t.Chdir(filepath.Join(root, dir))
		jobtest.Run(t, jobtest.InProcess.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
			c := comm.World(e)
			f := must(Create(c, name))
			must(f.Do(Access{Direction: Write, View: Whole(), Offset: c.Rank(), Data: datatype.Bytes([]byte{"ok"[c.Rank()]})}))
			check(t, f.Commit())
			if got, err := os.ReadFile(meant); string(got) != "ok" {
				t.Errorf("%s holds %q after the commit: %v", name, got, err)
			}
			options := readWrite
			options.DeleteOnClose = true
			check(t, must(Open(c, name, options)).Close())
		})
		if _, err := os.Stat(meant); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s was not deleted on closing: %v", name, err)
		}
		if got, err := os.ReadFile(bystander); string(got) != "other" {
			t.Errorf("using %s left %q in another file: %v", name, got, err)
		}
	}
}
