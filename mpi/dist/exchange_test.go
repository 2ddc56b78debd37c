package dist

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestPeersMeetWithoutDeadlock(t *testing.T) {
	for size := 1; size <= 40; size++ {
		orders := make([][]int, size)
		for rank := range orders {
			orders[rank] = peers(rank, size)
			for n := 1; n <= size; n++ {
				if met := orders[rank][:n]; slices.Max(met)-slices.Min(met) != n-1 {
					t.Fatalf("rank %d of %d meets %v", rank, size, met)
				}
			}
		}
		for range 2 * size { // steps, in each of which the ranks that wait for each other go on
			before := slices.Clone(orders)
			for rank, order := range before {
				if len(order) > 0 && before[order[0]][0] == rank {
					orders[rank] = order[1:]
				}
			}
		}
		if left := slices.Concat(orders...); len(left) > 0 {
			t.Errorf("%d ranks do not finish: %v", size, orders)
		}
	}
}

// A fragile value cannot be encoded if it is 1, or decoded if it is 2.
type fragile byte

func (f fragile) MarshalBinary() ([]byte, error) {
	if f == 1 {
		return nil, errors.New("the real cause")
	}
	return []byte{byte(f)}, nil
}

func (f *fragile) UnmarshalBinary(data []byte) error {
	if *f = fragile(data[0]); *f == 2 {
		return errors.New("the real cause")
	}
	return nil
}

func errOf[R any](_ R, err error) error { return err }

// everyCall returns the errors of the functions that move elements.
func everyCall[T any](c *mpi.Comm, s []T) map[string]error {
	entries, m := make([]entry[int, T], len(s)), map[int]T{}
	for i, v := range s {
		entries[i], m[i] = entry[int, T]{i, v}, v
	}
	key := func(e entry[int, T]) int { return e.Key }
	return map[string]error{
		"Rebalance":   errOf(Rebalance(c, s)),
		"Shuffle":     errOf(Shuffle(c, entries, key)),
		"Join":        errOf(Join(c, nil, entries, key, key)),
		"ReduceByKey": errOf(ReduceByKey(c, m, func(a, _ T) T { return a })),
		"SortFunc":    errOf(SortFunc(c, entries, func(a, b entry[int, T]) int { return cmp.Compare(a.Key, b.Key) })),
	}
}

func wantCause(t *testing.T, function string, err, class error, text string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.HasPrefix(err.Error(), "dist."+function+": ") || !strings.Contains(err.Error(), text) {
		t.Errorf("%s gives %v, and not %q", function, err, text)
	}
}

func TestEveryRankGetsTheCause(t *testing.T) {
	mpitest.Run(t, 4, func(t *testing.T, c *mpi.Comm) {
		for _, bad := range []fragile{1, 2} {
			s := make([]fragile, 10)
			if c.Rank() == 2 {
				s = slices.Repeat([]fragile{bad}, 100)
			}
			for function, err := range everyCall(c, s) {
				wantCause(t, function, err, mpi.ErrType, "the real cause")
			}
		}
		for function, err := range everyCall[func()](c, nil) {
			wantCause(t, function, err, mpi.ErrType, "holds a func")
		}
		wantCause(t, "ReduceByKey", errOf(ReduceByKey(c, map[*int]int(nil), sum)), mpi.ErrType, "*int cannot be a key")
		keys := []any{0, "a", 1.5, new(int)}[c.Rank():][:1]
		wantCause(t, "Shuffle", errOf(Shuffle(c, keys, func(k any) any { return k })), mpi.ErrType, "a *int cannot be compared")
	})
}

func TestANilCommunicatorIsRefused(t *testing.T) {
	for function, err := range everyCall(nil, []int{1}) {
		wantCause(t, function, err, mpi.ErrComm, "nil")
	}
}

func TestTheProgramsMessagesAreLeftAlone(t *testing.T) {
	onRanks(t, 3, func(c *mpi.Comm) (struct{}, error) {
		got := []int{0}
		pending := mpi.Irecv(c, got, mpi.AnySource, mpi.AnyTag)
		var errs []error
		for _, err := range everyCall(c, make([]int, 20*c.Rank())) {
			errs = append(errs, err)
		}
		errs = append(errs, mpi.SendValue(c, 7, (c.Rank()+1)%c.Size(), 0), mpi.WaitAll(pending))
		if got[0] != 7 {
			t.Errorf("received %v", got)
		}
		return struct{}{}, errors.Join(errs...)
	})
}
