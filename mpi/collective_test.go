package mpi_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// onRanks runs f as jobs of a few sizes, with check mode and without.
func onRanks(t *testing.T, f func(t *testing.T, c *mpi.Comm)) {
	for _, n := range []int{1, 2, 5} {
		t.Run(fmt.Sprint(n), func(t *testing.T) { mpitest.Run(t, n, f) })
		t.Run(fmt.Sprint(n, " unchecked"), func(t *testing.T) { mpitest.Run(t, n, f, mpitest.Unchecked()) })
	}
}

// succeed stops the test if any error is not nil.
func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) && fmt.Sprint(got) != fmt.Sprint(want) { // nil and empty are alike
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func refusedAs(t *testing.T, what string, err, class error) {
	t.Helper()
	if _, direct := err.(*mpi.OpError); !direct || !errors.Is(err, class) { //nolint:errorlint // It must not be wrapped.
		t.Errorf("%s: got %v, want an OpError of class %v", what, err, class)
	}
}

func tabulate[T any](n int, f func(i int) T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = f(i)
	}
	return s
}

func settle(r mpi.Request) error {
	_, err := r.Wait()
	return err
}

// repeat runs a persistent request twice.
func repeat(r mpi.Request) error {
	defer r.Free()
	return errors.Join(r.Start(), settle(r), r.Start(), settle(r))
}

// inAllForms checks that the three forms of a collective each leave want in a fresh dst.
func inAllForms(t *testing.T, name string, want []int, run func(dst []int) error, start, prepare func(dst []int) mpi.Request) {
	t.Helper()
	for i, form := range []func([]int) error{
		run,
		func(dst []int) error { return settle(start(dst)) },
		func(dst []int) error { return repeat(prepare(dst)) },
	} {
		dst := make([]int, len(want))
		succeed(t, form(dst))
		same(t, fmt.Sprint(name, " in form ", i), dst, want)
	}
}

// at binds all arguments of a collective but dst.
func at[R any](f func(*mpi.Comm, []int, []int) R, c *mpi.Comm, src []int) func([]int) R {
	return func(dst []int) R { return f(c, dst, src) }
}

// atWith is at for a collective with a root or an operation.
func atWith[A, R any](f func(*mpi.Comm, []int, []int, A) R, c *mpi.Comm, src []int, last A) func([]int) R {
	return func(dst []int) R { return f(c, dst, src, last) }
}

func onRoot[T any](c *mpi.Comm, root int, s []T) []T {
	if c.Rank() != root {
		return nil
	}
	return s
}

func TestCollectivesThatMove(t *testing.T) {
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		me, n, root := c.Rank(), c.Size(), c.Size()/2
		succeed(t, c.Barrier(), settle(c.Ibarrier()), repeat(c.BarrierInit()))

		all := tabulate(2*n, func(i int) int { return i + 1 })
		own := slices.Clone(all[2*me:][:2])
		seed := func(dst []int) []int { copy(dst, onRoot(c, root, all)); return dst }
		inAllForms(t, "Bcast", all,
			func(dst []int) error { return mpi.Bcast(c, seed(dst), root) },
			func(dst []int) mpi.Request { return mpi.Ibcast(c, seed(dst), root) },
			func(dst []int) mpi.Request { return mpi.BcastInit(c, seed(dst), root) })
		inAllForms(t, "Gather", onRoot(c, root, all),
			atWith(mpi.Gather[int], c, own, root), atWith(mpi.Igather[int], c, own, root), atWith(mpi.GatherInit[int], c, own, root))
		src := onRoot(c, root, all)
		inAllForms(t, "Scatter", own,
			atWith(mpi.Scatter[int], c, src, root), atWith(mpi.Iscatter[int], c, src, root), atWith(mpi.ScatterInit[int], c, src, root))
		inAllForms(t, "Allgather", all, at(mpi.Allgather[int], c, own), at(mpi.Iallgather[int], c, own), at(mpi.AllgatherInit[int], c, own))
		src = tabulate(2*n, func(i int) int { return 100*me + i })
		inAllForms(t, "Alltoall", tabulate(2*n, func(i int) int { return 100*(i/2) + 2*me + i%2 }),
			at(mpi.Alltoall[int], c, src), at(mpi.Ialltoall[int], c, src), at(mpi.AlltoallInit[int], c, src))
	})
}

