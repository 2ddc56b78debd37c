package pool_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
	"github.com/covey-mpi/covey/mpi/pool"
)

func naturals(yield func(int) bool) {
	for i := 0; yield(i); {
		i++
	}
}

func upTo(n int) iter.Seq[int] {
	return func(yield func(int) bool) { naturals(func(i int) bool { return i < n && yield(i) }) }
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

func misbehave(_ context.Context, n int) (int, error) {
	switch n % 4 {
	case 0:
		panic(fmt.Sprint("bad ", n))
	case 1:
		runtime.Goexit() // t.Fatal and t.Skip end their goroutine in this way.
	case 2:
		return 0, (*pool.Error)(nil) // Its Error method panics.
	}
	return n, nil
}

func TestAFunctionThatDoesNotReturnFailsItsInput(t *testing.T) {
	for _, size := range []int{1, 3} {
		mpitest.Run(t, size, func(t *testing.T, c *mpi.Comm) {
			n := 0
			for out, err := range pool.Map(t.Context(), c, upTo(8), misbehave) {
				want := []string{`panic: bad %[1]d\n(?s:.*)pool_test.misbehave`, `the function did not return\n(?s:.*)pool_test.misbehave`, `panic: .*nil pointer`, ""}[n%4]
				if want == "" && (err != nil || out != n) || errors.Is(err, pool.ErrPanic) != (n%2 == 0) ||
					want != "" && !regexp.MustCompile(fmt.Sprintf(`^input %d, on rank \d: `+want, n)).MatchString(fmt.Sprint(err)) {
					t.Errorf("input %d: got %d, %v", n, out, err)
				}
				n++
			}
			if c.Rank() == 0 && n != 8 {
				t.Errorf("%d results", n)
			}
		})
	}
}

func TestProgressIsReportedAheadOfASlowInput(t *testing.T) {
	const inputs = 10
	othersFinished := make(chan struct{})
	f := func(_ context.Context, n int) (int, error) {
		switch n {
		case 0:
			<-othersFinished
		case 3:
			return 0, errors.New("no")
		}
		return n, nil
	}
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		var reports []pool.Progress
		report := pool.OnProgress(func(p pool.Progress) {
			if reports = append(reports, p); p == (pool.Progress{Finished: inputs - 1, Failed: 1, Running: 1, Workers: 3}) {
				close(othersFinished)
			}
		})
		for range pool.Map(t.Context(), c, upTo(inputs), f, report) {
		}
		if c.Rank() != 0 && len(reports) > 0 ||
			c.Rank() == 0 && (len(reports) != inputs || reports[inputs-1] != pool.Progress{Finished: inputs, Failed: 1, Workers: 3}) {
			t.Errorf("got %+v", reports)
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

func ExampleOnProgress() {
	ctx, inputs := context.Background(), slices.Values([]float64{1, 2, 3})
	simulate := func(_ context.Context, x float64) (float64, error) { return x * x, nil }
	mpi.Main(func(c *mpi.Comm) error {
		report := pool.OnProgress(func(p pool.Progress) {
			log.Printf("%d finished, %d failed, %d workers", p.Finished, p.Failed, p.Workers)
		})
		for result, err := range pool.Map(ctx, c, inputs, simulate, report, pool.Retries(2)) {
			fmt.Println(result, err)
		}
		return nil
	})
}
