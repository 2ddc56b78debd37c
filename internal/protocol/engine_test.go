package protocol_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

// sizes lie on both sides of every change of protocol.
var sizes = []int{0, 1, 32, 33, 2048, 2049, 4096, 16 << 10, 16<<10 + 1, 32 << 10, 64<<10 + 3, 256 << 10, 256<<10 + 1, 3<<20 + 5}

// A rank is one rank of a test.
type rank struct {
	*protocol.Context
	t *testing.T
}

func ranks(t *testing.T, size int, s settings.Settings, f func(r rank)) {
	for _, fabric := range append(slices.Clip(jobtest.Fabrics), jobtest.LargeHost) {
		t.Run(fabric.Name, func(t *testing.T) {
			jobtest.Run(t, fabric.Start(t, size, s), func(e *protocol.Engine) {
				f(rank{e.NewContext(int(e.Self()), group.Range(0, size), protocol.WorldID, nil), t})
			})
		})
	}
}

func pair(t *testing.T, f func(r rank)) { ranks(t, 2, settings.Default(), f) }

func (r rank) must(err error) {
	if err != nil {
		r.t.Helper()
		r.t.Fatalf("rank %d: %v", r.Rank(), err)
	}
}

func (r rank) wants(err error, class errclass.Class) {
	if errclass.Of(err) != class {
		r.t.Helper()
		r.t.Fatalf("rank %d: got error %v, want class %q", r.Rank(), err, class)
	}
}

func out(data []byte, dest, tag int) *protocol.Outgoing {
	return &protocol.Outgoing{Data: datatype.Bytes(data), Dest: dest, Tag: tag}
}

func in(data []byte, source, tag int) *protocol.Incoming {
	return &protocol.Incoming{Data: datatype.Bytes(data), Source: source, Tag: tag}
}

const meetingTag = 1 << 30

// meet returns once the other of two ranks has called it too.
func (r rank) meet() {
	r.must(r.Sendrecv(out(nil, 1-r.Rank(), meetingTag), in(nil, 1-r.Rank(), meetingTag), nil))
}

var noise = sync.OnceValue(func() []byte {
	b := make([]byte, 4<<20)
	for i := range b {
		b[i] = byte(i ^ i>>7 ^ i>>15)
	}
	return b
})

// pattern returns bytes that must not be changed.
func pattern(size, seed int) []byte { return noise()[seed%1000:][:size] }

func (r rank) buffer(size int, shared bool) []byte {
	if !shared {
		return make([]byte, size)
	}
	b, err := r.Engine().Host().Alloc(size, 0)
	r.must(err)
	return b
}

func TestEveryProtocol(t *testing.T) {
	for _, mode := range []protocol.Mode{protocol.Standard, protocol.Synchronous, protocol.Buffered} {
		pair(t, func(r rank) {
			for variant := range 8 {
				postedFirst, shared := variant&1 != 0, variant>>(1+r.Rank())&1 != 0
				for _, size := range sizes {
					buf, want := r.buffer(size, shared), pattern(size, variant)
					if r.Rank() == 0 {
						copy(buf, want)
						m := out(buf, 1, size)
						if m.Mode = mode; postedFirst {
							r.meet()
							r.must(r.Send(m))
						} else {
							request := r.Isend(m)
							r.meet()
							r.must(request.Wait(nil))
						}
						clear(buf)
						continue
					}
					var status progress.Status
					if !postedFirst {
						r.meet()
					}
					request := r.Irecv(in(buf, protocol.AnySource, size))
					if postedFirst {
						r.meet()
					}
					r.must(request.Wait(&status))
					if !bytes.Equal(buf, want) || status.Size != size || status.Source != 0 {
						r.t.Fatalf("mode %d, variant %d, size %d: wrong data, or status %+v", mode, variant, size, status)
					}
				}
			}
		})
	}
}

func TestScatteredData(t *testing.T) {
	pair(t, func(r rank) {
		for _, count := range []int{1, 5, 300, 5000, 100_000} {
			// Three bytes in every seven go out, and one in every two comes in.
			layout, err := datatype.Vector(count, 3, 7, datatype.Basic(datatype.Uint8))
			if r.Rank() == 1 {
				layout, err = datatype.Vector(3*count, 1, 2, datatype.Basic(datatype.Uint8))
			}
			r.must(err)
			source := pattern(7*count, count)
			if r.Rank() == 0 {
				r.must(r.Send(&protocol.Outgoing{Data: layout.Buffer(datatype.Bytes(source).Base, 1), Dest: 1}))
				continue
			}
			got := make([]byte, 6*count)
			r.must(r.Recv(&protocol.Incoming{Data: layout.Buffer(datatype.Bytes(got).Base, 1)}, nil))
			for i := range 3 * count {
				if got[2*i] != source[i/3*7+i%3] || got[2*i+1] != 0 {
					r.t.Fatalf("count %d: byte %d is wrong", count, i)
				}
			}
		}
	})
}

