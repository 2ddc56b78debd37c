package mpi_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// duet runs one function on each of two ranks, in check mode and out of it.
func duet(t *testing.T, first, second func(t *testing.T, c *mpi.Comm)) {
	f := func(t *testing.T, c *mpi.Comm) { []func(*testing.T, *mpi.Comm){first, second}[c.Rank()](t, c) }
	t.Run("checked", func(t *testing.T) { mpitest.Run(t, 2, f) })
	t.Run("unchecked", func(t *testing.T) { mpitest.Run(t, 2, f, mpitest.Unchecked()) })
}

func errorOf[T any](_ T, err error) error { return err }

type particle struct {
	Position [3]float64
	Charge   int8
}

func TestEveryFormOfSend(t *testing.T) {
	sent := []particle{{[3]float64{1, 2, 3}, -1}, {Charge: 2}}
	const forms = 12
	duet(t, func(t *testing.T, c *mpi.Comm) {
		succeed(t, mpi.Send(c, sent, 1, 0), mpi.Ssend(c, sent, 1, 1), mpi.Bsend(c, sent, 1, 2),
			mpi.WaitAll(mpi.Isend(c, sent, 1, 3), mpi.Issend(c, sent, 1, 4), mpi.Ibsend(c, sent, 1, 5)))
		for i, prepare := range []func(*mpi.Comm, []particle, int, mpi.Tag) mpi.Request{mpi.SendInit[particle], mpi.SsendInit[particle], mpi.BsendInit[particle]} {
			succeed(t, repeat(prepare(c, sent, 1, mpi.Tag(6+i))))
		}
	}, func(t *testing.T, c *mpi.Comm) {
		got := make([]particle, 5)
		persistent := mpi.RecvInit(c, got, mpi.AnySource, mpi.AnyTag)
		defer persistent.Free()
		for i := range forms {
			clear(got)
			succeed(t, mpi.StartAll(persistent))
			status, err := persistent.Wait()
			succeed(t, err)
			same(t, "status", status, mpi.Status{Source: 0, Tag: mpi.Tag(min(i, 3+i/2)), Count: 2})
			same(t, "data", got[:2], sent)
		}
	})
}

func TestReceivesThatSizeThemselves(t *testing.T) {
	long := tabulate(100_000, func(i int) int32 { return int32(i) })
	type order struct {
		Name  string
		Parts map[string]int
	}
	duet(t, func(t *testing.T, c *mpi.Comm) {
		for _, n := range []int{2, 0, len(long), 3, len(long)} {
			succeed(t, mpi.Send(c, long[:n], 1, 0))
		}
		succeed(t, mpi.SendValue(c, [40]int{39: 7}, 1, 0), mpi.SendValue(c, 2.5, 1, 0),
			mpi.SendObject(c, order{"a", map[string]int{"b": 1}}, 1, 0), settle(mpi.IsendObject(c, []string{"c"}, 1, 0)))
	}, func(t *testing.T, c *mpi.Comm) {
		buf, want := append(make([]int32, 0, 4), -1), []int32{-1}
		for _, n := range []int{2, 0, len(long)} {
			var status mpi.Status
			var err error
			buf, status, err = mpi.RecvAppend(c, buf, 0, 0)
			succeed(t, err)
			want = append(want, long[:n]...)
			same(t, "count", status.Count, n)
			same(t, "appended", buf, want)
		}
		short, grown := buf[:0], []int32(nil)
		succeed(t, mpi.WaitAll(mpi.IrecvAppend(c, &short, 0, 0), mpi.IrecvAppend(c, &grown, 0, 0)))
		same(t, "nonblocking", [][]int32{short, grown}, [][]int32{long[:3], long})

		array, _, err1 := mpi.RecvValue[[40]int](c, 0, 0)
		number, _, err2 := mpi.RecvValue[float64](c, 0, 0)
		object, _, err3 := mpi.RecvObject[order](c, 0, 0)
		var words []string
		succeed(t, err1, err2, err3, settle(mpi.IrecvObject(c, &words, 0, 0)))
		same(t, "values", []any{array[39], number, object, words}, []any{7, 2.5, order{"a", map[string]int{"b": 1}}, []string{"c"}})
	})
}

