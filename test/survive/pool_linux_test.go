package survive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/pool"
)

const poolInputs, poison = 40, 5

// A filled is a result that is too long to be sent before it is received.
type filled struct {
	Square  int
	Filling []byte
}

// squares maps over the inputs, and calls before in each task. Rank 0 checks the results, and
// prints the errors and the last progress.
func squares(c *mpi.Comm, before func(n int), opts ...pool.Option) error {
	inputs := make([]int, poolInputs)
	for n := range inputs {
		inputs[n] = n
	}
	square := func(_ context.Context, n int) (filled, error) {
		before(n)
		return filled{n * n, make([]byte, n%2<<19)}, nil
	}
	var last pool.Progress
	n := 0
	for out, err := range pool.Map(context.Background(), c, slices.Values(inputs), square, append(opts, pool.OnProgress(func(p pool.Progress) { last = p }))...) {
		failed, ofInput := errors.AsType[*pool.Error](err)
		switch {
		case err == nil && out.Square == n*n:
		case !errors.Is(err, mpi.ErrProcFailed):
			return fmt.Errorf("input %d gave %d: %w", n, out.Square, err)
		case ofInput:
			fmt.Printf("input %d is lost\n", failed.Index)
		default:
			fmt.Printf("rank %d has no manager\n", c.Rank())
		}
		n++
	}
	if c.Rank() == 0 {
		fmt.Printf("%d yielded, %+v\n", n, last)
	}
	return nil
}

func poisoned(n int) {
	if n == poison {
		die()
	}
}

func harmless(int) {}

func init() {
	maps.Copy(programs, map[string]func(c *mpi.Comm) error{
		"pool-once": func(c *mpi.Comm) error {
			marker := os.Getenv("TMPDIR") + "/died"
			if c.Rank() == 0 {
				defer os.Remove(marker)
			}
			return squares(c, func(n int) {
				if n == poison && os.Mkdir(marker, 0o700) == nil {
					die()
				}
			})
		},
		"pool-poison":   func(c *mpi.Comm) error { return errors.Join(squares(c, poisoned), squares(c, harmless)) },
		"pool-no-retry": func(c *mpi.Comm) error { return squares(c, poisoned, pool.Retries(0)) },
		"pool-manager": func(c *mpi.Comm) error {
			if c.Rank() == 0 {
				for range pool.Map(context.Background(), c, slices.Values(make([]int, 2)), func(context.Context, int) (filled, error) { return filled{}, nil }) {
					die()
				}
			}
			return errors.Join(squares(c, harmless), squares(c, harmless))
		},
		// Two ranks die at any moment: idle, at work, in a message, or between two maps.
		"pool-random": func(c *mpi.Comm) error {
			if c.Rank()%2 == 1 {
				dieIn(1 + rand.N(20*time.Millisecond))
				defer time.Sleep(time.Hour)
			}
			return errors.Join(squares(c, harmless, pool.Retries(2)), squares(c, harmless, pool.Retries(2)))
		},
	})
}

func TestAPoolGoesOn(t *testing.T) {
	t.Parallel()
	progress := func(failed, workers int) string {
		return fmt.Sprintf("%d yielded, %+v", poolInputs, pool.Progress{Finished: poolInputs, Failed: failed, Workers: workers})
	}
	const lost = "input 5 is lost"
	for _, c := range []struct {
		program, options string
		want             []string // in sorted order
	}{
		{"pool-once", "-n 4", []string{progress(0, 2)}},
		{"pool-once", "-n 4 --tcp", []string{progress(0, 2)}},
		{"pool-poison", "-n 5", []string{progress(0, 2), progress(1, 2), lost}},
		{"pool-poison", "-n 5 --check", []string{progress(0, 2), progress(1, 2), lost}},
		{"pool-poison", "-n 2", []string{progress(0, 1), progress(1, 1), lost}}, // Rank 0 does the rest.
		{"pool-no-retry", "-n 4", []string{progress(1, 2), lost}},
		{"pool-manager", "-n 3", []string{"rank 1 has no manager", "rank 1 has no manager", "rank 2 has no manager", "rank 2 has no manager"}},
	} {
		output := launch(t, append(strings.Fields(c.options), self(t), c.program)...)
		got := slices.DeleteFunc(strings.Split(strings.TrimSpace(output), "\n"), func(line string) bool { return strings.HasPrefix(line, "covey:") })
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("%s %s: want %q in:\n%s", c.options, c.program, c.want, output)
		}
	}
}

func TestAPoolLosesNothingToRandomDeaths(t *testing.T) {
	t.Parallel()
	for run := range *runs / 8 {
		output := launch(t, "-n", "5", []string{"--tcp=false", "--tcp", "--check"}[run%3], self(t), "pool-random")
		if strings.Count(output, fmt.Sprintf("%d yielded, {Finished:%[1]d Failed:0 ", poolInputs)) != 2 {
			t.Fatal(output)
		}
	}
}
