package mpitest_test

import (
	"errors"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func BenchmarkAllreduce(b *testing.B) {
	mpitest.Benchmark(b, 4, func(b *mpitest.B, c *mpi.Comm) {
		in, out := make([]float64, 1024), make([]float64, 1024)
		b.SetBytes(8 * 1024)
		for b.Loop() {
			if err := mpi.Allreduce(c, out, in, mpi.Sum); err != nil {
				b.Fatal(err)
			}
		}
	})
}

const iterations = 20

// measure runs a benchmark of three ranks, and reports whether Benchmark returned.
func measure(t *testing.T, f func(*mpitest.B, *mpi.Comm)) (result testing.BenchmarkResult, returned bool) {
	defer flag.Set("test.benchtime", flag.Lookup("test.benchtime").Value.String()) //nolint:errcheck // It was valid.
	if err := flag.Set("test.benchtime", fmt.Sprint(iterations, "x")); err != nil {
		t.Fatal(err)
	}
	result = testing.Benchmark(func(b *testing.B) {
		mpitest.Benchmark(b, 3, f)
		returned = true
	})
	return result, returned
}

func TestAllRanksOfABenchmarkLoopAlike(t *testing.T) {
	var passes atomic.Int32
	result, _ := measure(t, func(b *mpitest.B, c *mpi.Comm) {
		b.SetBytes(int64(8 + c.Rank()))
		b.ReportAllocs()
		for b.Loop() {
			if b.N == iterations {
				passes.Add(1)
			}
			// In check mode this would be a deadlock.
			err := mpi.SendValue(c, 1, (c.Rank()+1)%c.Size(), 0)
			if _, _, recvErr := mpi.RecvValue[int](c, mpi.AnySource, 0); err != nil || recvErr != nil {
				t.Error(err, recvErr)
			}
		}
		b.ReportMetric(float64(5+c.Rank()), "widgets")
	})
	if result.N != iterations || passes.Load() != 3*iterations || result.Bytes != 8 || result.Extra["widgets"] != 5 {
		t.Errorf("%d passes gave %#v", passes.Load(), result)
	}
}

func TestABenchmarkTimesTheSlowestRankButNoSetUp(t *testing.T) {
	const pause = time.Millisecond
	var setUpEnded time.Time
	var bound time.Duration
	result, _ := measure(t, func(b *mpitest.B, c *mpi.Comm) {
		if c.Rank() == 2 {
			time.Sleep(brief)
			setUpEnded = time.Now()
		}
		for b.Loop() {
			if c.Rank() == 1 {
				time.Sleep(pause)
			}
		}
		if c.Rank() == 2 {
			bound = time.Since(setUpEnded)
			time.Sleep(brief)
		}
		if b.Elapsed() < pause {
			t.Errorf("only %v have elapsed", b.Elapsed())
		}
	})
	if result.T < iterations*pause || result.T > bound {
		t.Errorf("it took %v, and the loop at most %v", result.T, bound)
	}
}

func TestOneRankEndsABenchmark(t *testing.T) {
	for name, end := range map[string]func(*mpitest.B, *mpi.Comm){
		"fatal": func(b *mpitest.B, _ *mpi.Comm) { b.Fatal("no") },
		"skip":  func(b *mpitest.B, _ *mpi.Comm) { b.Skip("no") },
		"abort": func(_ *mpitest.B, c *mpi.Comm) { c.Abort(errors.New("no")) },
	} {
		result, returned := measure(t, func(b *mpitest.B, c *mpi.Comm) {
			if c.Rank() == 1 {
				end(b, c)
			}
			for b.Loop() {
				t.Errorf("%s: the loop runs", name)
			}
		})
		if result.N != 0 || returned {
			t.Errorf("%s: got %v, and returned is %v", name, result, returned)
		}
	}
}
