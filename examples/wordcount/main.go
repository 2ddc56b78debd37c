// Wordcount prints how often each word occurs in the files that it is given.
package main

import (
	"fmt"
	"os"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/dist"
)

func main() { mpi.Main(run) }

func run(c *mpi.Comm) error {
	var words dist.Counter
	for line, err := range dist.Lines(c, os.Args[1:]...) {
		if err != nil {
			return err
		}
		words.AddFields(line)
	}
	counts, err := dist.ReduceByKey(c, words.Map(), func(a, b int) int { return a + b })
	for word, n := range counts {
		fmt.Println(n, word)
	}
	return err
}
