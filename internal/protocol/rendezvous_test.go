package protocol_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/memory/memorytest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func worldOf(t *testing.T, e *protocol.Engine) rank {
	return rank{e.NewContext(int(e.Self()), group.Range(0, 2), protocol.WorldID, nil), t}
}

func TestRendezvousOverALateAndFailingNetwork(t *testing.T) {
	const rounds, burst, size = 30, 6, 300 << 10
	network := &memorytest.Network{FailEvery: 4}
	jobtest.Run(t, jobtest.RDMA(network).Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		r := worldOf(t, e)
		for round := range rounds {
			var buffers [burst][]byte
			var requests [burst]progress.Request
			for i := range burst {
				if buffers[i] = make([]byte, size+i); r.Rank() == 1 {
					requests[i] = r.Irecv(in(buffers[i], 0, i))
				} else if copy(buffers[i], pattern(size+i, round+i)); round%2 == 1 {
					requests[i] = r.Isend(out(buffers[i], 1, i))
				} else {
					r.must(r.Send(out(buffers[i], 1, i)))
					clear(buffers[i])
				}
			}
			for i, request := range requests {
				if r.must(request.Wait(nil)); r.Rank() == 1 && !bytes.Equal(buffers[i], pattern(size+i, round+i)) {
					t.Fatalf("message %d of round %d is wrong", i, round)
				}
				clear(buffers[i])
			}
		}
	})
	if c := network.Counts(); c.Gets == 0 || c.Failed == 0 || c.Refused != 0 || c.InFlight != 0 || c.Registered != 0 {
		t.Errorf("the network counts %+v", c)
	}
}

func TestACancelledSendClosesItsBuffer(t *testing.T) {
	network := new(memorytest.Network)
	jobtest.Run(t, jobtest.RDMA(network).Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		r := worldOf(t, e)
		if r.Rank() == 0 {
			request := r.Isend(out(pattern(1<<20, 0), 1, 0))
			before := network.Counts().Registered
			r.must(request.Cancel())
			if r.wants(request.Wait(nil), errclass.Cancelled); before != 1 || network.Counts().Registered != 0 {
				t.Errorf("%d regions were open before, and now the network counts %+v", before, network.Counts())
			}
		}
		r.meet()
	})
}

func TestAFailedReceiveWaitsForItsGet(t *testing.T) {
	const size = 1 << 20
	cause := errors.New("the test says so")
	for name, fail := range map[string]func(*protocol.Engine){
		"lost":        func(e *protocol.Engine) { e.Do(func(l progress.Locked) { e.Locked(l).Peer(0).Lose(cause) }) },
		"interrupted": func(e *protocol.Engine) { e.Interrupt(cause) },
	} {
		t.Run(name, func(t *testing.T) {
			network := new(memorytest.Network)
			network.Pause(true)
			jobs := jobtest.RDMA(network).Start(t, 2, settings.Default())
			sender, receiver := worldOf(t, jobs[0].Engine), worldOf(t, jobs[1].Engine)
			send := sender.Isend(out(pattern(size, 0), 1, 0))
			receive := receiver.Irecv(in(make([]byte, size), 0, 0))
			for network.Counts().InFlight == 0 {
				_, _ = receive.Test(nil)
			}
			time.AfterFunc(20*time.Millisecond, func() { network.Pause(false) })
			fail(jobs[1].Engine)
			if err := receive.Wait(nil); !errors.Is(err, cause) || network.Counts().InFlight != 0 {
				t.Errorf("the receive ended with %v, and the network counts %+v", err, network.Counts())
			}
			jobs[0].Interrupt(cause)
			if err := send.Wait(nil); !errors.Is(err, cause) || network.Counts().Registered != 0 {
				t.Errorf("the send ended with %v, and the network counts %+v", err, network.Counts())
			}
			for _, j := range jobs {
				_ = j.Finalize() // It reports the interruption.
			}
		})
	}
}
