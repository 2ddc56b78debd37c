package file

import (
	"errors"
	"os"

	"github.com/covey-mpi/covey/internal/errclass"
)

// collectively calls step after the collective operations that were started before.
func (f *File) collectively(step func() error) (err error) {
	if f.closed.Load() {
		return ErrClosed
	}
	f.collectiveOps.run(func() { err = step() })
	return err
}

// Same returns an error unless all ranks give the same value and no error. It is collective.
func (f *File) Same(what string, value int, refused error) error {
	return f.collectively(func() error { return f.same(what, value, refused) })
}

// onRankZero checks that the ranks agree on a value, and has rank 0 act on it for all.
func (f *File) onRankZero(what string, value int, refused error, act func() error) error {
	return f.collectively(func() error {
		if err := f.same(what, value, refused); err != nil {
			return err
		}
		if f.comm.Rank() != 0 {
			return f.agree(nil)
		}
		return f.agree(classify(act()))
	})
}

// Size returns the file's length in bytes.
func (f *File) Size() (int, error) {
	if f.closed.Load() {
		return 0, ErrClosed
	}
	return f.size()
}

func (f *File) size() (int, error) {
	if f.forwards() {
		return f.server.call(0, request{Operation: sizeOperation}, nil)
	}
	return f.length()
}

// resize checks a size, and has rank 0 act on it for all.
func (f *File) resize(size int, act func() error) error {
	refused := f.permits(Write)
	if size < 0 {
		refused = errclass.Arg.Errorf("size %d is negative", size)
	}
	return f.onRankZero("the size", size, refused, func() error { return f.changed(classify(act())) })
}

// Truncate sets the file's length. It is collective.
func (f *File) Truncate(size int) error {
	return f.resize(size, func() error { return f.truncate(size) })
}

// Preallocate makes sure that the first size bytes exist and have storage. It is collective.
func (f *File) Preallocate(size int) error {
	return f.resize(size, func() error {
		if size == 0 {
			return nil
		}
		if err := allocate(f.os, size); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		return f.extendWithZeros(size)
	})
}

func (f *File) extendWithZeros(size int) error {
	end, err := f.length()
	zeros := make([]byte, min(size, stageBytes))
	for ; err == nil && end < size; end += len(zeros) {
		_, err = f.writeAt(zeros[:min(len(zeros), size-end)], end)
	}
	return err
}

// Sync puts every rank's writes on the storage device. It is collective.
func (f *File) Sync() error {
	return f.collectively(func() error {
		f.unsynced.Store(false) // first, so that a write beside the sync still counts
		err := f.sync()
		if err != nil {
			err = f.changed(err)
		}
		defer f.dropCache()
		return f.agree(err)
	})
}

// sync puts this rank's writes on the storage device.
func (f *File) sync() error {
	if f.forwards() {
		_, err := f.server.call(0, request{Operation: syncOperation}, nil)
		return err
	}
	return f.flush()
}

// changed records an attempt to change the file, and returns its error. An error rules out a
// commit.
func (f *File) changed(err error) error {
	f.unsynced.Store(f.access != os.O_RDONLY)
	if err != nil && f.temp != nil {
		f.temp.failure.CompareAndSwap(nil, new(err))
	}
	return err
}
