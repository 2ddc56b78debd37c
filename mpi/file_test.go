package mpi_test

import (
	"encoding/binary"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestFourRanksWriteWhatThreeRead(t *testing.T) {
	const rows, cols, offset = 301, 203, 8
	name, array := filepath.Join(t.TempDir(), "array"), mpi.Array[int]{rows, cols}
	whole := indices(rows * cols)
	mpitest.Run(t, 4, func(t *testing.T, c *mpi.Comm) {
		block := array.Block(mpi.Divide(rows, 2, c.Rank()/2), mpi.Divide(cols, 2, c.Rank()%2))
		f, err := mpi.CreateFile(c, name)
		succeed(t, err)
		succeed(t, viewOf(t, block, whole).WriteAll(f, offset, block), f.Commit())
		refusedAs(t, "closing again", f.Close(), fs.ErrClosed)
	})
	want, err := binary.Append(make([]byte, offset), binary.NativeEndian, tabulate(len(whole), func(i int) int64 { return int64(i) }))
	got, readErr := os.ReadFile(name)
	if succeed(t, err, readErr); !slices.Equal(got, want) {
		t.Fatal("the file is not the array")
	}
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		part := array.Cyclic([]int{1, 3}, []int{1, 7}, c.Rank())
		f, err := mpi.OpenFile(c, name, os.O_RDONLY)
		succeed(t, err)
		defer f.Close()
		mine := make([]int, part.Len())
		succeed(t, settle(mpi.IreadAll(f, mine, offset, part)))
		same(t, "elements", mine, packed(viewOf(t, part, whole)))

		refusedAs(t, "a short file", mpi.ReadAll(f, mine, 2*offset, part), io.ErrUnexpectedEOF)
		refusedAs(t, "one rank's length", mpi.ReadAll(f, mine[c.Rank()/2:], offset, part), mpi.ErrCount)
	})
}

func TestReadOrderedFindsWhatIwriteAllWrote(t *testing.T) {
	const n = 9
	name := filepath.Join(t.TempDir(), "array")
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		f, err := mpi.OpenFile(c, name, os.O_RDWR|os.O_CREATE)
		succeed(t, err)
		defer f.Close()
		part := mpi.Array[int]{n}.Cyclic([]int{3}, []int{1}, c.Rank())
		succeed(t, settle(mpi.IwriteAll(f, packed(viewOf(t, part, indices(n))), 0, part)))

		ragged, even := make([]int, c.Rank()), make([]int, 2)
		succeed(t, mpi.ReadOrdered(f, ragged), mpi.ReadOrdered(f, even))
		same(t, "the first read", ragged, [][]int{{}, {0}, {1, 2}}[c.Rank()])
		same(t, "the second", even, indices(n)[3+2*c.Rank():][:2])
		refusedAs(t, "one rank past the end", mpi.ReadOrdered(f, even[:c.Rank()/2]), io.ErrUnexpectedEOF)
	})
}

func TestOrderedAndIndependentAccess(t *testing.T) {
	name := filepath.Join(t.TempDir(), "log")
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		_, err := mpi.OpenFile(c, name, os.O_RDWR)
		refusedAs(t, "a missing file", err, fs.ErrNotExist)
		succeed(t, c.Barrier())
		f, err := mpi.OpenFile(c, name, os.O_RDWR|os.O_CREATE|os.O_EXCL)
		succeed(t, err)
		defer f.Close()
		succeed(t, mpi.WriteOrdered(f, []byte("abc")[:c.Rank()]), mpi.WriteOrdered(f, []byte{'0' + byte(c.Rank())}))
		succeed(t, settle(mpi.IwriteAt(f, []byte{'x'}, 6+c.Rank())), f.Sync(), f.Truncate(8))
		got := make([]byte, 8)
		succeed(t, mpi.ReadAt(f, got, 0))
		same(t, "contents", string(got), "aab012xx")
		succeed(t, settle(mpi.IreadAt(f, got[:2], 3)))
		same(t, "a nonblocking read", string(got[:2]), "01")
		refusedAs(t, "past the end", mpi.ReadAt(f, got, 1), io.ErrUnexpectedEOF)
	})
}
