// Sweep finds how soon the logistic map settles for each of many growth rates. For
// chaotic rates it never does, so each has a time limit.
//
//	covey run -n 4 ./examples/sweep -rates 40 -limit 50ms
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/pool"
)

func main() {
	count := flag.Int("rates", 20, "how many rates to try, from 2.5 up to 4")
	limit := flag.Duration("limit", 100*time.Millisecond, "time limit for each rate")
	flag.Parse()
	var rates []float64
	for i := range *count {
		rates = append(rates, 2.5+1.5*float64(i)/float64(*count))
	}
	mpi.Main(func(c *mpi.Comm) error { return sweep(context.Background(), c, os.Stdout, rates, *limit) })
}

type orbit struct{ period, steps int }

// sweep has rank 0 print one line for each rate, in order.
func sweep(ctx context.Context, c *mpi.Comm, out io.Writer, rates []float64, limit time.Duration) error {
	try := func(ctx context.Context, rate float64) (orbit, error) {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return settle(ctx, rate)
	}
	i := 0
	for found, err := range pool.Map(ctx, c, slices.Values(rates), try) {
		_, ofInput := errors.AsType[*pool.Error](err)
		switch {
		case err == nil:
			fmt.Fprintf(out, "%.3f: period %d after %d steps\n", rates[i], found.period, found.steps)
		case ofInput && errors.Is(err, context.DeadlineExceeded):
			fmt.Fprintf(out, "%.3f: timed out\n", rates[i])
		case ofInput: // It has panicked or, under --survive, its ranks have died.
			fmt.Fprintf(out, "%.3f: %v\n", rates[i], err)
		default:
			return err
		}
		i++
	}
	return nil
}

// settle iterates until the population repeats itself within a few steps.
func settle(ctx context.Context, rate float64) (orbit, error) {
	const round, longestPeriod = 1000, 16
	x := 0.3
	for steps := round; ctx.Err() == nil; steps += round {
		for range round - longestPeriod {
			x = rate * x * (1 - x)
		}
		start := x
		for period := 1; period <= longestPeriod; period++ {
			if x = rate * x * (1 - x); math.Abs(x-start) < 1e-14 {
				return orbit{period, steps}, nil
			}
		}
	}
	return orbit{}, ctx.Err()
}