func TestTruncationWritesNothingPastTheBuffer(t *testing.T) {
	pair(t, func(r rank) {
		for _, shared := range []bool{false, true} {
			for _, size := range sizes[1:] {
				buf := r.buffer(size, shared)
				if r.Rank() == 0 {
					copy(buf, pattern(size, 1))
					r.must(r.Send(out(buf, 1, 0)))
					r.must(r.Send(out([]byte("next"), 1, 0)))
					continue
				}
				room := size * 2 / 3
				r.wants(r.Recv(in(buf[:room], 0, 0), nil), errclass.Truncate)
				next := make([]byte, 4)
				r.must(r.Recv(in(next, 0, 0), nil))
				if !bytes.Equal(buf, append(bytes.Clone(pattern(room, 1)), make([]byte, size-room)...)) || string(next) != "next" {
					r.t.Fatalf("size %d: wrong data after truncation", size)
				}
			}
		}
	})
}

type collector struct{ got []byte }

func (c *collector) Consume(offset int, piece []byte) {
	if offset == len(c.got) && offset%64 == 0 {
		c.got = append(c.got, piece...)
	}
}

func TestGrowAndConsumer(t *testing.T) {
	pair(t, func(r rank) {
		for i, size := range sizes[1:] {
			want := pattern(size, 2)
			if r.Rank() == 0 {
				buf := r.buffer(size, i%2 == 0)
				copy(buf, want)
				r.must(errors.Join(r.Send(out(buf, 1, 0)), r.Send(out(buf, 1, 0))))
				continue
			}
			var status progress.Status
			var c collector
			r.must(r.Recv(&protocol.Incoming{Grow: true}, &status))
			r.must(r.Recv(&protocol.Incoming{Data: datatype.Buffer{Size: size}, Consumer: &c}, nil))
			if !bytes.Equal(status.Grown, want) || !bytes.Equal(c.got, want) {
				r.t.Fatalf("size %d: wrong data", size)
			}
		}
	})
}

// A socket fills an unexpected buffer by any number of bytes at a time.
func TestAConsumerGetsWholeElementsOfAMessageThatIsStillArriving(t *testing.T) {
	jobtest.Run(t, jobtest.TCP.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		r := worldOf(t, e)
		for _, size := range []int{100 << 10, 250 << 10, 1 << 20, 1 << 20, 1 << 20} {
			if r.meet(); r.Rank() == 0 {
				r.must(r.Send(out(pattern(size, 0), 1, 0)))
				continue
			}
			var c collector
			for found := false; !found; {
				found, _ = r.Iprobe(0, 0, nil)
			}
			_, _ = r.Iprobe(0, 1, nil) // It takes in a part of the payload.
			r.must(r.Recv(&protocol.Incoming{Data: datatype.Buffer{Size: size}, Consumer: &c}, nil))
			if !bytes.Equal(c.got, pattern(size, 0)) {
				r.t.Fatalf("of %d bytes, %d came in whole elements", size, len(c.got))
			}
		}
	})
}

func TestSendToSelf(t *testing.T) {
	ranks(t, 1, settings.Default(), func(r rank) {
		for _, size := range sizes {
			got, m := make([]byte, size), out(pattern(size, 3), 0, 0)
			m.Mode = protocol.Synchronous
			r.must(r.Sendrecv(m, in(got, 0, 0), nil))
			if !bytes.Equal(got, pattern(size, 3)) {
				r.t.Fatalf("size %d: wrong data", size)
			}
		}
	})
}

// away runs f on one rank while the other makes no call at all.
func away(t *testing.T, absent int, before, f, after func(r rank)) {
	var done sync.Map
	pair(t, func(r rank) {
		c, _ := done.LoadOrStore(r.t, make(chan struct{}))
		before(r)
		if r.Rank() == absent {
			<-c.(chan struct{})
		} else {
			func() {
				defer close(c.(chan struct{}))
				f(r)
			}()
		}
		after(r)
	})
}

