package transport_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
	"github.com/covey-mpi/covey/internal/transport/ofi"
	"github.com/covey-mpi/covey/internal/transport/ofi/ofitest"
	"github.com/covey-mpi/covey/internal/transport/tcp"
)

type directory []tcp.Address

func (d directory) Address(_ context.Context, p group.Proc) (tcp.Address, error) { return d[p], nil }
func (d directory) Proc(_ context.Context, n tcp.Name) (group.Proc, error) {
	return group.Proc(n.Rank), nil
}

func overTCP(plaintext bool) func(*testing.T, int) []transport.Transport {
	return func(t *testing.T, n int) (all []transport.Transport) {
		addresses := make(directory, n)
		for i := range n {
			end := tcp.New(tcp.Config{
				Self: tcp.Name{Job: 1, Rank: int32(i)}, Host: func() uint64 { return 1 },
				Directory: addresses, Iface: jobtest.Loopback, Plaintext: plaintext,
			})
			var err error
			if addresses[i], err = end.Listen(false); err != nil {
				t.Fatal(err)
			}
			all = append(all, end)
		}
		return all
	}
}

var kinds = map[string]func(*testing.T, int) []transport.Transport{
	"inproc": func(_ *testing.T, n int) (all []transport.Transport) {
		world := inproc.NewWorld(0, n, false)
		for i := range group.Proc(n) {
			all = append(all, world.Transport(i))
		}
		return all
	},
	"shm": func(t *testing.T, n int) (all []transport.Transport) {
		for _, end := range jobtest.SharedMemory(t, n) {
			all = append(all, end)
		}
		return all
	},
	"tcp": overTCP(true),
	"tls": overTCP(false),
	"ofi": func(t *testing.T, n int) (all []transport.Transport) {
		ends := jobtest.Libfabric(t, n)
		if ends == nil {
			ends = jobtest.OFI(t, new(ofitest.Library), ofitest.Device, ofi.Config{Size: n})
		}
		for _, end := range ends {
			all = append(all, end)
		}
		return all
	},
}

type frame struct {
	header  transport.Header
	payload []byte
}

// An end is a transport with a record of what it has received.
type end struct {
	transport.Transport
	t      *testing.T
	links  map[group.Proc]transport.Link
	frames map[group.Proc][]frame
	woken  chan struct{}
}

func (e *end) Deliver(from group.Proc, h *transport.Header, payload []byte) bool {
	e.frames[from] = append(e.frames[from], frame{*h, bytes.Clone(payload)})
	return len(payload)%3 != 0
}
func (e *end) Place(group.Proc, *transport.Header) []byte     { return nil }
func (e *end) Placed(group.Proc, *transport.Header, int) bool { return true }
func (e *end) Lost(p group.Proc, cause error)                 { e.t.Errorf("lost %d: %v", p, cause) }

func (e *end) Wake() {
	select {
	case e.woken <- struct{}{}:
	default:
	}
}

func (e *end) link(p group.Proc) transport.Link {
	if e.links[p] == nil {
		e.links[p] = e.Link(p)
	}
	return e.links[p]
}

const patience = 30 * time.Second

func (e *end) awaitWake() {
	e.t.Helper()
	select {
	case <-e.woken:
	case <-time.After(patience):
		e.t.Fatal("it was not woken")
	}
}

func eachKind(t *testing.T, n int, f func(t *testing.T, ends []*end, until func(func() bool))) {
	for name, connect := range kinds {
		t.Run(name, func(t *testing.T) {
			var ends []*end
			for _, tr := range connect(t, n) {
				e := &end{tr, t, map[group.Proc]transport.Link{}, map[group.Proc][]frame{}, make(chan struct{}, 1)}
				e.Start(e)
				defer e.Close()
				ends = append(ends, e)
			}
			f(t, ends, func(done func() bool) {
				t.Helper()
				for deadline := time.Now().Add(patience); !done(); {
					moved := false
					for _, e := range ends {
						moved = e.Poll() || moved
					}
					if !moved {
						time.Sleep(20 * time.Microsecond)
					}
					if time.Now().After(deadline) {
						t.Fatal("no progress")
					}
				}
			})
		})
	}
}

func random(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(rng.Uint32())}).Read(b)
	return b
}

