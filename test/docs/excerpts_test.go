package docs

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// This file runs the manual's code that is in no example.

func TestSum(t *testing.T) {
	mpitest.Run(t, 4, func(t *testing.T, c *mpi.Comm) {
		total, err := mpi.AllreduceValue(c, c.Rank(), mpi.Sum)
		if err != nil || total != 6 {
			t.Errorf("got %d, %v", total, err)
		}
	})
}

func TestRaggedData(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		mine := []int{7, 8}[:c.Rank()]
		parts, err := mpi.Allgatherv(c, nil, mine)
		if err != nil {
			t.Fatal(err)
		}
		parts, err = mpi.Allgatherv(c, parts, mine)
		req := mpi.Iallgatherv(c, &parts, mine)
		err = errors.Join(err, mpi.WaitAll(req))
		req = mpi.AllgathervInit(c, &parts, mine)
		defer req.Free()
		if err := errors.Join(err, req.Start(), mpi.WaitAll(req)); err != nil || !slices.Equal(slices.Concat(parts...), []int{7, 7, 8}) {
			t.Errorf("got %v, %v", parts, err)
		}
	})
}

func writeMatrix(c *mpi.Comm, n int, cells []float64) error {
	rows := mpi.Divide(n, c.Size(), c.Rank())
	place := mpi.Array[float64]{n, n}.Block(rows)

	f, err := mpi.CreateFile(c, "matrix")
	if err != nil {
		return err
	}
	defer f.Close()
	if err := mpi.WriteAll(f, cells, 0, place); err != nil {
		return err
	}
	return f.Commit()
}

func readMatrix(c *mpi.Comm, place mpi.Layout[float64], cells []float64) error {
	f, err := mpi.OpenFile(c, "matrix", os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	return mpi.ReadAll(f, cells, 0, place)
}

func TestMatrixFile(t *testing.T) {
	t.Chdir(t.TempDir())
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		rank, column := float64(c.Rank()), make([]float64, 2)
		err := errors.Join(
			writeMatrix(c, 2, []float64{10 * rank, 10*rank + 1}),
			readMatrix(c, mpi.Array[float64]{2, 2}.Column(c.Rank()), column))
		if err != nil || !slices.Equal(column, []float64{rank, 10 + rank}) {
			t.Errorf("got %v, %v", column, err)
		}
	})
}

func shareTasks(c *mpi.Comm, do func(task int)) error {
	w, err := mpi.AllocWin[int](c, 1)
	if err != nil {
		return err
	}
	if err := w.LockAll(); err != nil {
		return err
	}
	for {
		task, err := w.FetchAndOp(1, 0, 0, mpi.Sum)
		if err != nil {
			return err
		}
		if task >= 1000 {
			return errors.Join(w.UnlockAll(), w.Free())
		}
		do(task)
	}
}

func TestTaskCounter(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		done := make([]int, 1000)
		err := errors.Join(shareTasks(c, func(task int) { done[task]++ }), mpi.Allreduce(c, done, done, mpi.Sum))
		if err != nil || slices.Min(done) != 1 || slices.Max(done) != 1 {
			t.Errorf("got %v, %v", done, err)
		}
	})
}
