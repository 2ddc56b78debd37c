// This program is the Go half of the catalogue. Its argument picks the case.
package main

import (
	"maps"
	"os"

	"github.com/covey-mpi/covey/mpi"
)

type program func(c *mpi.Comm, me, other int) error

func main() {
	maps.Copy(wrong, correct)
	wrong["crowd"] = crowd
	mpi.Main(func(c *mpi.Comm) error { return wrong[os.Args[1]](c, c.Rank(), c.Rank()^1) })
}

func one() []int { return make([]int, 1) }

func errOf[T any](_ T, err error) error { return err }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
