package main

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

const chaotic = 3.9

func expect(t *testing.T, rates []float64, limit time.Duration, want string) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		var out strings.Builder
		if err := sweep(t.Context(), c, &out, rates, limit); err != nil {
			t.Fatal(err)
		}
		if c.Rank() == 0 && out.String() != want {
			t.Errorf("got\n%swant\n%s", &out, want)
		}
	})
}

func TestPeriodsComeInOrder(t *testing.T) {
	expect(t, []float64{3.5, 2.5, 3.2, 3.83}, time.Hour, `3.500: period 4 after 1000 steps
2.500: period 1 after 1000 steps
3.200: period 2 after 1000 steps
3.830: period 3 after 1000 steps
`)
}

func TestEachRateHasItsOwnLimit(t *testing.T) {
	expect(t, []float64{chaotic, chaotic, chaotic, chaotic}, time.Millisecond, strings.Repeat("3.900: timed out\n", 4))
}

func TestADeadlineEndsTheWholeSweep(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		var out strings.Builder
		err := sweep(ctx, c, &out, []float64{chaotic, chaotic, chaotic, chaotic}, time.Hour)
		if c.Rank() == 0 && !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, after\n%s", err, &out)
		}
	})
}
