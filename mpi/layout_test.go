package mpi_test

import (
	"math"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func indices(n int) []int { return tabulate(n, func(i int) int { return i }) }

func viewOf[T any](t *testing.T, l mpi.Layout[T], buf []T) mpi.View[T] {
	t.Helper()
	v, err := l.Of(buf)
	succeed(t, err)
	return v
}

func packed[T any](v mpi.View[T]) []T {
	s := make([]T, v.Len())
	return s[:v.Pack(s)]
}

func TestLayoutsPickTheirElements(t *testing.T) {
	grid, cube := mpi.Array[int]{4, 6}, mpi.Array[int]{2, 3, 4}
	for name, c := range map[string]struct {
		layout mpi.Layout[int]
		want   []int
	}{
		"zero":       {mpi.Layout[int]{}, nil},
		"contiguous": {mpi.Contiguous[int](3).Shift(21), []int{21, 22, 23}},
		"strided":    {mpi.Strided[int](3, 2, 5), []int{0, 1, 5, 6, 10, 11}},
		"backwards":  {mpi.Strided[int](3, 1, -2).Shift(4), []int{4, 2, 0}},
		"in place":   {mpi.Strided[int](2, 1, 0), []int{0, 0}},
		"indexed":    {mpi.Indexed[int](7, 2, 3), []int{7, 2, 3}},
		"blocks":     {mpi.Blocks[int](mpi.Range{Start: 5, End: 7}, mpi.Range{Start: 99, End: 99}, mpi.Range{End: 1}), []int{5, 6, 0}},
		"row":        {cube.Row(1), indices(24)[12:]},
		"column":     {grid.Column(5), []int{5, 11, 17, 23}},
		"plane":      {cube.Plane(2, 1), []int{1, 5, 9, 13, 17, 21}},
		"block":      {grid.Block(mpi.Range{Start: 1, End: 3}, mpi.Range{Start: 2, End: 4}), []int{8, 9, 14, 15}},
		"cyclic":     {grid.Cyclic([]int{2, 2}, []int{1, 2}, 2), []int{6, 7, 10, 11, 18, 19, 22, 23}},
		"transposed": {mpi.Array[int]{2, 3}.Column(0).Repeat(3, 1), []int{0, 3, 1, 4, 2, 5}},
		"concat":     {mpi.Concat(grid.Column(1), mpi.Layout[int]{}, mpi.Indexed[int](0)), []int{1, 7, 13, 19, 0}},
	} {
		same(t, name, packed(viewOf(t, c.layout, indices(24))), c.want)
		same(t, name+" length", c.layout.Len(), len(c.want))
	}
}

func TestBadViewsAreRefusedWhenMade(t *testing.T) {
	of := func(l mpi.Layout[int]) error {
		_, err := l.Of(make([]int, 10, 20))
		return err
	}
	refusedAs(t, "past the end", of(mpi.Strided[int](3, 1, 5)), mpi.ErrBuffer)
	refusedAs(t, "before the start", of(mpi.Strided[int](2, 1, -1)), mpi.ErrBuffer)
	refusedAs(t, "negative count", of(mpi.Concat(mpi.Strided[int](-1, 1, 1)).Shift(1)), mpi.ErrCount)
	refusedAs(t, "overflow", of(mpi.Indexed[int](1<<61)), mpi.ErrCount)
	refusedAs(t, "outside the array", of(mpi.Array[int]{2, 2}.Row(2)), mpi.ErrArg)
	refusedAs(t, "no such dimension", of(mpi.Array[int]{2}.Column(0)), mpi.ErrArg)
	refusedAs(t, "too many ranges", of(mpi.Array[int]{2}.Block(mpi.Range{}, mpi.Range{})), mpi.ErrArg)
	refusedAs(t, "pointers", mpi.Contiguous[string](1).Err(), mpi.ErrType)
	_, err := mpi.FieldOf(make([]int, 2), func(*int) *int { return new(int) })
	refusedAs(t, "a field elsewhere", err, mpi.ErrBuffer)
}

func TestOwnerIsTheInverseOfDivide(t *testing.T) {
	for _, n := range append(indices(40), math.MaxInt-1, math.MaxInt) {
		for _, parts := range append(indices(20)[1:], math.MaxInt/2, math.MaxInt) {
			for _, part := range append(indices(min(parts, 20)), parts/2, parts-1) {
				if r := mpi.Divide(n, parts, part); r.Len() > 0 {
					same(t, "the owners", []int{mpi.Owner(n, parts, r.Start), mpi.Owner(n, parts, r.End-1)}, []int{part, part})
				}
			}
		}
	}
	for _, bad := range [][3]int{{5, 2, 5}, {5, 2, -1}, {5, 0, 0}} {
		func() {
			defer func() {
				err, _ := recover().(error)
				refusedAs(t, "the panic", err, mpi.ErrArg)
			}()
			mpi.Owner(bad[0], bad[1], bad[2])
		}()
	}
}

func TestDivideCoversTheRangeEvenly(t *testing.T) {
	same(t, "10 in 4", tabulate(4, func(i int) mpi.Range { return mpi.Divide(10, 4, i) }),
		[]mpi.Range{{End: 3}, {Start: 3, End: 6}, {Start: 6, End: 8}, {Start: 8, End: 10}})
	same(t, "an idle part", mpi.Divide(2, 3, 2), mpi.Range{Start: 2, End: 2})
}

func TestViewsTravelAsTheirElements(t *testing.T) {
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		next, previous := (c.Rank()+1)%c.Size(), (c.Rank()+c.Size()-1)%c.Size()
		for _, n := range []int{0, 3, 50_001} {
			src, dst := indices(3*n), make([]int, 2*n+2)
			out, in := viewOf(t, mpi.Strided[int](n, 1, 3), src), viewOf(t, mpi.Strided[int](n+1, 1, 2), dst)
			want := tabulate(len(dst), func(i int) int { return i / 2 * 3 * (1 - i%2) })
			want[2*n] = 0
			status, err := out.Sendrecv(c, next, 1, in, previous, 1)
			succeed(t, err)
			same(t, "count", status.Count, n)
			same(t, "received", dst, want)

			send, recv := out.SendInit(c, next, 2), in.RecvInit(c, previous, 2)
			for range 2 {
				clear(dst)
				succeed(t, recv.Start(), send.Start(), mpi.WaitAll(send, recv))
				same(t, "received again", dst, want)
			}
			send.Free()
			recv.Free()

			plain := make([]int, n)
			succeed(t, mpi.WaitAll(out.Isend(c, next, 3), mpi.Irecv(c, plain, previous, 3)))
			same(t, "as a slice", plain, packed(out))
		}
	})
}

