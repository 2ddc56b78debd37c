package pool_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/ulfm"
	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
	"github.com/covey-mpi/covey/mpi/pool"
)

func naturals(yield func(int) bool) {
	for i := 0; yield(i); {
		i++
	}
}

func TestResultsAndErrorsComeInOrder(t *testing.T) {
	for _, size := range []int{1, 4} {
		mpitest.Run(t, size, func(t *testing.T, c *mpi.Comm) {
			f := func(_ context.Context, n int) (string, error) {
				time.Sleep(time.Duration(n%3) * 200 * time.Microsecond)
				if n%10 == 7 {
					return "", fmt.Errorf("too slow: %w", context.DeadlineExceeded)
				}
				return fmt.Sprint(n * n), nil
			}
			n := 0
			for square, err := range pool.Map(t.Context(), c, naturals, f) {
				failed, _ := errors.AsType[*pool.Error](err)
				if n%10 == 7 && (!errors.Is(err, context.DeadlineExceeded) || failed.Index != n) || n%10 != 7 && square != fmt.Sprint(n*n) {
					t.Errorf("input %d: got %q, %v", n, square, err)
				}
				if n++; n == 50 {
					break
				}
			}
			if (n == 50) != (c.Rank() == 0) {
				t.Errorf("%d results", n)
			}
		})
	}
}

func TestEveryRankWorksAndIsCancelled(t *testing.T) {
	const size = 3
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var working atomic.Int32
	mpitest.Run(t, size, func(t *testing.T, c *mpi.Comm) {
		own := t.Context()
		if c.Rank() == 0 {
			own = ctx
		}
		var last error
		for _, last = range pool.Map(own, c, naturals, func(ctx context.Context, _ int) (int, error) {
			if working.Add(1) == size {
				cancel()
			}
			<-ctx.Done()
			return 0, ctx.Err()
		}) {
			if last == nil {
				t.Error("a cancelled call gave a result")
			}
		}
		if errors.Is(last, context.Canceled) != (c.Rank() == 0) {
			t.Errorf("the last error is %v", last)
		}
	})
}

func TestPlainStructsNeedNoExportedFields(t *testing.T) {
	type pair struct{ a, b int }
	swap := func(_ context.Context, p pair) (pair, error) { return pair{p.b, p.a}, nil }
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		var got []pair
		for p, err := range pool.Map(t.Context(), c, slices.Values([]pair{{1, 2}, {3, 4}}), swap) {
			if got = append(got, p); err != nil {
				t.Error(err)
			}
		}
		if c.Rank() == 0 && !slices.Equal(got, []pair{{2, 1}, {4, 3}}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestAResultThatCannotTravelIsRefusedBeforeAnyWork(t *testing.T) {
	type result struct{ done chan int }
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		work := func(context.Context, int) (result, error) {
			t.Error("work was done")
			return result{make(chan int)}, nil
		}
		var errs []error
		for _, err := range pool.Map(t.Context(), c, slices.Values([]int{1, 2}), work) {
			errs = append(errs, err)
		}
		if len(errs) != 1 || !errors.Is(errs[0], mpi.ErrType) {
			t.Errorf("got %v", errs)
		}
	})
}

func TestAnInputThatCannotTravelFailsAlone(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		var got []any
		for out, err := range pool.Map(t.Context(), c, slices.Values([]any{"a", time.May, "c"}), echo) {
			if failed, ok := errors.AsType[*pool.Error](err); ok {
				out = failed.Index
			}
			got = append(got, out)
		}
		if c.Rank() == 0 && !slices.Equal(got, []any{"a", 1, "c"}) {
			t.Errorf("got %v", got)
		}
	})
}

func echo(_ context.Context, in any) (any, error) { return in, nil }

func TestAnUnsuitableCommunicatorIsRefusedOnce(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		side, _ := c.Split(c.Rank()%2, 0)
		inter, err := side.IntercommCreate(0, c, 1-c.Rank()%2, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, unsuitable := range []*mpi.Comm{inter, nil} {
			var last error
			for _, err := range pool.Map(t.Context(), unsuitable, slices.Values([]any{1}), echo) {
				last = err
			}
			if !errors.Is(last, mpi.ErrComm) || strings.Contains(last.Error(), "\n") {
				t.Errorf("got %v", last)
			}
		}
	})
}

func TestADeathLeavesNoSurvivorWaiting(t *testing.T) {
	const size, victim = 3, 2
	surviving := settings.Default()
	surviving.Survive = true
	jobs := job.InProcess(size, surviving)
	defer jobs[0].Interrupt(errors.New("the test is over"))
	var working, ranks sync.WaitGroup
	working.Add(size)
	for rank, j := range jobs {
		f := func(ctx context.Context, _ int) ([]byte, error) {
			if working.Done(); rank == victim {
				working.Wait()
				for _, survivor := range jobs[:victim] {
					ulfm.MarkFailed(survivor.Engine, victim, errors.New("it was killed"))
				}
				runtime.Goexit()
			}
			<-ctx.Done()
			return make([]byte, 1<<20), nil // too long to be sent before it is received
		}
		ranks.Go(func() {
			var last error
			for _, err := range pool.Map(t.Context(), mpi.WorldOf(j.Engine), naturals, f) {
				last = err
			}
			if errors.Is(last, mpi.ErrProcFailed) != (rank == 0) {
				t.Errorf("rank %d: the last error is %v", rank, last)
			}
		})
	}
	ranks.Wait()
}

// t.Fatal and t.Skip end their goroutine in this way.
func TestAFunctionThatEndsItsGoroutineOnRankZeroFailsItsInput(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		f := func(_ context.Context, n int) (int, error) {
			if n == 1 {
				runtime.Goexit()
			}
			return n, nil
		}
		var got []string
		for n, err := range pool.Map(t.Context(), c, slices.Values([]int{1, 2}), f) {
			got = append(got, fmt.Sprint(n, err))
		}
		if want := []string{"0 input 0, on rank 0: the function did not return", "2 <nil>"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func ExampleMap() {
	mpi.Main(func(c *mpi.Comm) error {
		cube := func(_ context.Context, x int) (int, error) { return x * x * x, nil }
		for result, err := range pool.Map(context.Background(), c, slices.Values([]int{1, 2, 3}), cube) {
			if err != nil {
				return err
			}
			fmt.Println(result) // On rank 0 only.
		}
		return nil
	})
	// Output:
	// 1
	// 8
	// 27
}
