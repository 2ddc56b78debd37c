package mpi_test

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func join(a, b []int) []int { return append(a, b...) }

func bracket(a, b string) string { return "(" + a + " " + b + ")" }

// bracketed is the model of the order of a reduction over n ranks from first on.
func bracketed(first, n int) string {
	if n < 2 {
		return []string{"", fmt.Sprint(first)}[n]
	}
	half := 1 << (bits.Len(uint(n-1)) - 1)
	return bracket(bracketed(first, half), bracketed(first+half, n-half))
}

func TestObjectsAreMergedInTheOrderOfNumbers(t *testing.T) {
	for _, size := range []int{1, 2, 3, 4, 5, 6, 7, 8, 11, 13, 16, 23} {
		mpitest.Run(t, size, func(t *testing.T, c *mpi.Comm) {
			rank := c.Rank()
			x := math.Exp(2 * rand.New(rand.NewPCG(1, uint64(rank))).NormFloat64())
			add := func(a, b float64) float64 { return a + b }
			agree := func(name string, ranks int, text func(*mpi.Comm, string, func(a, b string) string) (string, error),
				object func(*mpi.Comm, float64, func(a, b float64) float64) (float64, error), value func(*mpi.Comm, float64, mpi.Op[float64]) (float64, error)) {
				order, err := text(c, fmt.Sprint(rank), bracket)
				got, objectErr := object(c, x, add)
				want, valueErr := value(c, x, mpi.Sum)
				succeed(t, err, objectErr, valueErr)
				same(t, name, []any{order, math.Float64bits(got)}, []any{bracketed(0, ranks), math.Float64bits(want)})
			}
			agree("Allreduce", size, mpi.AllreduceObject, mpi.AllreduceObject, mpi.AllreduceValue)
			agree("Scan", rank+1, mpi.ScanObject, mpi.ScanObject, mpi.ScanValue)
			agree("Exscan", rank, mpi.ExscanObject, mpi.ExscanObject, mpi.ExscanValue)
			for _, root := range []int{0, size / 3, size - 1} {
				order, err := mpi.ReduceObject(c, fmt.Sprint(rank), bracket, root)
				succeed(t, err)
				same(t, "Reduce", order, bracketed(0, len(onRoot(c, root, indices(size)))))
			}
		}, mpitest.Unchecked())
	}
}

func TestAMergeMayChangeBothArguments(t *testing.T) {
	// The vectors are long enough to stay in the memory of their messages.
	valueOf := func(ranks int) map[string][]int {
		return map[string][]int{"sum": tabulate(1000, func(i int) int { return ranks * i })}
	}
	merge := func(a, b map[string][]int) map[string][]int {
		for i, n := range b["sum"] {
			a["sum"][i] += n
		}
		clear(b["sum"])
		clear(b)
		return a
	}
	for _, size := range []int{1, 2, 7} {
		withAndWithoutChecks(t, size, func(t *testing.T, c *mpi.Comm) {
			mine := valueOf(1)
			all, allErr := mpi.AllreduceObject(c, mine, merge)
			reduced, reduceErr := mpi.ReduceObject(c, mine, merge, 0)
			upTo, scanErr := mpi.ScanObject(c, mine, merge)
			below, exscanErr := mpi.ExscanObject(c, mine, merge)
			succeed(t, allErr, reduceErr, scanErr, exscanErr)
			same(t, "the total", all, valueOf(size))
			same(t, "the scan", upTo, valueOf(c.Rank()+1))
			if c.Rank() == 0 {
				same(t, "the root's total", reduced, valueOf(size))
			} else {
				same(t, "the exclusive scan", below, valueOf(c.Rank()))
			}
			for _, result := range []map[string][]int{all, reduced, upTo, below} {
				clear(result["sum"])
			}
			same(t, "the rank's own value", mine, valueOf(1))
		})
	}
}

func TestAllRanksGetOneResultOfAMergeThatVaries(t *testing.T) {
	mpitest.Run(t, 6, func(t *testing.T, c *mpi.Comm) {
		got, err := mpi.AllreduceObject(c, map[int]int{c.Rank(): 0}, func(a, b map[int]int) map[int]int {
			maps.Copy(a, b)
			a[0] = c.Rank() + rand.Int()/2
			succeed(t, mpi.Bsend(c, []int{}, c.Rank(), 0), errorOf(mpi.Recv(c, []int{}, c.Rank(), 0))) // The engine is not locked.
			return a
		})
		first, bcastErr := mpi.BcastObject(c, got, 0)
		succeed(t, err, bcastErr)
		same(t, "the result", got, first)
	})
}

func TestMergingAcrossAnIntercommunicator(t *testing.T) {
	for _, size := range []int{2, 7} {
		withAndWithoutChecks(t, size, func(t *testing.T, world *mpi.Comm) {
			c, _ := halvesOf(t, world)
			theirs := tabulate(c.RemoteSize(), func(i int) int { return 2*i + 1 - world.Rank()%2 })
			got, err := mpi.AllreduceObject(c, []int{world.Rank()}, join)
			succeed(t, err)
			same(t, "Allreduce", got, theirs)

			last := (size - 1) / 2 // of the even ranks
			root := last
			if world.Rank() == 2*last {
				root = mpi.Root
			} else if world.Rank()%2 == 0 {
				root = mpi.ProcNull
			}
			got, err = mpi.ReduceObject(c, []int{world.Rank()}, join, root)
			succeed(t, err)
			same(t, "Reduce", got, onRoot(world, 2*last, theirs))
			refusedAs(t, "Scan", errorOf(mpi.ScanObject(c, got, join)), mpi.ErrComm)
		})
	}
}

func TestRanksThatDisagreeOnAMergeAllFail(t *testing.T) {
	withAndWithoutChecks(t, 7, func(t *testing.T, c *mpi.Comm) {
		says(t, errorOf(mpi.ReduceObject(c, "", bracket, c.Rank())), mpi.ErrNotSame, "with root")
		call := either(trial{bad: c.Rank() == 3}, mpi.AllreduceObject[string], mpi.ScanObject[string])
		says(t, errorOf(call(c, "", bracket)), mpi.ErrNotSame, "rank 3 called Scan")
		if c.Rank() == 5 {
			says(t, errorOf(mpi.AllreduceObject(c, []int{}, join)), mpi.ErrType, "same type")
		} else {
			says(t, errorOf(mpi.AllreduceObject(c, "", bracket)), mpi.ErrType, "same type")
		}
	})
}

func TestAMergeThatPanicsReleasesTheOtherRanks(t *testing.T) {
	mpitest.Run(t, 4, func(t *testing.T, world *mpi.Comm) {
		c, err := world.Dup()
		succeed(t, err)
		defer func() { same(t, "a panic", recover() != nil, c.Rank() == 2) }()
		_, err = mpi.AllreduceObject(c, c.Rank(), func(a, b int) int { return b / (a - 2) })
		refusedAs(t, "AllreduceObject", err, mpi.ErrComm)
	}, mpitest.Unchecked())
}
