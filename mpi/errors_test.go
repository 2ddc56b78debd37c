package mpi_test

import (
	"os"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestErrorsOfMemoryAndFilesHaveAClass(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		refusedAs(t, "Free", mpi.Free(c, []int{1}), mpi.ErrBase)
		refusedAs(t, "AllocWin", errorOf(mpi.AllocWin[int](c, -1)), mpi.ErrCount)
		refusedAs(t, "a directory", errorOf(mpi.OpenFile(c, ".", os.O_RDONLY)), mpi.ErrBadFile)
		f, err := mpi.OpenFile(c, "doc.go", os.O_RDONLY)
		succeed(t, err)
		refusedAs(t, "WriteAt", mpi.WriteAt(f, []int{1}, 0), mpi.ErrReadOnly)
		refusedAs(t, "ReadAt", mpi.ReadAt(f, []int{1}, 1<<30), mpi.ErrIO)
		refusedAs(t, "Commit", f.Commit(), mpi.ErrUnsupportedOperation)
		succeed(t, f.Close())
		refusedAs(t, "Size", errorOf(f.Size()), os.ErrClosed)
	})
}
