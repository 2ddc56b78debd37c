package main

import (
	"fmt"
	"sync"

	"github.com/covey-mpi/covey/mpi"
)

// crowd is for the test of "covey ps --stacks". Rank 0 computes, rank 1 hangs on a channel, and
// the others wait in MPI. Each has many idle goroutines.
func crowd(c *mpi.Comm, me, _ int) error {
	never := make(chan int)
	var started sync.WaitGroup
	for range 5000 {
		started.Add(1)
		go idle(&started, never)
	}
	started.Wait()
	if c.Barrier(); me == 0 {
		fmt.Println("ready")
		for {
		}
	} else if me == 1 {
		<-never
	}
	return c.Barrier()
}

func idle(started *sync.WaitGroup, never chan int) {
	started.Done()
	<-never
}