func TestCollectivesThatReduce(t *testing.T) {
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		me, n, root := c.Rank(), c.Size(), c.Size()-1
		length := n * (n + 1) // divides evenly, and also into parts of 2, 4, 6...
		src := tabulate(length, func(i int) int { return i * (me + 1) })
		upTo := func(ranks int) []int { return tabulate(length, func(i int) int { return i * ranks * (ranks + 1) / 2 }) }
		sum := mpi.Op[int](mpi.Sum[int])

		inAllForms(t, "Reduce", onRoot(c, root, upTo(n)),
			func(dst []int) error { return mpi.Reduce(c, dst, src, sum, root) },
			func(dst []int) mpi.Request { return mpi.Ireduce(c, dst, src, sum, root) },
			func(dst []int) mpi.Request { return mpi.ReduceInit(c, dst, src, sum, root) })
		inAllForms(t, "Allreduce", upTo(n),
			atWith(mpi.Allreduce[int], c, src, sum), atWith(mpi.Iallreduce[int], c, src, sum), atWith(mpi.AllreduceInit[int], c, src, sum))
		inAllForms(t, "Scan", upTo(me+1),
			atWith(mpi.Scan[int], c, src, sum), atWith(mpi.Iscan[int], c, src, sum), atWith(mpi.ScanInit[int], c, src, sum))
		inAllForms(t, "Exscan", upTo(me),
			atWith(mpi.Exscan[int], c, src, sum), atWith(mpi.Iexscan[int], c, src, sum), atWith(mpi.ExscanInit[int], c, src, sum))
		inAllForms(t, "ReduceScatterBlock", upTo(n)[me*(n+1):][:n+1], atWith(mpi.ReduceScatterBlock[int], c, src, sum),
			atWith(mpi.IreduceScatterBlock[int], c, src, sum), atWith(mpi.ReduceScatterBlockInit[int], c, src, sum))
		inAllForms(t, "ReduceScatter", upTo(n)[me*(me+1):][:2*(me+1)], atWith(mpi.ReduceScatter[int], c, src, sum),
			atWith(mpi.IreduceScatter[int], c, src, sum), atWith(mpi.ReduceScatterInit[int], c, src, sum))
	})
}

func TestCollectivesInPlace(t *testing.T) {
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		me, n := c.Rank(), c.Size()
		ranks := tabulate(n, func(i int) int { return i + 1 })
		ownOnly := func() []int { buf := make([]int, n); buf[me] = me + 1; return buf }

		buf := ownOnly()
		succeed(t, mpi.Allreduce(c, buf, buf, mpi.Sum))
		same(t, "Allreduce", buf, ranks)
		buf = ownOnly()
		succeed(t, mpi.Allgather(c, buf, buf))
		same(t, "Allgather of the whole", buf, ranks)
		buf = ownOnly()
		succeed(t, mpi.Allgather(c, buf, buf[me:me+1]))
		same(t, "Allgather of a part", buf, ranks)
		buf = ownOnly()
		succeed(t, mpi.Gather(c, buf, buf[me:me+1], 0))
		same(t, "Gather", onRoot(c, 0, buf), onRoot(c, 0, ranks))
		buf[me] = 1
		succeed(t, mpi.Scatter(c, buf[me:me+1], buf, 0))
		same(t, "Scatter", buf[me], me+1)
		buf = slices.Repeat([]int{me + 1}, n)
		succeed(t, mpi.Alltoall(c, buf, buf))
		same(t, "Alltoall", buf, ranks)
		succeed(t, mpi.ReduceScatterBlock(c, buf[:1], buf, mpi.Sum))
		same(t, "ReduceScatterBlock", buf[0], n*(me+1))
		buf = slices.Clone(ranks)
		succeed(t, mpi.ReduceScatter(c, buf[:1], buf, mpi.Sum))
		same(t, "ReduceScatter", buf[0], n*(me+1))

		// Only some ranks work in place.
		buf = ownOnly()
		dst := buf
		if me%2 == 1 {
			dst = make([]int, n)
		}
		succeed(t, mpi.Allreduce(c, dst, buf, mpi.Sum))
		same(t, "mixed Allreduce", dst, ranks)
	})
}