func TestProbes(t *testing.T) {
	duet(t, func(t *testing.T, c *mpi.Comm) {
		succeed(t, mpi.WaitAll(mpi.Isend(c, []int16{1, 2, 3}, 1, 4), mpi.Isend(c, []int16{5}, 1, 4)))
	}, func(t *testing.T, c *mpi.Comm) {
		status, err := mpi.Probe[int16](c, mpi.AnySource, mpi.AnyTag)
		succeed(t, err)
		same(t, "probed", status, mpi.Status{Source: 0, Tag: 4, Count: 3})
		status, found, err := mpi.Iprobe[byte](c, 0, 4)
		same(t, "in bytes", []any{status.Count, found, err}, []any{6, true, nil})
		refusedAs(t, "another type", errorOf(mpi.Probe[float32](c, 0, 4)), mpi.ErrType)
		none, err := mpi.Improbe[int16](c, 0, 5)
		same(t, "another tag", []any{none == nil, err}, []any{true, nil})

		claimed, err := mpi.Mprobe[int16](c, 0, 4)
		succeed(t, err)
		second, _, err := mpi.RecvValue[int16](c, 0, 4)
		first := make([]int16, claimed.Count)
		succeed(t, err, errorOf(claimed.Recv(first)))
		same(t, "received", append(first, second), []int16{1, 2, 3, 5})
		refusedAs(t, "twice", errorOf(claimed.Recv(first)), mpi.ErrArg)
	})
}

func TestRingsAndProcNull(t *testing.T) {
	onRanks(t, func(t *testing.T, c *mpi.Comm) {
		next, previous := (c.Rank()+1)%c.Size(), (c.Rank()+c.Size()-1)%c.Size()
		buf := tabulate(200_000, func(i int) int { return i + c.Rank() })
		succeed(t, errorOf(mpi.Sendrecv(c, buf, next, 0, buf, previous, 0)))
		same(t, "replaced", buf, tabulate(len(buf), func(i int) int { return i + previous }))
		refusedAs(t, "overlap", errorOf(mpi.Sendrecv(c, buf[:2], next, 0, buf[1:3], previous, 0)), mpi.ErrBuffer)

		status, err := mpi.Sendrecv(c, buf[:1], mpi.ProcNull, 0, buf[1:2], mpi.ProcNull, 0)
		same(t, "ProcNull", []any{status, err}, []any{mpi.Status{Source: mpi.ProcNull, Tag: mpi.AnyTag}, nil})
		word, _, err := mpi.RecvObject[string](c, mpi.ProcNull, 0)
		same(t, "object from ProcNull", []any{word, err}, []any{"", nil})
	})
}

func TestBadArgumentsAreNamed(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		type node struct{ Next *node }
		for _, bad := range []struct {
			err, class error
			text       string
		}{
			{mpi.Send(c, []int{1}, 3, 0), mpi.ErrRank, "mpi: Send on rank 0 (peer 3, tag 0): rank 3 is not between 0 and 0"},
			{mpi.Send(c, []int{1}, mpi.AnySource, 0), mpi.ErrRank, "rank -1"},
			{settle(mpi.Isend(c, []int{1}, 0, -5)), mpi.ErrTag, "Isend on rank 0 (peer 0, tag -5): tag -5"},
			{settle(mpi.Irecv(c, []int{1}, mpi.AnySource, mpi.MaxTag+1)), mpi.ErrTag, "peer any"},
			{errorOf(mpi.Recv(c, []node{}, 0, 0)), mpi.ErrType, "field Next"},
			{mpi.SendValue(c, "text", 0, 0), mpi.ErrType, "string"},
			{mpi.SendInit(c, []node{}, 0, 0).Start(), mpi.ErrType, "SendInit"},
			{mpi.Request{}.Start(), mpi.ErrRequest, "not persistent"},
			{errorOf(mpi.Alloc[int](c, -1)), mpi.ErrCount, "-1"},
			{errorOf(mpi.Alloc[*int](c, 1)), mpi.ErrType, "pointer"},
		} {
			if !errors.Is(bad.err, bad.class) || !strings.Contains(bad.err.Error(), bad.text) {
				t.Errorf("got %v, want %v with %q", bad.err, bad.class, bad.text)
			}
		}
	})
}

