// Package file gives the ranks of a communicator one file to read and write together.
//
// An [Access] moves a buffer to or from the bytes that a [View] selects. Alone, a
// rank makes one system call for each contiguous run, or if runs are short and close
// reads the gaps too and writes through a mapping.
// Together, ranks whose runs are short first sort them into large chunks. No
// write ever touches a byte outside its view, so none needs a lock.
package file

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/paths"
)

// A File is one rank's side of a file that a communicator has opened. Methods
// that are called collective fail on every rank if they fail on one.
type File struct {
	comm   *comm.Comm // private
	os     *os.File
	name   string
	path   string // absolute, since the program may change its directory
	access int    // os.O_RDONLY, os.O_WRONLY or os.O_RDWR
	doomed string // the path that rank 0 removes at Close, if any
	traits
	draft *draft

	temporary bool        // it is deleted on closing
	unsynced  atomic.Bool // this rank has changed it since the last sync

	together, alone queue // collective operations, and independent nonblocking ones
	aggregation
	hints   atomic.Pointer[Hints]
	pointer sharedPointer

	atomic atomic.Bool
	locked sync.Mutex // held with the file's lock, which does not exclude this rank's goroutines
	closed atomic.Bool
}

// traits are the short cuts that suit a file system.
type traits struct {
	preallocates bool // reserving blocks first makes a large write faster
	cached       bool // each host has a cache of its own, which the others do not update
	mappable     bool // stores to a mapping do not disturb other ranks' writes
}

// Options say how to open a file. They are the same on all ranks.
type Options struct {
	Flag          int // as for [os.OpenFile], but without os.O_APPEND
	Perm          os.FileMode
	DeleteOnClose bool
	Hints
	// Mode is the caller's own code for these options, which is compared between ranks.
	Mode int
	// Refused is a fault that the caller has found in this rank's arguments.
	Refused error
}

// Open opens a file on every rank of c. It is collective.
func Open(c *comm.Comm, name string, options Options) (*File, error) {
	return open(c, name, options, func(f *File) (err error) {
		f.os, err = os.OpenFile(name, options.Flag, options.Perm)
		return err
	})
}

// open has rank 0 call first, and then the others open the same file.
func open(c *comm.Comm, name string, options Options, first func(*File) error) (*File, error) {
	if err := c.NeedIntra(); err != nil {
		return nil, err
	}
	private, err := c.Dup()
	if err != nil {
		return nil, err
	}
	private.SetName(name)
	f := &File{comm: private, name: name, temporary: options.DeleteOnClose}
	f.access = options.Flag & (os.O_RDONLY | os.O_WRONLY | os.O_RDWR)
	if err = f.connect(options, first); err == nil {
		err = f.setHints(options.Hints)
	}
	if err != nil {
		if f.os != nil {
			_ = f.discard() // the error that caused this is the one to report
		}
		return nil, cmp.Or(err, private.Free())
	}
	if options.DeleteOnClose && c.Rank() == 0 {
		f.doomed = f.path
	}
	private.P2P.NeedAll()
	f.pointer.serve(private.P2P)
	return f, nil
}

func (f *File) connect(options Options, first func(*File) error) error {
	if err := f.same("the mode", cmp.Or(options.Mode, options.Flag), options.Refused); err != nil {
		return err
	}
	var err error
	if f.comm.Rank() == 0 {
		if err = classify(first(f)); err == nil && options.Flag&os.O_CREATE != 0 {
			defer f.admitOthers()()
		}
	}
	if err := f.agree(err); err != nil {
		return err
	}
	// A draft's name is rank 0's choice. Otherwise each rank may have its own name for the file.
	draftName, err := f.comm.BcastBytes([]byte(f.draft.baseName()), 0)
	if err != nil {
		return err
	}
	if f.comm.Rank() != 0 {
		path := f.name
		if len(draftName) > 0 {
			f.draft, err = joinDraft(f.name, string(draftName))
			path = f.draft.path
		}
		if err == nil {
			f.os, err = os.OpenFile(path, options.Flag&^(os.O_CREATE|os.O_EXCL|os.O_TRUNC), 0)
		}
		if errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("%w, though rank 0 has it open: all ranks must name one file, on a file system that they share", err)
		}
	}
	if err == nil {
		err = f.inspect(options)
	}
	return f.agree(classify(err))
}

// admitOthers lets the other ranks open a new file whose permissions shut out its
// owner, as they do not the call that creates it. It returns what undoes that.
func (f *File) admitOthers() (undo func()) {
	need := uint32(unix.R_OK | unix.W_OK)
	switch f.access {
	case os.O_RDONLY:
		need = unix.R_OK
	case os.O_WRONLY:
		need = unix.W_OK
	}
	if errors.Is(unix.Faccessat(unix.AT_FDCWD, f.os.Name(), need, unix.AT_EACCESS), unix.EACCES) {
		if info, err := f.os.Stat(); err == nil && f.os.Chmod(info.Mode()|0o600) == nil {
			return func() { _ = f.os.Chmod(info.Mode()) } // it has just worked
		}
	}
	return func() {}
}

func (f *File) inspect(options Options) error {
	info, err := f.os.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return errclass.BadFile.Errorf("%s is a directory", f.name)
	}
	if info.Mode().IsRegular() {
		f.traits = traitsOf(f.os)
		f.mappable = f.mappable && options.Flag&os.O_SYNC == 0
	}
	f.path = absolute(f.os.Name())
	return nil
}

// absolute returns name from the root, if the working directory is known. It does
// not go by $PWD, whose links may lead elsewhere by the time that the file closes.
func absolute(name string) string {
	dir, _ := syscall.Getwd() // empty on failure
	return paths.From(dir, name)
}

// Name returns the name that the file was opened with.
func (f *File) Name() string { return f.name }

// Comm returns the file's private communicator.
func (f *File) Comm() *comm.Comm { return f.comm }

// Close waits for pending operations, puts what was written on the storage device,
// and closes the file. It is collective.
func (f *File) Close() error { return f.finishTogether(f.keep) }

// Leave is Close for this rank alone. Once rank 0 has left, the others must not
// call [File.AdvanceShared].
func (f *File) Leave() error { return f.finish(func() error { return classify(f.keep()) }) }

// finishTogether closes the file with last, which each rank calls once all are done with it.
func (f *File) finishTogether(last func() error) error {
	return f.finish(func() error {
		if err := f.agree(nil); err != nil {
			return cmp.Or(err, f.discard())
		}
		return f.agree(classify(last()))
	})
}

func (f *File) finish(last func() error) (err error) {
	if f.closed.Swap(true) {
		return ErrClosed
	}
	f.alone.run(func() {})
	f.together.run(func() { err = last() })
	f.pointer.stop()
	return cmp.Or(err, f.comm.Free())
}

// keep is discard, after syncing this rank's changes to a file that is to last.
func (f *File) keep() error {
	var err error
	if f.unsynced.Load() && !f.temporary && f.draft == nil {
		err = syncFile(f.os)
	}
	return cmp.Or(err, f.discard())
}

// discard closes this rank's descriptor, and has rank 0 remove a file that is not to last.
func (f *File) discard() error {
	var err error
	if f.doomed != "" {
		err = os.Remove(f.doomed)
	}
	return cmp.Or(err, f.os.Close())
}

// Delete removes a file, but never a directory.
func Delete(name string) error {
	if info, err := os.Lstat(name); err == nil && info.IsDir() {
		return errclass.BadFile.Errorf("%s is a directory", name)
	}
	return classify(os.Remove(name))
}
