package file

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A draft is a hidden file that takes its target's place when it is committed.
// Rank 0 holds a lock on it, so an unlocked one is what a killed job left behind.
type draft struct {
	path, target string
	failure      atomic.Pointer[error] // the first write that failed on this rank
}

// Create opens an empty file that replaces the named one at [File.Commit], and
// vanishes if it is closed first. It is collective.
func Create(c *comm.Comm, name string) (*File, error) {
	return open(c, name, Options{Flag: os.O_RDWR | os.O_CREATE}, (*File).createDraft)
}

func (f *File) createDraft() error {
	target, err := followLinks(f.name)
	if err != nil {
		return err
	}
	perm := fs.FileMode(0o666)
	old, err := os.Stat(target)
	switch {
	case err == nil && !old.Mode().IsRegular():
		return errclass.BadFile.Errorf("%s is not a regular file, so it cannot be replaced", f.name)
	case err == nil:
		perm = 0o600 // until it is the old file's, which the umask must not reduce
		if err := unix.Access(target, unix.W_OK); err != nil {
			return &fs.PathError{Op: "create", Path: f.name, Err: err}
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	prefix := draftPrefix(target)
	sweep(filepath.Dir(target), prefix)
	f.draft = &draft{path: filepath.Join(filepath.Dir(target), prefix+rand.Text()), target: target}
	if f.os, err = os.OpenFile(f.draft.path, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm); err != nil {
		return &fs.PathError{Op: "create", Path: f.name, Err: errors.Unwrap(err)}
	}
	f.doomed = f.draft.path
	_ = flock(f.os, unix.LOCK_SH) // where there are no locks, nothing is swept either
	if old != nil {
		return takeOver(f.os, old)
	}
	return nil
}

// takeOver gives a file the permissions of an old one. They mean the same only with
// the same owner and group, so it gives those too, as far as this user may.
func takeOver(file *os.File, old fs.FileInfo) error {
	if ids, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(ids.Uid), int(ids.Gid)) != nil {
		_ = file.Chown(-1, int(ids.Gid))
	}
	return file.Chmod(old.Mode().Perm())
}

// followLinks returns the absolute path of the file that opening name would write, which need not exist.
func followLinks(name string) (string, error) {
	const maxLinks = 40
	for path, links := absolute(name), 0; links < maxLinks; links++ {
		parent, base := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(parent, "."))
		if err != nil {
			return "", fmt.Errorf("create %s: %w", name, err)
		}
		link, err := os.Readlink(filepath.Join(dir, base))
		if err != nil {
			return filepath.Join(dir, base), nil
		}
		if path = link; !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return "", &fs.PathError{Op: "create", Path: name, Err: unix.ELOOP}
}

// draftPrefix starts the names of a target's drafts. It is short however long the target's name is.
func draftPrefix(target string) string {
	hash := sha256.Sum256([]byte(filepath.Base(target)))
	return fmt.Sprintf(".covey-draft-%x-", hash[:8])
}

// sweep removes the drafts of killed jobs. One that stays does no harm.
func sweep(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !entry.Type().IsRegular() {
			continue
		}
		if stale, err := os.OpenFile(filepath.Join(dir, entry.Name()), os.O_WRONLY, 0); err == nil {
			if flock(stale, unix.LOCK_EX|unix.LOCK_NB) == nil {
				_ = os.Remove(stale.Name())
			}
			stale.Close()
		}
	}
}

// joinDraft finds the draft that rank 0 has created.
func joinDraft(name, baseName string) (*draft, error) {
	target, err := followLinks(name)
	if err == nil && !strings.HasPrefix(baseName, draftPrefix(target)) {
		err = errclass.NotSame.Errorf("%s is not the file that rank 0 is creating", name)
	}
	return &draft{path: filepath.Join(filepath.Dir(target), baseName), target: target}, err
}

func (d *draft) baseName() string {
	if d == nil {
		return ""
	}
	return filepath.Base(d.path)
}

// Commit closes a file from [Create] and puts it in place, whole and on the
// storage device. If any rank's write has failed, it leaves the old file and
// returns that error. It is collective.
func (f *File) Commit() error {
	if f.draft == nil {
		return errclass.UnsupportedOperation.Errorf("%s was opened in place, so there is nothing to commit", f.name)
	}
	return f.finishTogether(func() error {
		err := syncFile(f.os)
		if failure := f.draft.failure.Load(); failure != nil {
			err = fmt.Errorf("not committed, because a write failed: %w", *failure)
		}
		if err = f.agree(err); err == nil && f.comm.Rank() == 0 {
			err = f.replaceTarget()
		}
		return cmp.Or(err, f.discard())
	})
}

// replaceTarget renames the draft, and puts the new name on the storage device.
func (f *File) replaceTarget() error {
	// Opening comes first, so that its failure leaves the old file.
	entry, err := os.Open(filepath.Dir(f.draft.target))
	switch {
	case errors.Is(err, fs.ErrPermission):
		entry = f.os // the nearest thing: a journal stores a file's new name with it
	case err != nil:
		return err
	default:
		defer entry.Close()
	}
	if err := os.Rename(f.draft.path, f.draft.target); err != nil {
		return err
	}
	f.doomed = ""
	return syncFile(entry)
}
