//go:build race

package mpi_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

const raceDetector = true

var sink int

// Each touches a buffer too early, with other calls in between. The detector should name the function.
var races = map[string]struct {
	names string
	f     func(c *mpi.Comm, other int, a, b []int)
}{
	"Isend": {"pendingOperationReadsBuffer", func(c *mpi.Comm, other int, a, b []int) {
		r := mpi.Isend(c, a, other, 0)
		_, _ = mpi.Recv(c, b, other, 0)
		a[1] = 5
		_, _ = r.Wait()
	}},
	"Irecv, before the message": {"pendingOperationWritesBuffer", func(c *mpi.Comm, other int, a, b []int) {
		r := mpi.Irecv(c, a, other, 0)
		_ = c.Barrier()
		b[0] = a[1]
		_ = c.Barrier()
		_ = mpi.WaitAll(r, mpi.Isend(c, b, other, 0))
	}},
	"Irecv, after the message": {"pendingOperationWritesBuffer", func(c *mpi.Comm, other int, a, b []int) {
		r := mpi.Irecv(c, a, other, 0)
		_ = mpi.Ssend(c, b, other, 0)
		_ = c.Barrier()
		b[0] = a[1]
		_, _ = r.Wait()
	}},
	"a persistent request": {"pendingOperationReadsBuffer", func(c *mpi.Comm, other int, a, b []int) {
		r := mpi.SendInit(c, a, other, 0)
		_ = r.Start()
		a[0]++
		_ = mpi.WaitAll(r, mpi.Irecv(c, b, other, 0))
	}},
	"the result of Iallreduce": {"pendingOperationWritesBuffer", func(c *mpi.Comm, _ int, a, b []int) {
		r := mpi.Iallreduce(c, a, b, mpi.Sum)
		if c.Rank() == 0 {
			sink = a[0]
		}
		_, _ = r.Wait()
	}},
	"the source of Iallgatherv": {"pendingOperationReadsBuffer", func(c *mpi.Comm, _ int, a, _ []int) {
		r := mpi.Iallgatherv(c, new([][]int), a)
		a[0]++
		_, _ = r.Wait()
	}},
	"collectives that do not overlap": {"CollectiveCall", func(c *mpi.Comm, _ int, _, _ []int) {
		var both sync.WaitGroup
		for i := range 2 {
			both.Go(func() {
				time.Sleep(time.Duration(i) * 50 * time.Millisecond)
				_ = c.Barrier()
			})
		}
		both.Wait()
	}},
}

func TestTheRaceDetectorSeesMistakes(t *testing.T) {
	const variable = "MPI_TEST_RACE"
	if race, chosen := races[os.Getenv(variable)]; chosen {
		mpitest.Run(t, 2, func(_ *testing.T, c *mpi.Comm) { race.f(c, 1-c.Rank(), make([]int, 2), make([]int, 2)) }, mpitest.Unchecked())
		return
	}
	for name, race := range races {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+name)
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), "DATA RACE") || !strings.Contains(string(output), race.names) {
			t.Errorf("%s gave:\n%s", name, output)
		}
	}
}
