package mpi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// says fails the test unless err is of a class, and its text holds each phrase.
func says(t *testing.T, err, class error, phrases ...string) {
	t.Helper()
	refusedAs(t, "the call", err, class)
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%q does not say %q", err, phrase)
		}
	}
}

// withAndWithoutChecks runs a job twice, since check mode takes none of the fast paths.
func withAndWithoutChecks(t *testing.T, size int, f func(*testing.T, *mpi.Comm)) {
	t.Helper()
	mpitest.Run(t, size, f)
	mpitest.Run(t, size, f, mpitest.Unchecked())
}

type point [3]float32

func TestATruncatedReceiveCountsElements(t *testing.T) {
	receives := []func(*mpi.Comm, []point) error{
		func(c *mpi.Comm, buf []point) error { _, err := mpi.Recv(c, buf, 0, 0); return err },
		func(c *mpi.Comm, buf []point) error { return settle(mpi.Irecv(c, buf, 0, 0)) },
		func(c *mpi.Comm, buf []point) error {
			_, err := mpi.Sendrecv(c, nil, mpi.ProcNull, 0, buf, 0, 0)
			return err
		},
		func(c *mpi.Comm, buf []point) error {
			m, _ := mpi.Mprobe[point](c, 0, 0)
			_, err := m.Recv(buf)
			return err
		},
	}
	withAndWithoutChecks(t, 1, func(t *testing.T, c *mpi.Comm) {
		for _, receive := range receives {
			for _, buf := range [][]point{make([]point, 2, 9), make([]point, 0, 9), {}} {
				succeed(t, mpi.Bsend(c, make([]point, 5), 0, 0))
				err := receive(c, buf)
				says(t, err, mpi.ErrTruncate, fmt.Sprint("a message of 5 elements does not fit a buffer of ", len(buf)))
				hints := strings.Contains(fmt.Sprint(err), "capacity does not count: use make([]T, n), or RecvAppend")
				same(t, "the hint", hints, len(buf) == 0 && cap(buf) > 0)
			}
		}
	})
}

func TestCollectivesCountElements(t *testing.T) {
	withAndWithoutChecks(t, 2, func(t *testing.T, c *mpi.Comm) {
		for _, bcast := range []func([]point) error{
			func(buf []point) error { return mpi.Bcast(c, buf, 0) },
			func(buf []point) error { return settle(mpi.Ibcast(c, buf, 0)) },
		} {
			if err := bcast(make([]point, 5-5*c.Rank(), 5)); c.Rank() == 1 {
				says(t, err, mpi.ErrTruncate, "rank 1 called Bcast with 0 elements, but rank 0 with 5", "capacity")
			}
		}
		says(t, mpi.Allreduce(c, make([]int, 0, 3), make([]int, 3), mpi.Sum), mpi.ErrCount, "needs 3", "capacity")
		says(t, mpi.ReduceScatter(c, make([]int, 2), make([]int, 3), mpi.Sum), mpi.ErrCount, "src has 3 elements, but the ranks' dst have 4")
	})
}

func TestWindowsCountElements(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		w, err := mpi.AllocWin[float64](c, 4)
		succeed(t, err, w.Fence())
		says(t, w.Put(make([]float64, 3), 0, 2), mpi.ErrRMARange, "spans 3 elements", "has 4 elements")
		succeed(t, w.Fence(), w.Free())
	})
}
