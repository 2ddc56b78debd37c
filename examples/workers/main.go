// Workers factors the numbers 2ⁿ−1, which take very uneven times. Rank 0 is the
// manager, and gives each other rank a new task as soon as it has finished its last.
//
//	covey run -n 4 ./examples/workers [-n 60]
//
// Tasks and results hold strings and slices, so they travel as objects.
package main

import (
	"errors"
	"flag"
	"fmt"

	"github.com/covey-mpi/covey/mpi"
)

// A Task is a number to factor.
type Task struct {
	Name   string
	Number uint64
}

// A Result is the prime factors of a task's number.
type Result struct {
	Name    string
	Factors []uint64
}

const manager = 0

const (
	tagTask mpi.Tag = iota
	tagResult
	tagStop
)

func main() {
	largest := flag.Int("n", 60, "the largest exponent, up to 64")
	flag.Parse()

	mpi.Main(func(c *mpi.Comm) error {
		if c.Rank() != manager {
			return work(c)
		}
		if c.Size() < 2 || *largest > 64 {
			return errors.New("it takes at least 2 ranks, and an exponent of at most 64")
		}
		var tasks []Task
		for n := 2; n <= *largest; n++ {
			tasks = append(tasks, Task{fmt.Sprintf("2^%d-1", n), 1<<n - 1})
		}
		return manage(c, tasks, func(worker int, r Result) {
			fmt.Printf("%-7s rank %d found %v\n", r.Name, worker, r.Factors)
		})
	})
}

// manage hands out the tasks, and reports each result as it arrives.
func manage(c *mpi.Comm, tasks []Task, report func(worker int, r Result)) error {
	// A receive is always posted for every worker, whether or not it has a task.
	results, receives := make([]Result, c.Size()), make([]mpi.Request, c.Size())
	unfinished := len(tasks)
	offer := func(worker int) error {
		receives[worker] = mpi.IrecvObject(c, &results[worker], worker, tagResult)
		if len(tasks) == 0 {
			return nil
		}
		task := tasks[0]
		tasks = tasks[1:]
		return mpi.SendObject(c, task, worker, tagTask)
	}

	for worker := 1; worker < c.Size(); worker++ {
		if err := offer(worker); err != nil {
			return err
		}
	}
	for ; unfinished > 0; unfinished-- {
		worker, _, err := mpi.WaitAny(receives...)
		if err != nil {
			return err
		}
		report(worker, results[worker])
		if err := offer(worker); err != nil {
			return err
		}
	}

	// Nothing will match the receives that are left.
	for worker := 1; worker < c.Size(); worker++ {
		if err := receives[worker].Cancel(); err != nil {
			return err
		}
		if _, err := receives[worker].Wait(); !errors.Is(err, mpi.ErrCancelled) {
			return errors.Join(fmt.Errorf("the last receive from rank %d was not cancelled", worker), err)
		}
		if err := mpi.SendObject(c, Task{}, worker, tagStop); err != nil {
			return err
		}
	}
	return nil
}

// work does tasks until the manager says to stop.
func work(c *mpi.Comm) error {
	for {
		task, status, err := mpi.RecvObject[Task](c, manager, mpi.AnyTag)
		if err != nil || status.Tag == tagStop {
			return err
		}
		if err := mpi.SendObject(c, Result{task.Name, factor(task.Number)}, manager, tagResult); err != nil {
			return err
		}
	}
}

func factor(n uint64) (primes []uint64) {
	for p := uint64(2); p <= n/p; p++ {
		for ; n%p == 0; n /= p {
			primes = append(primes, p)
		}
	}
	if n > 1 {
		primes = append(primes, n)
	}
	return primes
}
