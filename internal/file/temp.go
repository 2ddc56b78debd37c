package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/file/eintr"
	"github.com/covey-mpi/covey/internal/file/metadata"
)

// A tempFile is a hidden file that is renamed over its target at the commit.
type tempFile struct {
	path, target string
	failure      atomic.Pointer[error] // the first write that failed on this rank

	// On rank 0:
	old     *metadata.Metadata // of the target when the temporary file was created, if there was one
	renewal *time.Timer        // of its lease
}

// Create opens an empty file that replaces the named one at [File.Commit], and
// vanishes if it is closed first. It is collective.
func Create(c *comm.Comm, name string) (*File, error) {
	return open(c, name, Options{Flag: os.O_RDWR | os.O_CREATE, Unique: true}, (*File).createTemp)
}

func (f *File) createTemp() error {
	target, err := followLinks(f.name)
	if err != nil {
		return err
	}
	d, perm := &tempFile{target: target}, fs.FileMode(0o666)
	if d.old, err = f.readTarget(target); err != nil {
		return err
	}
	if d.old != nil {
		perm = 0o600 // until the commit
		if err := eintr.Retry(func() error { return unix.Access(target, unix.W_OK) }); err != nil {
			return &fs.PathError{Op: "create", Path: f.name, Err: err}
		}
	}
	var self creator
	if f.os, self, err = createLocked(target, perm); err != nil {
		return &fs.PathError{Op: "create", Path: f.name, Err: errors.Unwrap(err)}
	}
	d.path, d.renewal = f.os.Name(), renewLease(f.os.Name())
	f.temp, f.removeAtClose = d, d.path
	info, err := f.os.Stat()
	if err != nil {
		return err
	}
	self.removeStale(d.path, target, info.ModTime())
	if d.old != nil {
		return d.old.Protect(f.os)
	}
	return nil
}

// readTarget returns the metadata of the file that a temporary file replaces, or nil if there is none.
func (f *File) readTarget(target string) (*metadata.Metadata, error) {
	revalidatePath(target)
	old, err := metadata.Read(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && !old.Mode.IsRegular():
		return nil, errclass.BadFile.Errorf("%s is not a regular file, so it cannot be replaced", f.name)
	}
	return old, err
}

// createLocked creates a temporary file, and locks it if its name says that it is locked.
func createLocked(target string, perm fs.FileMode) (file *os.File, self creator, err error) {
	const tries = 10 // other jobs can remove the file before it is locked, or its empty directory
	self = newCreator(filepath.Dir(target))
	for range tries {
		path := filepath.Join(tempDir(target), self.tempName(target))
		if file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil || self.locks == 0 {
			break
		}
		if err = flock(file, unix.LOCK_SH); err != nil {
			self.locks = 0
		} else if _, err = os.Lstat(path); err == nil {
			break
		}
		_, _ = os.Remove(path), file.Close()
		file = nil
	}
	return file, self, err
}

// release ends rank 0's hold on a temporary file that has been committed or removed. d may be nil.
func (d *tempFile) release() {
	if d == nil || d.renewal == nil {
		return
	}
	d.renewal.Stop()
	if dir := filepath.Dir(d.path); dir != filepath.Dir(d.target) {
		_ = os.Remove(dir) // it may have other temporary files
	}
}

// followLinks returns the absolute path of the file that opening name would write, which need not exist.
func followLinks(name string) (string, error) {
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

// joinTemp finds the temporary file that rank 0 has created.
func joinTemp(name, relativeName string) (*tempFile, error) {
	target, err := followLinks(name)
	if err == nil && !strings.HasPrefix(filepath.Base(relativeName), tempPrefix(target)) {
		err = errclass.NotSame.Errorf("%s is not the file that rank 0 is creating", name)
	}
	return &tempFile{path: filepath.Join(filepath.Dir(target), relativeName), target: target}, err
}

// relativeName returns the path to a temporary file from its target's directory. d may be nil.
func (d *tempFile) relativeName() string {
	if d == nil {
		return ""
	}
	return strings.TrimPrefix(d.path, filepath.Dir(d.target))
}

// Commit closes a file from [Create] and puts it in place, whole and on the
// storage device. If any rank's write has failed, it leaves the old file and
// returns that error. It is collective.
func (f *File) Commit() error {
	if f.temp == nil {
		return errclass.UnsupportedOperation.Errorf("%s was opened in place, so there is nothing to commit", f.name)
	}
	return f.finishCollective(f.syncTemp, f.replaceTarget)
}

func (f *File) syncTemp() error {
	if failure := f.temp.failure.Load(); failure != nil {
		return fmt.Errorf("not committed, because a write failed: %w", *failure)
	}
	if f.comm.Rank() == 0 {
		if err := f.inheritMetadata(); err != nil {
			return err
		}
	}
	return f.sync()
}

// inheritMetadata copies the target's current metadata, which may have changed since Create.
func (f *File) inheritMetadata() error {
	revalidateName(f.temp.target)
	old, err := f.readTarget(f.temp.target)
	if old = cmp.Or(old, f.temp.old); old == nil || err != nil {
		return err
	}
	return old.Apply(f.os, f.coherence != local)
}

// replaceTarget renames the temporary file, and puts the new name on the storage device.
func (f *File) replaceTarget() error {
	// Opening comes first, so that its failure leaves the old file.
	entry, err := os.Open(filepath.Dir(f.temp.target))
	switch {
	case errors.Is(err, fs.ErrPermission):
		entry = f.os // the nearest thing: a journal stores a file's new name with it
	case err != nil:
		return err
	default:
		defer entry.Close()
	}
	if err := os.Rename(f.temp.path, f.temp.target); err != nil {
		return err
	}
	f.removeAtClose = ""
	return syncFile(entry)
}