func TestCancelWhileTheReceiverIsAway(t *testing.T) {
	away(t, 1, func(rank) {}, func(r rank) {
		for _, mode := range []protocol.Mode{protocol.Standard, protocol.Synchronous, protocol.Buffered} {
			for _, size := range sizes {
				m := out(pattern(size, 0), 1, 0)
				m.Mode = mode
				persistent := r.SendInit(m)
				r.wants(persistent.Cancel(), errclass.Request)
				for _, request := range []progress.Request{r.Isend(m), persistent, persistent} {
					if request == persistent {
						r.must(request.Start())
					}
					r.must(request.Cancel())
					r.wants(request.Wait(nil), errclass.Cancelled)
				}
			}
		}
	}, func(r rank) {
		r.meet()
		if found, _ := r.Iprobe(protocol.AnySource, 0, nil); found {
			r.t.Error("a cancelled message is still there")
		}
	})
}

func TestSendsAdvanceWhileTheSenderIsAway(t *testing.T) {
	const count = 2000 // More than a link holds.
	away(t, 0, func(r rank) {
		for i := 0; r.Rank() == 0 && i < count+len(sizes); i++ {
			r.Isend(out(pattern(sizes[max(0, i-count)], i), 1, i)).Free()
		}
	}, func(r rank) {
		for i := count + len(sizes) - 1; i >= 0; i-- {
			got := make([]byte, sizes[max(0, i-count)])
			if r.must(r.Recv(in(got, 0, i), nil)); !bytes.Equal(got, pattern(len(got), i)) {
				r.t.Fatalf("message %d is wrong", i)
			}
		}
	}, func(rank) {})
}

func TestReceivesAdvanceWhileTheReceiverIsAway(t *testing.T) {
	away(t, 1, func(r rank) {
		for i := 0; r.Rank() == 1 && i < len(sizes); i++ {
			r.Irecv(in(make([]byte, sizes[i]), 0, i)).Free()
		}
	}, func(r rank) {
		for i, size := range sizes {
			m := out(pattern(size, 0), 1, i)
			m.Mode = protocol.Synchronous
			r.must(r.Send(m))
		}
	}, func(rank) {})
}

func TestALateCancelDoesNotWaitForAClaimedMessage(t *testing.T) {
	const size = 1 << 20
	var state sync.Map
	away(t, 1, func(r rank) {
		if r.Rank() == 0 {
			state.Store(r, r.Isend(out(pattern(size, 4), 1, 0)))
		} else {
			m, err := r.Mprobe(0, 0, nil)
			r.must(err)
			state.Store(r, m)
		}
		r.meet()
	}, func(r rank) {
		request, _ := state.Load(r)
		r.must(errors.Join(request.(progress.Request).Cancel(), request.(progress.Request).Wait(nil)))
	}, func(r rank) {
		if m, _ := state.Load(r); r.Rank() == 1 {
			got := make([]byte, size)
			if r.must(m.(*protocol.Message).Recv(in(got, 0, 0), nil)); !bytes.Equal(got, pattern(size, 4)) {
				r.t.Error("wrong data")
			}
		}
	})
}

func TestAFloodStaysWithinTheBudget(t *testing.T) {
	s := settings.Default()
	s.EagerBudget = 64 << 10
	const early, size = 200, 1000 // enough to pass the budget
	count := 20_000
	if testing.Short() {
		count = 2000
	}
	ranks(t, 2, s, func(r rank) {
		if r.Rank() == 0 {
			requests := make([]progress.Request, count)
			for i := range requests {
				if requests[i] = r.Isend(out(pattern(size, i), 1, i)); i == early {
					r.meet() // From here on, the sender has heard of the budget.
					r.meet()
				}
			}
			r.meet()
			eager := progress.TestSome(requests, count, func(int, *progress.Status, error) {})
			if eager > early+1 {
				r.t.Errorf("%d of %d messages were sent eagerly", eager, count)
			}
			r.meet()
			progress.WaitAll(requests, func(_ int, _ *progress.Status, err error) {
				if err != nil {
					r.t.Error(err)
				}
			})
			return
		}
		for range 4 {
			r.meet()
		}
		got := make([]byte, size)
		for i := count - 1; i >= 0; i-- {
			if r.must(r.Recv(in(got, 0, i), nil)); !bytes.Equal(got, pattern(size, i)) {
				r.t.Fatalf("message %d is wrong", i)
			}
		}
	})
}

func TestSleepersAreWoken(t *testing.T) {
	pair(t, func(r rank) {
		const waiters = 5
		if r.Rank() == 0 {
			for tag := range 3 * waiters {
				time.Sleep(time.Duration(tag%4) * time.Millisecond)
				r.must(r.Send(out(nil, 1, tag)))
			}
			return
		}
		var wg sync.WaitGroup
		for tag := range 3 * waiters {
			wg.Go(func() {
				request := r.Irecv(in(nil, 0, tag))
				switch tag % 3 {
				case 0:
					<-request.Done()
				case 1:
					_ = progress.Await(r.t.Context(), []progress.Request{request}, 1)
				}
				if err := request.Wait(nil); err != nil {
					r.t.Error(err)
				}
			})
		}
		wg.Wait()
	})
}

