// Ring is ring.c in Go.
package main

import (
	"fmt"

	"github.com/covey-mpi/covey/mpi"
)

func main() { mpi.Main(run) }

func run(c *mpi.Comm) error {
	sending := mpi.Isend(c, []float64{float64(c.Rank()) + 0.5}, (c.Rank()+1)%c.Size(), 7)
	in := make([]float64, 1)
	status, err := mpi.Recv(c, in, mpi.AnySource, 7)
	if err != nil {
		return err
	}
	sum, err := mpi.AllreduceValue(c, in[0], mpi.Sum)
	if err != nil {
		return err
	}
	fmt.Printf("Go: rank %d got %d from %d, sum %g\n", c.Rank(), status.Count, status.Source, sum)
	return mpi.WaitAll(sending)
}
