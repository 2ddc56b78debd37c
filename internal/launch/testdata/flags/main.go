//go:build wanted

// This program is for the tests of the flags of "go build". It builds only with its tag.
package main

import (
	"fmt"
	"sync"

	"github.com/covey-mpi/covey/mpi"
)

var word = "unset"

func main() {
	mpi.Main(func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			fmt.Println(word)
			return nil
		}
		var racing sync.WaitGroup
		count := 0
		racing.Go(func() { count++ })
		count++
		racing.Wait()
		return nil
	})
}
