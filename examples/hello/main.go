// Hello has each rank print the sum of all ranks' numbers.
//
//	covey run -n 4 ./examples/hello
package main

import (
	"fmt"

	"github.com/covey-mpi/covey/mpi"
)

func main() { mpi.Main(run) }

func run(c *mpi.Comm) error {
	sum, err := mpi.AllreduceValue(c, c.Rank(), mpi.Sum)
	fmt.Printf("rank %d of %d: the ranks sum to %d\n", c.Rank(), c.Size(), sum)
	return err
}
