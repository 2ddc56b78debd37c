package file

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/errclass"
)

// SetAtomic says whether each access is to be indivisible to all others through
// this File. It is collective.
func (f *File) SetAtomic(on bool) error {
	flag, refused := 0, error(nil)
	if on {
		flag = 1
	}
	if on && f.draft != nil {
		refused = errclass.UnsupportedOperation.Errorf("a file that awaits its commit has no atomic mode")
	}
	return f.collectively(func() error {
		err := f.same("atomic mode", flag, refused)
		if err == nil {
			f.atomic.Store(on)
		}
		return err
	})
}

// Atomic reports whether the file is in atomic mode.
func (f *File) Atomic() bool { return f.atomic.Load() }

// exclusively calls step under the file's lock, which the kernel releases if this rank dies.
func (f *File) exclusively(way Direction, step func() error) error {
	f.locked.Lock()
	defer f.locked.Unlock()
	mode := unix.LOCK_SH
	if way == Write {
		mode = unix.LOCK_EX
	}
	if err := flock(f.os, mode); err != nil {
		return err
	}
	return cmp.Or(step(), flock(f.os, unix.LOCK_UN))
}

func flock(file *os.File, mode int) error {
	return systemCall("lock", file, func(fd int) error { return unix.Flock(fd, mode) })
}
