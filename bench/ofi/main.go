// Ofi is "covey bench" with libfabric, which the static covey command cannot load.
//
//	covey run -n 2 --network ofi ./ofi [-seed N] [ROW-PREFIX...]
package main

import (
	"flag"
	"os"
	"time"

	"github.com/covey-mpi/covey/internal/bench"
	"github.com/covey-mpi/covey/mpi"
	_ "github.com/covey-mpi/covey/mpi/ofi"
)

func main() {
	seed := flag.Uint64("seed", 1, "draw the sizes and alignments from this `number`")
	flag.Parse()
	options := bench.Options{Seed: *seed, Prefixes: flag.Args(), Batch: 2 * time.Millisecond}
	mpi.Main(func(c *mpi.Comm) error { return bench.Run(c, options, os.Stdout) })
}
