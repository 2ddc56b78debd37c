package file

import (
	"errors"
	"math"
	"os"
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
)

func TestClosingSyncsOnlyChanges(t *testing.T) {
	move := func(way Direction) func(*File) error {
		return func(f *File) error {
			_, err := f.Do(Access{Direction: way, View: Whole(), Data: datatype.Bytes(noise(1, 8))})
			return err
		}
	}
	each(t, []int{1}, func(t *testing.T, c *comm.Comm, path string) {
		for _, closeFile := range []func(*File) error{(*File).Close, (*File).Leave} {
			for _, test := range []struct {
				name             string
				use              func(*File) error
				temporary, syncs bool
			}{
				{"written", move(Write), false, true},
				{"truncated", func(f *File) error { return f.Truncate(4) }, false, true},
				{"preallocated", func(f *File) error { return f.Preallocate(64) }, false, true},
				{"read", move(Read), false, false},
				{"sought", func(f *File) error { return f.SeekShared("", 0, nil, func(int) (int, error) { return 4, nil }) }, false, false},
				{"synced", func(f *File) error { return errors.Join(move(Write)(f), f.Sync()) }, false, false},
				{"temporary", move(Write), true, false},
			} {
				options := readWrite
				options.DeleteOnClose = test.temporary
				f := must(Open(c, path, options))
				check(t, test.use(f))
				check(t, f.os.Close())
				f.os = os.NewFile(math.MaxInt32, path) // no such descriptor, so the error names the next system call
				failure, ok := errors.AsType[*os.PathError](closeFile(f))
				if !ok || (failure.Op == "sync") != test.syncs {
					t.Errorf("closing a %s file began with %v", test.name, failure)
				}
			}
		}
	})
}