func TestMessagesThatDoNotFit(t *testing.T) {
	duet(t, func(t *testing.T, c *mpi.Comm) {
		succeed(t, mpi.Send(c, []float32{1, 2}, 1, 0), mpi.Send(c, []int{1, 2, 3}, 1, 0), mpi.Send(c, make([]byte, 12), 1, 0),
			mpi.Send(c, []int{}, 1, 0), mpi.SendObject(c, "text", 1, 0), mpi.Send(c, []uint16{0x0101}, 1, 0))
	}, func(t *testing.T, c *mpi.Comm) {
		floats, ints, bytes := make([]float64, 4), make([]int, 3), make([]byte, 2)
		refusedAs(t, "another type", errorOf(mpi.Recv(c, floats, 0, 0)), mpi.ErrType)
		refusedAs(t, "too long", mpi.WaitAll(mpi.Irecv(c, ints[:2], 0, 0)), mpi.ErrTruncate)
		refusedAs(t, "half an element", mpi.WaitAll(mpi.Irecv(c, floats, 0, 0)), mpi.ErrType)
		_, _, err := mpi.RecvValue[int](c, 0, 0)
		refusedAs(t, "no value", err, mpi.ErrCount)
		refusedAs(t, "an object", errorOf(mpi.Recv(c, floats, 0, 0)), mpi.ErrType)
		succeed(t, errorOf(mpi.Recv(c, bytes, 0, 0)))
		same(t, "buffers", []any{floats, ints, bytes}, []any{[]float64{0, 0, 0, 0}, []int{1, 2, 0}, []byte{1, 1}})
	})
}

func TestWaitingForSeveral(t *testing.T) {
	duet(t, func(t *testing.T, c *mpi.Comm) {
		for _, tag := range []mpi.Tag{2, 0, 1} {
			succeed(t, c.Barrier(), mpi.SendValue(c, tag, 1, tag))
		}
	}, func(t *testing.T, c *mpi.Comm) {
		got := make([]mpi.Tag, 3)
		requests := tabulate(3, func(i int) mpi.Request { return mpi.Irecv(c, got[i:i+1], 0, mpi.Tag(i)) })
		requests = append(requests, mpi.Request{})
		index, _, _ := mpi.TestAny(requests...)
		all, _ := mpi.TestAll(requests...)
		same(t, "before", []any{index, all, len(mpi.TestSome(requests...))}, []any{mpi.NoneComplete, false, 0})
		succeed(t, c.Barrier())
		index, status, err := mpi.WaitAny(requests...)
		same(t, "any", []any{index, status.Tag, err}, []any{2, 2, nil})
		succeed(t, c.Barrier())
		same(t, "some", mpi.WaitSome(requests...), []mpi.Completion{{Index: 0, Status: mpi.Status{Count: 1}}})
		succeed(t, c.Barrier())
		<-requests[1].Done()
		all, err = mpi.TestAll(requests...)
		index, _, _ = mpi.WaitAny(requests...)
		same(t, "after", []any{all, err, index, got}, []any{true, nil, mpi.NoneActive, []mpi.Tag{0, 1, 2}})
	})
}

func TestWaitContextSaysWhoseTheBufferIs(t *testing.T) {
	duet(t, func(t *testing.T, c *mpi.Comm) {
		ctx, stop := context.WithTimeout(t.Context(), time.Millisecond)
		defer stop()
		err := errorOf(mpi.Irecv(c, []int{0}, 1, 0).WaitContext(ctx))
		refusedAs(t, "a receive", err, mpi.ErrCancelled)
		refusedAs(t, "a receive", err, context.DeadlineExceeded)

		send := mpi.Issend(c, []int{0}, 1, 0)
		if err = errorOf(send.WaitContext(ctx)); errors.Is(err, mpi.ErrPending) {
			err = settle(send)
		}
		refusedAs(t, "a send", err, mpi.ErrCancelled)

		barrier := c.Ibarrier()
		refusedAs(t, "a collective", mpi.WaitAllContext(ctx, barrier), mpi.ErrPending)
		succeed(t, mpi.Send(c, []int{}, 1, 1), settle(barrier))
	}, func(t *testing.T, c *mpi.Comm) {
		succeed(t, errorOf(mpi.Recv(c, []int{}, 0, 1)), settle(c.Ibarrier()))
	})
}

func TestAlloc(t *testing.T) {
	mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
		for _, n := range []int{0, 1, 10_000} {
			buf, err := mpi.Alloc[particle](c, n)
			same(t, "allocated", buf, make([]particle, n))
			succeed(t, err, mpi.Free(c, buf[:0]))
			if mpi.Free(c, buf) == nil {
				t.Error("freeing twice was accepted")
			}
		}
	})
}
