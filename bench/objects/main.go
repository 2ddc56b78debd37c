// Command objects times the sending of objects, as objects.py does with mpi4py and
// by the method of ../timing.h. It prints microseconds for each send or collective.
//
//	covey run -n 2 ./bench/objects
//	mpiexec -n 2 python bench/objects/objects.py
package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

const (
	batches    = 7
	leastBatch = 0.01 // seconds
)

type task struct {
	Name    string
	Step    int
	Weights []float64
}

func main() { mpi.Main(run) }

func run(c *mpi.Comm) error {
	if c.Size() != 2 {
		return errors.New("it takes 2 ranks")
	}
	words, counts, numbers := make([]string, 1000), map[string]int{}, make([]float64, 1<<20)
	for i := range words {
		words[i] = fmt.Sprint("word", i)
		counts[words[i]] = i
	}
	for i := range numbers {
		numbers[i] = float64(i) / 3
	}
	return errors.Join(
		rows(c, "int", 12345),
		rows(c, "string", "a few words"),
		rows(c, "struct", task{"sample", 7, []float64{1, 2, 3}}),
		rows(c, "any-map", map[string]any{"Name": "sample", "Step": 7, "Weights": []float64{1, 2, 3}}),
		rows(c, "strings", words),
		rows(c, "map", counts),
		rows(c, "floats-64K", numbers[:1<<13]),
		rows(c, "floats-8M", numbers))
}

// rows times value in each operation. Both ranks take a turn as the sender.
func rows[T any](c *mpi.Comm, name string, value T) error {
	return errors.Join(
		row(c, "send", name, func(sender int) (err error) {
			if sender == c.Rank() {
				return mpi.SendObject(c, value, 1-sender, 0)
			}
			_, _, err = mpi.RecvObject[T](c, sender, 0)
			return err
		}),
		row(c, "bcast", name, func(sender int) error {
			_, err := mpi.BcastObject(c, value, sender)
			return err
		}),
		row(c, "allgather", name, func(int) error {
			_, err := mpi.AllgatherObject(c, value)
			return err
		}))
}

func row(c *mpi.Comm, operation, name string, call func(sender int) error) error {
	var times []float64
	for calls := 2; len(times) < batches; {
		took, err := batch(c, calls, call)
		switch {
		case err != nil:
			return err
		case took < leastBatch && times == nil:
			calls *= 2
		default:
			times = append(times, took/float64(calls))
		}
	}
	if slices.Sort(times); c.Rank() == 0 {
		fmt.Printf("%s\t%s\t%.3f\n", operation, name, times[batches/2]*1e6)
	}
	return nil
}

// batch returns the seconds that the slower rank took.
func batch(c *mpi.Comm, calls int, call func(sender int) error) (float64, error) {
	err := c.Barrier()
	start := time.Now()
	for i := 0; i < calls && err == nil; i++ {
		err = call(i % 2)
	}
	if err != nil {
		return 0, err
	}
	return mpi.AllreduceValue(c, time.Since(start).Seconds(), mpi.Max)
}
