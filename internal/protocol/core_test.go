package protocol_test

import (
	"bytes"
	"runtime"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// warmedUp returns two ranks on shared memory that have all that the fast paths need.
func warmedUp(t *testing.T, s settings.Settings) (sender, receiver rank) {
	var ranks []rank
	for i, j := range jobtest.Shared.Start(t, 2, s) {
		t.Cleanup(func() { _ = j.Engine.Close() })
		ranks = append(ranks, rank{j.Engine.NewContext(i, group.Range(0, 2), protocol.WorldID, nil), t})
	}
	for i, r := range ranks {
		posted := ranks[1-i].Irecv(in(nil, i, 1))
		requests := []progress.Request{r.Isend(out([]byte{1}, 1-i, 0)), r.Isend(out(nil, 1-i, 1))}
		r.must(posted.Wait(nil))
		r.must(ranks[1-i].Recv(in(make([]byte, 1), i, 0), nil))
		progress.WaitAll(requests, func(_ int, _ *progress.Status, err error) { r.must(err) })
	}
	return ranks[0], ranks[1]
}

// inCore runs f as a fast path, once the engine has nothing else to do.
func (r rank) inCore(f func(*core.Core)) {
	for k := r.Engine().Core(); ; time.Sleep(time.Millisecond) {
		if !k.TryEnter() {
			continue
		}
		idle := k.MayPoll
		if idle {
			f(k)
		}
		if r.Engine().LeaveCore(); idle {
			return
		}
	}
}

func growStack(depth int) byte {
	var frame [1024]byte
	if depth > 0 {
		frame[depth%len(frame)] = growStack(depth - 1)
	}
	return frame[0]
}

func TestAReceiveKeepsItsBufferAliveOnlyWhileItIsPending(t *testing.T) {
	for _, freed := range []bool{false, true} {
		sender, receiver := warmedUp(t, settings.Default())
		request, buffer := func() (progress.Request, weak.Pointer[[64]byte]) {
			var local [64]byte // It must not stay on the stack, which moves.
			return receiver.Irecv(in(local[:], 0, 0)), weak.Make(&local)
		}()
		if freed {
			request.Free()
		}
		growStack(4000)
		runtime.GC()
		got := buffer.Value()
		if got == nil {
			t.Fatalf("freed %v: the buffer was collected", freed)
		}
		sender.must(sender.Send(out(pattern(64, 5), 1, 0)))
		sender.must(sender.Send(out(nil, 1, 1)))
		receiver.must(receiver.Recv(in(nil, 0, 1), nil))
		if receiver.must(request.Wait(nil)); !bytes.Equal(got[:], pattern(64, 5)) {
			t.Errorf("freed %v: wrong data", freed)
		}
		if runtime.GC(); buffer.Value() != nil {
			t.Errorf("freed %v: the buffer is still held", freed)
		}
	}
}

func TestTheCoreTakesShortMessagesAllTheWay(t *testing.T) {
	sender, receiver := warmedUp(t, settings.Default())
	sender.inCore(func(k *core.Core) {
		for tag := range 3 {
			if !k.Send(sender.Core(), datatype.Bytes([]byte{byte(tag)}), 1, tag) {
				t.Errorf("send %d missed", tag)
			}
		}
	})
	got := make([]byte, 3)
	receiver.inCore(func(k *core.Core) {
		posted := k.Irecv(receiver.Core(), datatype.Bytes(got[1:2]), 0, 1)
		last := k.Recv(receiver.Core(), datatype.Bytes(got[2:]), core.AnySource, 2) != nil
		probed, _ := k.Probe(receiver.Core(), 0, core.AnyTag, false)
		if posted == nil || !posted.Complete() || !last || probed == nil || probed.Tag != 0 {
			t.Error("a receive or the probe missed")
			return
		}
		if k.Release(posted); k.Recv(receiver.Core(), datatype.Bytes(got[:1]), 0, 0) == nil {
			t.Error("the unexpected message missed")
		}
	})
	if !bytes.Equal(got, []byte{0, 1, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestAMissLeavesTheMessageToTheGeneralPath(t *testing.T) {
	for name, test := range map[string]struct {
		mode       protocol.Mode
		size, room int
		class      errclass.Class
	}{
		"synchronous":  {protocol.Synchronous, 8, 8, errclass.Success},
		"in fragments": {protocol.Standard, 20_000, 20_000, errclass.Success},
		"truncated":    {protocol.Standard, 8, 4, errclass.Truncate},
	} {
		sender, receiver := warmedUp(t, settings.Default())
		m, got := out(pattern(test.size, 1), 1, 0), make([]byte, test.room)
		m.Mode = test.mode
		send := sender.Isend(m)
		receiver.inCore(func(k *core.Core) {
			if k.Recv(receiver.Core(), datatype.Bytes(got), 0, 0) != nil || !bytes.Equal(got, make([]byte, test.room)) {
				t.Errorf("%s: the fast path did not miss, or changed the buffer", name)
			}
		})
		if receiver.wants(receiver.Recv(in(got, 0, 0), nil), test.class); !bytes.Equal(got, pattern(test.room, 1)) {
			t.Errorf("%s: wrong data", name)
		}
		sender.must(send.Wait(nil))
	}
}

func TestAnActiveObserverMakesFastPathsMiss(t *testing.T) {
	s := settings.Default()
	s.Check = true
	if sender, _ := warmedUp(t, s); sender.Engine().Core().TryEnter() {
		sender.Engine().LeaveCore()
		t.Error("check mode would not see this call")
	}
}

// A fast path answers no waiting probe, so it must not poll while there is one.
func TestAProbeIsAnsweredWhileAnotherGoroutineReceives(t *testing.T) {
	sender, receiver := warmedUp(t, settings.Default())
	for range 50 {
		var others sync.WaitGroup
		others.Go(func() { receiver.must(receiver.Probe(0, 7, nil)) })
		time.Sleep(300 * time.Microsecond)
		others.Go(func() {
			time.Sleep(100 * time.Microsecond)
			for _, tag := range []int{1, 7, 2} {
				sender.must(sender.Send(out(nil, 1, tag)))
			}
		})
		receiver.must(receiver.Recv(in(nil, 0, 1), nil))
		receiver.must(receiver.Recv(in(nil, 0, 2), nil))
		others.Wait()
		receiver.must(receiver.Recv(in(nil, 0, 7), nil))
	}
}

func TestOneTestReportsAllThatHasArrived(t *testing.T) {
	sender, receiver := warmedUp(t, settings.Default())
	requests := make([]progress.Request, 50)
	for i := range requests {
		requests[i] = receiver.Irecv(in(nil, 0, 3))
		sender.must(sender.Send(out(nil, 1, 3)))
	}
	if n := progress.TestSome(requests, len(requests), func(int, *progress.Status, error) {}); n != len(requests) {
		t.Errorf("it reported %d", n)
	}
}

func TestAWildcardHearsFromATransportThatIsAddedLater(t *testing.T) {
	_, r := warmedUp(t, settings.Default())
	request := r.Irecv(in(nil, protocol.AnySource, 9))
	r.must(r.Send(out(nil, r.Rank(), 9)))
	if complete, _ := request.Test(nil); !complete {
		t.Error("the message to itself has not come")
	}
}
