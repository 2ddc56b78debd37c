package file

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/errclass"
)

// SetAtomic says whether each access is to be indivisible to all others through
// this File. It is collective.
//
// On a local file system each rank locks the file. Elsewhere locks may be absent or
// local to a client, with no error to say so, and one rank carries out every access.
func (f *File) SetAtomic(on bool) error {
	flag, refused := 0, error(nil)
	if on {
		flag = 1
	}
	if on && f.temp != nil {
		refused = errclass.UnsupportedOperation.Errorf("a file that awaits its commit has no atomic mode")
	}
	return f.collectively(func() error {
		err := f.same("atomic mode", flag, refused)
		if err == nil && on && f.forwardsAtomic() {
			err = f.agree(f.startServer())
		}
		if err == nil {
			f.atomic.Store(on)
		}
		return err
	})
}

// Atomic reports whether the file is in atomic mode.
func (f *File) Atomic() bool { return f.atomic.Load() }

// forwardsAtomic reports whether the ranks forward their accesses in atomic mode.
func (f *File) forwardsAtomic() bool {
	return f.remote && f.access != os.O_RDONLY && f.comm.Size() > 1
}

// lock excludes this rank's other goroutines, and whoever else the file system's lock
// reaches. The kernel releases that if this rank dies.
func (f *File) lock(way Direction) error {
	mode := unix.LOCK_SH
	if way == Write {
		mode = unix.LOCK_EX
	}
	f.locked.Lock()
	err := flock(f.os, mode)
	if err == nil || f.remote && (errors.Is(err, unix.ENOLCK) || errors.Is(err, errors.ErrUnsupported)) {
		return nil
	}
	f.locked.Unlock()
	return err
}

func (f *File) unlock() {
	_ = flock(f.os, unix.LOCK_UN) // it fails only where there is no lock to release
	f.locked.Unlock()
}

// flock is a variable so that tests can take locks away.
var flock = func(file *os.File, mode int) error {
	return systemCall("lock", file, func(fd int) error { return unix.Flock(fd, mode) })
}
