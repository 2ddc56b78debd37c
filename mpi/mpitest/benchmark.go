package mpitest

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

// A B is one rank's view of a benchmark. It stands in for the [testing.B], which only one
// goroutine may use.
//
// The ranks share one timer. So [B.Loop] and the methods that control the timer are collective:
// every rank calls them, and they wait for all. Figures that are reported are those of rank 0.
type B struct {
	testing.TB
	// N is the number of iterations, the same on all ranks.
	N int

	shared *testing.B
	ranks  *mpi.Comm // its own, so that its barriers match none of the benchmark's
	begun  int       // the iterations that Loop has begun
}

// Benchmark runs f as each of size ranks, without check mode. It times them from when all have
// started until the last has returned. As with any benchmark that uses b.N, f runs several times,
// each time in a new job.
//
// If a rank fails or skips, the calls of the others give [mpi.ErrProcAborted]. Cleanup functions
// run after the job, so what must communicate belongs in a deferred call.
func Benchmark(b *testing.B, size int, f func(b *B, c *mpi.Comm), opts ...Option) {
	b.Helper()
	b.StopTimer()
	jobs, stopWatching := start(b, size, append([]Option{Unchecked()}, opts...))
	defer stopWatching()
	var ranks sync.WaitGroup
	for _, j := range jobs {
		ranks.Go(func() {
			defer finish(b, j)
			runRank(&B{TB: b, N: b.N, shared: b}, j, func(b *B, c *mpi.Comm) {
				var err error
				b.ranks, err = c.Dup()
				b.must(err)
				b.together(func() { b.shared.ResetTimer(); b.shared.StartTimer() })
				f(b, c)
				b.StopTimer()
			})
		})
	}
	switch ranks.Wait(); {
	case b.Failed():
		b.FailNow()
	case b.Skipped():
		b.SkipNow()
	}
}

// Loop returns true N times. Its first call resets the timer and its last stops it, so the code
// before and after the loop is not timed. The ranks do not wait for each other in between.
//
// Unlike in [testing.B.Loop], the compiler may remove a computation whose result is unused.
func (b *B) Loop() bool {
	if b.begun == 0 {
		b.ResetTimer()
	}
	if b.begun++; b.begun <= b.N {
		return true
	}
	b.StopTimer()
	return false
}

// ResetTimer is [testing.B.ResetTimer], once all ranks have called it.
func (b *B) ResetTimer() { b.together(b.shared.ResetTimer) }

// StartTimer is [testing.B.StartTimer], once all ranks have called it.
func (b *B) StartTimer() { b.together(b.shared.StartTimer) }

// StopTimer is [testing.B.StopTimer], once all ranks have called it.
func (b *B) StopTimer() { b.together(b.shared.StopTimer) }

// Elapsed is [testing.B.Elapsed]. It is not collective.
func (b *B) Elapsed() time.Duration { return b.shared.Elapsed() }

// SetBytes is [testing.B.SetBytes] on rank 0, and does nothing on the others.
func (b *B) SetBytes(n int64) { b.onRankZero(func() { b.shared.SetBytes(n) }) }

// ReportMetric is [testing.B.ReportMetric] on rank 0, and does nothing on the others.
func (b *B) ReportMetric(n float64, unit string) {
	b.onRankZero(func() { b.shared.ReportMetric(n, unit) })
}

// ReportAllocs is [testing.B.ReportAllocs]. The allocations are those of all ranks together.
func (b *B) ReportAllocs() { b.onRankZero(b.shared.ReportAllocs) }

func (b *B) onRankZero(f func()) {
	if b.ranks.Rank() == 0 {
		f()
	}
}

// together calls f once, while all ranks wait.
func (b *B) together(f func()) {
	b.must(b.ranks.Barrier())
	b.onRankZero(f)
	b.must(b.ranks.Barrier())
}

func (b *B) must(err error) {
	if errors.Is(err, mpi.ErrProcAborted) {
		runtime.Goexit() // The rank that stopped the job has said why.
	} else if err != nil {
		b.Fatal(err)
	}
}