func TestEachMessageAnswersOneOfManyMatchedProbes(t *testing.T) {
	const probes = 100
	pair(t, func(r rank) {
		if r.Rank() == 0 {
			r.meet()
			for i := range probes {
				r.must(r.Send(out(nil, 1, i/2)))
			}
			return
		}
		var probing sync.WaitGroup
		for i := range probes {
			probing.Go(func() {
				m, err := r.Mprobe([]int{0, protocol.AnySource}[i%2], i/2, nil)
				if err == nil {
					err = m.Recv(in(nil, 0, 0), nil)
				}
				if err != nil {
					r.t.Error(err)
				}
			})
		}
		r.meet()
		probing.Wait()
	})
}

func TestAwaitExpires(t *testing.T) {
	pair(t, func(r rank) {
		request := r.Irecv(in(nil, 1-r.Rank(), 0))
		ctx, stop := context.WithTimeout(context.Background(), 5*time.Millisecond)
		defer stop()
		if err := progress.Await(ctx, []progress.Request{request}, 1); !errors.Is(err, context.DeadlineExceeded) {
			r.t.Errorf("got %v", err)
		}
		r.meet()
		r.must(errors.Join(r.Send(out(nil, 1-r.Rank(), 0)), request.Wait(nil)))
	})
}

func TestAnAttachedBuffer(t *testing.T) {
	const size = 3 << 20
	pair(t, func(r rank) {
		if r.Rank() == 1 {
			r.meet()
			r.must(errors.Join(r.Recv(in(make([]byte, size), 0, 0), nil), r.Recv(in(make([]byte, size), 0, 0), nil)))
			return
		}
		m := out(pattern(size, 0), 1, 0)
		m.Mode, m.AttachedBuffer = protocol.Buffered, &protocol.AttachedBuffer{Limit: size + 100, Overhead: 100}
		r.must(r.Send(m))
		r.wants(r.Send(m), errclass.Buffer)
		r.meet()
		r.must(r.FlushBuffer(m.AttachedBuffer).Wait(nil))
		r.must(r.Send(m))
	})
}

// A rank can learn that its message was received without polling, as from a barrier in shared memory.
func TestAnAttachedBufferRegainsWhatWasReceived(t *testing.T) {
	const size = 1 << 20
	received := make(chan struct{})
	jobtest.Run(t, jobtest.Shared.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		r := rank{e.NewContext(int(e.Self()), group.Range(0, 2), protocol.WorldID, nil), t}
		m := out(pattern(size, 0), 1, 0)
		m.Mode, m.AttachedBuffer = protocol.Buffered, &protocol.AttachedBuffer{Limit: size}
		defer func() {
			if r.Rank() == 0 {
				close(received)
			}
		}()
		for range 16 { // enough for some to be copied by the kernel
			if r.Rank() == 0 {
				r.must(r.Send(m))
				received <- struct{}{}
			} else {
				r.must(r.Recv(in(make([]byte, size), 0, 0), nil))
				<-received
			}
		}
	})
}

func TestALostPeerFailsItsOperations(t *testing.T) {
	away(t, 1, func(rank) {}, func(r rank) {
		m := out(nil, 1, 0)
		m.Mode = protocol.Synchronous
		send, recv := r.Isend(m), r.Irecv(in(nil, 1, 0))
		r.Engine().Do(func(l progress.Locked) { r.Engine().Locked(l).Peer(1).Lose(fmt.Errorf("killed")) })
		for _, err := range []error{send.Wait(nil), recv.Wait(nil), r.Send(m), r.Recv(in(nil, 1, 0), nil), r.Probe(1, 0, nil)} {
			r.wants(err, errclass.ProcFailed)
		}
	}, func(rank) {})
}

// Shared memory passes its chunks back and forth, and none may get stranded.
func TestTrafficThatChangesDirection(t *testing.T) {
	pair(t, func(r rank) {
		rng := rand.New(rand.NewPCG(1, 1))
		buf := make([]byte, 2<<20)
		for range 200 {
			sender, size, count := rng.IntN(2), 1+rng.IntN(len(buf)), 1
			if rng.IntN(2) == 0 {
				size, count = 1000, rng.IntN(100)
			}
			for range count {
				if r.Rank() == sender {
					r.must(r.Send(out(buf[:size], 1-sender, 0)))
				} else {
					r.must(r.Recv(in(buf, sender, 0), nil))
				}
			}
		}
	})
}