func TestFramesArriveWholeAndInOrder(t *testing.T) {
	const senders = 20 // More than shared memory watches at once.
	eachKind(t, senders+1, func(t *testing.T, ends []*end, until func(func() bool)) {
		rng := rand.New(rand.NewPCG(1, 2))
		sent := map[group.Proc][]frame{}
		for range 3000 {
			from := group.Proc(1 + rng.IntN(1+rng.IntN(senders)))
			link := ends[from].link(0)
			f := frame{
				transport.Header{Stamp: rng.Uint64(), Context: rng.Uint32(), Source: -rng.Int32(), Tag: rng.Int32(), ID: rng.Uint32(), Kind: 0xFFFF, Op: 1, Flags: 3},
				random(rng, min(link.Limits().Frame, rng.IntN(1<<rng.IntN(17)+1))),
			}
			if sent[from] = append(sent[from], f); rng.IntN(2) == 0 || len(f.payload) == 0 {
				until(func() bool { return link.Send(&f.header, f.payload) })
				continue
			}
			var room []byte
			until(func() bool { room = link.Reserve(len(f.payload)); return room != nil })
			copy(room, f.payload)
			link.Commit(&f.header)
		}
		for from, want := range sent {
			until(func() bool { return len(ends[0].frames[from]) >= len(want) })
			for i, got := range ends[0].frames[from] {
				if got.header != want[i].header || !bytes.Equal(got.payload, want[i].payload) {
					t.Fatalf("frame %d from %d: got %+v with %d bytes, want %+v with %d", i, from, got.header, len(got.payload), want[i].header, len(want[i].payload))
				}
			}
		}
	})
}

func TestAStreamComesInWholeGrains(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, ends []*end, until func(func() bool)) {
		want := random(rand.New(rand.NewPCG(3, 4)), 5<<20+7)
		var got []byte
		taken := 0
		until(func() bool {
			if taken < len(want) {
				taken += ends[1].link(0).Stream(&transport.Header{ID: 9}, want[taken:])
			}
			for _, f := range ends[0].frames[1] {
				if f.header.ID != 9 || len(got)%transport.Grain != 0 {
					t.Fatalf("a piece under %+v starts at byte %d", f.header, len(got))
				}
				got = append(got, f.payload...)
			}
			delete(ends[0].frames, 1)
			return len(got) >= len(want)
		})
		if !bytes.Equal(got, want) {
			t.Error("the bytes differ")
		}
	})
}

func TestSleepersAreWoken(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, ends []*end, until func(func() bool)) {
		receiver, sender, link := ends[0], ends[1], ends[1].link(0)
		received := func(n int) func() bool { return func() bool { return len(receiver.frames[1]) == n } }
		link.Send(&transport.Header{}, nil)
		until(received(1))

		receiver.Arm()
		link.Send(&transport.Header{}, nil)
		link.Flush()
		receiver.awaitWake()
		receiver.Disarm()
		until(received(2))

		link.Send(&transport.Header{Flags: transport.Urgent}, nil)
		link.Flush()
		sender.WakePeers()
		receiver.awaitWake()
		until(received(3))

		payload, sent := make([]byte, link.Limits().Frame), 3
		for ; link.Send(&transport.Header{}, payload); sent++ {
			if sent > 1<<30/len(payload) {
				t.Fatal("the link takes a gigabyte with no back-pressure")
			}
		}
		sender.Arm()
		for !link.Send(&transport.Header{}, payload) {
			for deadline := time.Now().Add(patience); len(sender.woken) == 0 && time.Now().Before(deadline); {
				receiver.Poll()
				delete(receiver.frames, 1)
			}
			sender.awaitWake()
			sender.Arm()
			sender.Poll()
		}
		until(func() bool { // Or Close would wait for the rest to leave.
			delete(receiver.frames, 1)
			sentHere, deliveredHere := link.Counts()
			sentThere, deliveredThere := receiver.link(1).Counts()
			return sentHere+sentThere == deliveredHere+deliveredThere
		})
	})
}

func TestTalliesBalanceOnlyOnceAllIsDelivered(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, ends []*end, until func(func() bool)) {
		out, in := ends[1].link(0), ends[0].link(1)
		data, taken, got := make([]byte, 3<<20), 0, -1
		if !out.Send(&transport.Header{}, data[:1]) {
			t.Fatal("a new link has no room")
		}
		until(func() bool {
			if taken < len(data) {
				taken += out.Stream(&transport.Header{}, data[taken:])
			}
			for _, f := range ends[0].frames[1] {
				got += len(f.payload)
			}
			delete(ends[0].frames, 1)
			sentOut, deliveredOut := out.Counts()
			sentIn, deliveredIn := in.Counts()
			if balanced := sentOut+sentIn == deliveredOut+deliveredIn; balanced != (got == taken) {
				t.Fatalf("%d of %d bytes are delivered, and the tallies are %d+%d and %d+%d", got, taken, sentOut, sentIn, deliveredOut, deliveredIn)
			}
			return got == len(data)
		})
	})
}

func TestAnAbandonedFrameEarnsOneWakeUpAtMost(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, ends []*end, _ func(func() bool)) {
		receiver, sender, link := ends[0], ends[1], ends[1].link(0)
		if link.Limits().Coalesces {
			t.Skip("its peers notice unread frames themselves")
		}
		for payload := make([]byte, link.Limits().Frame); link.Send(&transport.Header{}, payload); {
		}
		sender.WakePeers()
		receiver.awaitWake()
		sender.WakePeers()
		select {
		case <-receiver.woken:
			t.Error("it was woken again, so two such ranks would keep each other awake")
		case <-time.After(50 * time.Millisecond):
		}
	})
}