func TestFieldsAndVectors(t *testing.T) {
	type body struct {
		name string
		mass float32
	}
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 0 {
			v, err := mpi.ViewOf([]float32{1}, nil, []float32{2, 3})
			succeed(t, err, v.Send(c, 1, 0), v.Send(c, 1, 0))
			return
		}
		bodies := []body{{name: "a"}, {name: "b"}, {name: "c"}}
		masses, err := mpi.FieldOf(bodies, func(b *body) *float32 { return &b.mass })
		succeed(t, err, settle(masses.Irecv(c, 0, 0)))
		same(t, "bodies", bodies, []body{{"a", 1}, {"b", 2}, {"c", 3}})

		room := make([]float32, 4)
		_, err = viewOf(t, mpi.Indexed[float32](2, 0), room).Recv(c, 0, 0)
		refusedAs(t, "too long", err, mpi.ErrTruncate)
		same(t, "what fits", room, []float32{2, 0, 1, 0})
	})
}

func TestMakingAViewDoesNotAllocate(t *testing.T) {
	column, cells := mpi.Array[int]{8, 8}.Column(3), indices(64)
	if n := testing.AllocsPerRun(10, func() { _, _ = column.Of(cells) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	if v := viewOf(t, column, cells); v.Unpack([]int{-1, -2}) != 2 || slices.Index(cells, -2) != 11 {
		t.Errorf("unpacked to %v", cells)
	}
}
