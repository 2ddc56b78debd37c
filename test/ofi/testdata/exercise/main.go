// Exercise takes the steps that its arguments name, in order.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/mpi"
	_ "github.com/covey-mpi/covey/mpi/ofi"
)

var steps = map[string]func(c *mpi.Comm){
	"messages": messages, "long": long, "huge": func(c *mpi.Comm) { shift(c, 0, 16*mebibyte) }, "puts": puts, "windows": windows, "released": released,
	"computing": computing, "idle": idle, "deadlock": deadlock, "death": death, "fault": fault, "spawn": spawn,
}

func main() {
	mpi.Main(func(c *mpi.Comm) error {
		for _, name := range os.Args[1:] {
			steps[name](c)
		}
		return nil
	})
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func value[T any](v T, err error) T {
	must(err)
	return v
}

func require(ok bool, what string) {
	if !ok {
		panic("wrong data in " + what)
	}
}

// mebibyte is that many bytes of numbers.
const mebibyte = 1 << 17

func numbers(seed, n int) []int64 {
	all := make([]int64, n)
	for i := range all {
		all[i] = int64(seed)<<32 + int64(i)
	}
	return all
}

func around(c *mpi.Comm) (next, previous int) {
	return (c.Rank() + 1) % c.Size(), (c.Rank() + c.Size() - 1) % c.Size()
}

func shift(c *mpi.Comm, seed, n int) {
	next, previous := around(c)
	got := make([]int64, n)
	value(mpi.Sendrecv(c, numbers(seed+c.Rank(), n), next, 0, got, previous, 0))
	require(slices.Equal(got, numbers(seed+previous, n)), fmt.Sprint("a shift of ", n))
}

// messages has the sizes of every protocol, more short messages than a window of packets, gaps and a cancel.
func messages(c *mpi.Comm) {
	next, previous := around(c)
	for _, n := range []int{0, 1, 3, 500, 2040, 8192, 8193, 20_000, 70_000} {
		shift(c, 0, n)
	}
	var sends []mpi.Request
	for i := range 200 {
		sends = append(sends, mpi.Isend(c, numbers(i, i*i%700), next, 1))
	}
	for i := range sends {
		got, _, err := mpi.RecvAppend[int64](c, nil, previous, 1)
		require(err == nil && slices.Equal(got, numbers(i, i*i%700)), "the order of messages")
	}
	must(mpi.WaitAll(sends...))

	layout, got := mpi.Strided[int64](40_000, 1, 2), make([]int64, 40_000)
	must(mpi.WaitAll(value(layout.Of(numbers(0, 80_000))).Isend(c, next, 2), mpi.Irecv(c, got, previous, 2)))
	for i, n := range got {
		require(n == int64(2*i), "a message with gaps")
	}

	unwanted := mpi.Isend(c, got, next, 3)
	must(unwanted.Cancel())
	_, err := unwanted.Wait()
	require(errors.Is(err, mpi.ErrCancelled), "a cancel")
	require(value(mpi.AllreduceValue(c, 1, mpi.Sum)) == c.Size(), "an allreduce")
}

// long has each rank receive 2 MiB, and little else.
func long(c *mpi.Comm) {
	shift(c, 0, mebibyte)
	shift(c, 9, mebibyte)
}

// puts has each rank put 1 MiB, and little else.
func puts(c *mpi.Comm) {
	next, previous := around(c)
	w := value(mpi.NewWin(c, make([]int64, mebibyte)))
	must(errors.Join(w.Fence(), w.Put(numbers(c.Rank(), mebibyte), next, 0), w.Fence()))
	require(slices.Equal(w.Local(), numbers(previous, mebibyte)), "a put")
	must(w.Free())
}

// windows has all ranks count under rank 0's lock, with short and long accesses, and with an accumulate.
func windows(c *mpi.Comm) {
	const rounds = 6
	lengths := []int{1, 900, 9000, 40_000}
	w := value(mpi.AllocWin[int64](c, 40_001))
	for round := range rounds {
		counts := make([]int64, lengths[round%len(lengths)])
		must(errors.Join(w.Lock(0), w.Get(counts, 0, 1), w.Flush(0)))
		for i := range counts {
			counts[i]++
		}
		must(errors.Join(w.Put(counts, 0, 1), w.Accumulate([]int64{1}, 0, 0, mpi.Sum)))
		clear(counts) // A put has finished with its data.
		must(w.Unlock(0))
	}
	must(errors.Join(c.Barrier(), w.Fence()))
	for i, n := range w.Local()[1:] {
		want := 0
		for round := 0; round < rounds && c.Rank() == 0; round++ {
			if i < lengths[round%len(lengths)] {
				want += c.Size()
			}
		}
		require(n == int64(want), "a locked window")
	}
	require(c.Rank() != 0 || w.Local()[0] == int64(rounds*c.Size()), "an accumulate")
	must(w.Free())
}

// released sends from addresses whose pages Go has given back to the kernel since their last use.
func released(c *mpi.Comm) {
	for round := range 4 {
		shift(c, 10*round, mebibyte/2)
		debug.FreeOSMemory()
	}
}

// computing has rank 0 stay out of MPI until rank 1 has received its long message and used its window.
func computing(c *mpi.Comm) {
	finished := value(mpi.BcastObject(c, fmt.Sprintf("%s/covey-finished-%d", os.TempDir(), os.Getpid()), 0))
	w := value(mpi.NewWin(c, numbers(5, mebibyte)))
	switch got := make([]int64, mebibyte); c.Rank() {
	case 0:
		send := mpi.Isend(c, numbers(4, mebibyte), 1, 0)
		for os.Remove(finished) != nil {
			time.Sleep(10 * time.Millisecond)
		}
		value(send.Wait())
	case 1:
		value(mpi.Recv(c, got, 0, 0))
		require(slices.Equal(got, numbers(4, mebibyte)), "a message from a rank that computes")
		must(errors.Join(w.LockShared(0), w.Get(got, 0, 0), w.Unlock(0)))
		require(slices.Equal(got, numbers(5, mebibyte)), "the window of a rank that computes")
		must(os.WriteFile(finished, nil, 0o600))
	}
	must(w.Free())
}

// idle prints the percentage of a CPU that rank 1 uses while it is blocked.
func idle(c *mpi.Comm) {
	const blocked = 3 * time.Second
	used := func() time.Duration {
		var u syscall.Rusage
		must(syscall.Getrusage(syscall.RUSAGE_SELF, &u))
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	must(c.Barrier())
	before := used()
	if c.Rank() == 0 {
		time.Sleep(blocked)
	}
	if must(c.Barrier()); c.Rank() == 1 {
		fmt.Println(100 * float64(used()-before) / float64(blocked))
	}
}

func deadlock(c *mpi.Comm) {
	next, _ := around(c)
	must(c.Barrier())
	must(mpi.Send(c, numbers(0, mebibyte), next, 0))
}

// death kills the last rank in the middle of transfers in both directions.
func death(c *mpi.Comm) {
	last, data := c.Size()-1, numbers(0, 8*mebibyte)
	if c.Rank() == last {
		mpi.Isend(c, data, 0, 0)
		value(mpi.Recv(c, make([]int64, len(data)), 1, 0))
		must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	var err error
	for err == nil {
		if c.Rank() == 0 {
			_, err = mpi.Recv(c, data, last, 0)
		} else {
			err = mpi.Send(c, data, last, 0)
		}
	}
	require(errors.Is(err, mpi.ErrProcFailed), "the error "+err.Error())
	left := value(c.Shrink())
	long(left)
	fmt.Println(value(mpi.AllreduceValue(left, 1, mpi.Sum)), "ranks are left")
}

// fault needs Go's own handler of SIGSEGV, which some providers replace.
func fault(*mpi.Comm) {
	defer func() { require(recover() != nil, "a nil pointer") }()
	var nowhere *[2]int
	nowhere[1]++
}

// spawn talks to another job, whose own ranks use libfabric too.
func spawn(c *mpi.Comm) {
	other := c.Parent()
	child := other != nil
	if !child {
		other = value(c.Spawn(0, mpi.Program{Args: []string{"spawn"}, Ranks: 2}))
	}
	both := value(other.Merge(child))
	long(both)
	puts(both)
}
