// Command dist times one job of package dist, or the same job in one process with the
// standard library. It prints the seconds, a digest of the result, and the largest
// peak of any rank's resident memory in MiB. The script compare runs it.
//
//	dist text english|long-tail BYTES SEED >FILE
//	covey run -n 2 dist count covey|map|fields|fieldsseq FILE
//	covey run -n 2 dist sort covey|unstable|stable SHAPE ELEMENTS SEED
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

func main() { mpi.Main(run) }

func run(c *mpi.Comm) error {
	switch args := os.Args[1:]; {
	case len(args) == 4 && args[0] == "text" && languages[args[1]] != nil:
		return withNumbers(args[2], args[3], languages[args[1]].writeText)
	case len(args) == 3 && args[0] == "count" && counters[args[1]] != nil:
		return timeCount(c, counters[args[1]], args[2])
	case len(args) == 5 && args[0] == "sort" && shapes[args[2]] != nil:
		return withNumbers(args[3], args[4], func(n int, seed uint64) error { return shapes[args[2]](c, args[1], n, seed) })
	}
	return errors.New("wrong arguments: see go doc ./bench/dist")
}

func withNumbers(size, seed string, f func(size int, seed uint64) error) error {
	n, sizeErr := strconv.Atoi(size)
	s, seedErr := strconv.ParseUint(seed, 10, 64)
	if err := errors.Join(sizeErr, seedErr); err != nil {
		return err
	}
	return f(n, s)
}

// measure times job on the slowest rank, and prints that with the sum of the ranks' digests.
func measure(c *mpi.Comm, job func() error, digest func() uint64) error {
	runtime.GC()
	if err := c.Barrier(); err != nil {
		return err
	}
	start := time.Now()
	if err := job(); err != nil {
		return err
	}
	seconds, err := mpi.AllreduceValue(c, time.Since(start).Seconds(), mpi.Max)
	var usage syscall.Rusage
	usageErr := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	kibibytes, peakErr := mpi.AllreduceValue(c, usage.Maxrss, mpi.Max)
	sum, sumErr := mpi.AllreduceValue(c, digest(), mpi.Sum)
	if err = errors.Join(err, usageErr, peakErr, sumErr); err == nil && c.Rank() == 0 {
		fmt.Println(seconds, sum, kibibytes>>10)
	}
	return err
}