func TestCollectivesRefuseBadArguments(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		buf := make([]int, 8)
		refusedAs(t, "overlap", mpi.Allreduce(c, buf[1:5], buf[:4], mpi.Sum), mpi.ErrBuffer)
		refusedAs(t, "another rank's part", mpi.Allgather(c, buf, buf[4-4*c.Rank():][:4]), mpi.ErrBuffer)
		refusedAs(t, "lengths", mpi.Allreduce(c, buf[:3], buf[4:], mpi.Sum), mpi.ErrCount)
		refusedAs(t, "short dst", mpi.Allgather(c, buf[:2], buf[4:6]), mpi.ErrCount)
		refusedAs(t, "uneven parts", mpi.Alltoall(c, buf[:3], buf[4:7]), mpi.ErrCount)
		refusedAs(t, "root", mpi.Bcast(c, buf, 2), mpi.ErrRoot)
		refusedAs(t, "operation", mpi.Allreduce(c, buf, buf, nil), mpi.ErrOp)
		refusedAs(t, "pointers", mpi.Bcast(c, []string{"x"}, 0), mpi.ErrType)
		refusedAs(t, "no topology", mpi.NeighborAllgather(c, buf[:4], buf[4:]), mpi.ErrTopology)
		refusedAs(t, "at Wait", settle(mpi.Ialltoall(c, buf[:3], buf[4:7])), mpi.ErrCount)
		refusedAs(t, "parts that do not add up", mpi.ReduceScatter(c, buf[:1], buf[4:], mpi.Sum), mpi.ErrCount)
		succeed(t, c.Barrier())
	})
}

func TestValueAndObjectCollectives(t *testing.T) {
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		me, n, root := c.Rank(), c.Size(), c.Size()-1
		got := func(x any, err error) any { succeed(t, err); return x }
		ranks := tabulate(n, func(i int) int { return i })
		same(t, "BcastValue", got(mpi.BcastValue(c, me, root)), any(root))
		same(t, "a large value", got(mpi.BcastValue(c, [99]int{98: me}, root)), any([99]int{98: root}))
		same(t, "GatherValue", got(mpi.GatherValue(c, me, root)), any(onRoot(c, root, ranks)))
		same(t, "ScatterValue", got(mpi.ScatterValue(c, onRoot(c, root, ranks), root)), any(me))
		same(t, "AllgatherValue", got(mpi.AllgatherValue(c, me)), any(ranks))
		same(t, "ReduceValue", got(mpi.ReduceValue(c, 1, mpi.Sum, root)), any(len(onRoot(c, root, ranks))))
		same(t, "AllreduceValue", got(mpi.AllreduceValue(c, me, mpi.Max)), any(n-1))
		same(t, "ScanValue", got(mpi.ScanValue(c, 2, mpi.Sum)), any(2*me+2))
		same(t, "ExscanValue", got(mpi.ExscanValue(c, 2, mpi.Sum)), any(2*me))

		type note struct{ Words map[string]int }
		notes := tabulate(n, func(i int) note { return note{map[string]int{"rank": i}} })
		same(t, "BcastObject", got(mpi.BcastObject(c, notes[me], root)), any(notes[root]))
		same(t, "GatherObject", got(mpi.GatherObject(c, notes[me], root)), any(onRoot(c, root, notes)))
		same(t, "ScatterObject", got(mpi.ScatterObject(c, onRoot(c, root, notes), root)), any(notes[me]))
		same(t, "AllgatherObject", got(mpi.AllgatherObject(c, notes[me])), any(notes))

		if _, err := mpi.BcastObject(c, func() {}, root); err == nil {
			t.Error("a root that cannot encode its object did not fail this rank")
		}
		succeed(t, c.Barrier())
	})
}
