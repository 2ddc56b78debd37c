package protocol_test

import (
	"bytes"
	"sync/atomic"
	"testing"

	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func TestManySendersStayNearTheBudget(t *testing.T) {
	const senders, count, sent, counted = 8, 40, 1000, 1001
	s := settings.Default()
	s.EagerBudget = 2 << 20
	for _, size := range []int{15_000, 100_000} {
		var unmatched atomic.Int64 // bytes whose sends completed before any receive
		ranks(t, 1+senders, s, func(r rank) {
			if r.Rank() > 0 {
				requests := make([]progress.Request, count)
				for i := range requests {
					requests[i] = r.Isend(out(pattern(size, i), 0, i))
				}
				r.must(r.Sendrecv(out(nil, 0, sent), in(nil, 0, sent), nil))
				unmatched.Add(int64(size * progress.TestSome(requests, count, func(int, *progress.Status, error) {})))
				r.must(r.Send(out(nil, 0, counted)))
				progress.WaitAll(requests, func(_ int, _ *progress.Status, err error) { r.must(err) })
				return
			}
			fromAll := func(tag int) {
				for range senders {
					r.must(r.Recv(in(nil, protocol.AnySource, tag), nil))
				}
			}
			fromAll(sent)
			for sender := range senders {
				r.must(r.Send(out(nil, 1+sender, sent)))
			}
			fromAll(counted)
			if held := int(unmatched.Swap(0)); held > s.EagerBudget*3/2 {
				r.t.Errorf("messages of %d bytes: the receiver took in %d bytes", size, held)
			}
			got := make([]byte, size)
			for i := range senders * count {
				tag := count - 1 - i/senders
				if r.must(r.Recv(in(got, 1+i%senders, tag), nil)); !bytes.Equal(got, pattern(size, tag)) {
					r.t.Fatalf("message %d is wrong", tag)
				}
			}
		})
	}
}

// Programs count on small sends being buffered, though they should not.
func TestSendsWithinTheBudgetOutlastTheirCredits(t *testing.T) {
	const size, count = 4096, 1500
	pair(t, func(r rank) {
		for range count {
			r.must(r.Send(out(pattern(size, 0), 1-r.Rank(), 0)))
		}
		for range count {
			r.must(r.Recv(in(make([]byte, size), 1-r.Rank(), 0), nil))
		}
	})
}
