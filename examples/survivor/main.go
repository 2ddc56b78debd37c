// Survivor counts primes, and carries on when a worker dies. Rank 0 hands out
// ranges of numbers, and hands out again the range of a worker that is lost.
//
//	covey run -n 4 --survive ./examples/survivor [-below 1000000] [-victim 2]
//
// The victim kills itself in the middle of its first range. Any other worker may be
// killed from outside.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"syscall"

	"github.com/covey-mpi/covey/mpi"
)

var (
	below  = flag.Int("below", 1_000_000, "count the primes below this")
	victim = flag.Int("victim", 2, "the worker that dies, or 0 for none")
)

// width is how many numbers a range has.
const width = 10_000

func main() {
	flag.Parse()
	mpi.Main(run)
}

func run(c *mpi.Comm) error {
	play := work
	if c.Rank() == 0 {
		play = manage
	}
	if err := play(c); err != nil {
		return err
	}
	survivors, err := c.Shrink()
	if err == nil && survivors.Rank() == 0 {
		fmt.Printf("%d of %d ranks are left\n", survivors.Size(), c.Size())
	}
	return err
}

// A manager knows who works on what. A range goes by its first number.
type manager struct {
	todo []int
	idle []int
	busy map[int]int // the range of each worker
}

func manage(c *mpi.Comm) error {
	m := manager{busy: map[int]int{}}
	for first := 0; first < *below; first += width {
		m.todo = append(m.todo, first)
	}
	for worker := 1; worker < c.Size(); worker++ {
		m.idle = append(m.idle, worker)
	}
	total := 0
	for len(m.todo)+len(m.busy) > 0 {
		if err := m.handOut(c); err != nil {
			return err
		}
		count, status, err := mpi.RecvValue[int](c, mpi.AnySource, 0)
		if errors.Is(err, mpi.ErrProcFailed) {
			m.takeBack(c, c.AckFailed())
		} else if err != nil {
			return err
		} else if _, counts := m.busy[status.Source]; counts {
			total += count
			delete(m.busy, status.Source)
			m.idle = append(m.idle, status.Source)
		}
	}
	fmt.Printf("%d primes below %d\n", total, *below)
	return c.Revoke() // This ends the workers' receives.
}

func (m *manager) handOut(c *mpi.Comm) error {
	for ; len(m.idle) > 0 && len(m.todo) > 0; m.idle = m.idle[1:] {
		if err := mpi.SendValue(c, m.todo[0], m.idle[0], 0); err == nil {
			m.busy[m.idle[0]], m.todo = m.todo[0], m.todo[1:]
		} else if !errors.Is(err, mpi.ErrProcFailed) {
			return err
		}
	}
	if len(m.busy) == 0 {
		return errors.New("there is no worker")
	}
	return nil
}

func (m *manager) takeBack(c *mpi.Comm, dead mpi.Group) {
	for worker, first := range m.busy {
		if rank, _ := c.Group().Translate(worker, dead); rank != mpi.Undefined {
			fmt.Printf("worker %d is lost, so its range goes to another\n", worker)
			m.todo = append(m.todo, first)
			delete(m.busy, worker)
		}
	}
}

func work(c *mpi.Comm) error {
	for {
		first, _, err := mpi.RecvValue[int](c, 0, 0)
		if err == nil && c.Rank() == *victim {
			err = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		if err == nil {
			err = mpi.SendValue(c, countPrimes(first, min(first+width, *below)), 0, 0)
		}
		if errors.Is(err, mpi.ErrRevoked) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func countPrimes(first, end int) (count int) {
	for n := max(first, 2); n < end; n++ {
		divisor := 2
		for divisor*divisor <= n && n%divisor != 0 {
			divisor++
		}
		if divisor*divisor > n {
			count++
		}
	}
	return count
}
