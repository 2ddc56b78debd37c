package file

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func TestOnlyStaleTempFilesAreRemoved(t *testing.T) {
	ended := exec.Command("true")
	check(t, ended.Run())
	now, live, dead := time.Now(), os.Getpid(), ended.Process.Pid
	recent, old := now.Add(-lease/2), now.Add(-2*lease)
	const here, there, locks, otherLocks = 1, 2, 3, 4
	for _, test := range []struct {
		name            string
		ownLocks        uint32
		other           creator
		target          string
		touched         time.Time
		locked, removed bool
	}{
		{"unlocked", locks, creator{there, live, locks, recent.Unix()}, "data", recent, false, true},
		{"locked", locks, creator{there, dead, locks, old.Unix()}, "data", old, true, false},
		{"of a writer without locks", locks, creator{there, dead, 0, old.Unix()}, "data", recent, false, false},
		{"of a writer with other locks", locks, creator{there, dead, otherLocks, old.Unix()}, "data", recent, false, false},
		{"for a sweeper without locks", 0, creator{there, dead, locks, old.Unix()}, "data", recent, false, false},
		{"past its lease", 0, creator{there, live, 0, old.Unix()}, "data", old, false, true},
		{"of a dead process", 0, creator{here, dead, 0, recent.Unix()}, "data", recent, false, true},
		{"of a stopped process", 0, creator{here, live, 0, old.Unix()}, "data", old, false, false},
		{"of another name, long ago", locks, creator{there, dead, locks, old.Unix()}, "other", old, false, true},
		{"of another name, still written", 0, creator{there, dead, 0, old.Unix()}, "other", recent, false, false},
		{"of another name, suspended", 0, creator{there, live, 0, old.Unix()}, "other", old, false, false},
		{"of another name, past the long lease", 0, creator{there, dead, 0, old.Unix()}, "other", now.Add(-2 * longLease), false, true},
	} {
		dir := t.TempDir()
		temp := must(os.Create(filepath.Join(dir, test.other.tempName(test.target))))
		check(t, os.Chtimes(temp.Name(), test.touched, test.touched))
		if test.locked {
			check(t, flock(temp, unix.LOCK_SH))
		}
		creator{host: here, locks: test.ownLocks}.removeStale(filepath.Join(dir, "own"), "data", now)
		if _, err := os.Stat(temp.Name()); (err != nil) != test.removed {
			t.Errorf("a temporary file %s: want removed %t, got %v", test.name, test.removed, err)
		}
		check(t, temp.Close())
	}
}

func TestOnlyTempFilesAreRemoved(t *testing.T) {
	dir, self := t.TempDir(), creator{locks: 1}
	temp := self.tempName("data")
	for name, removed := range map[string]bool{
		temp: true, tempPrefix("data") + rand.Text(): true,
		temp + ".saved": false, temp + "2": false, temp + "-" + rand.Text(): false,
		tempMark + "notes": false, tempPrefix("data") + "OLD": false, "run-" + rand.Text(): false,
	} {
		path := filepath.Join(dir, name)
		check(t, os.WriteFile(path, nil, 0o600))
		self.removeStale(filepath.Join(dir, "own"), "data", time.Now())
		if _, err := os.Stat(path); (err != nil) != removed {
			t.Errorf("%s: want swept %t, got %v", name, removed, err)
		}
	}
}

func TestALeaseIsRenewed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "temp")
	check(t, os.WriteFile(path, nil, 0o600))
	synctest.Test(t, func(t *testing.T) {
		defer renewLease(path).Stop()
		for range 3 {
			check(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
			time.Sleep(lease / 4)
			if synctest.Wait(); must(os.Stat(path)).ModTime().Unix() == 1 {
				t.Fatal("the file was not touched")
			}
		}
	})
}

func TestStaleFilesAreRemovedFromADirectoryThatCannotBeRead(t *testing.T) {
	path := unprivileged(t)
	check(t, os.Chmod(filepath.Dir(path), 0o300))
	jobtest.Run(t, jobtest.InProcess.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		c := comm.World(e)
		killed, live := must(Create(c, path)), must(Create(c, path))
		check(t, killed.close()) // which is all that the kernel does
		check(t, must(Create(c, path)).Commit())
		check(t, live.Commit())
		check(t, killed.finish(func() error { return nil }))
	})
	check(t, os.Chmod(filepath.Dir(path), 0o700))
	if entries := must(os.ReadDir(filepath.Dir(path))); len(entries) != 1 {
		t.Errorf("the directory has %v", entries)
	}
}
