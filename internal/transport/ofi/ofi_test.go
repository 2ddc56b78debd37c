package ofi_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/ofi"
	"github.com/covey-mpi/covey/internal/transport/ofi/ofitest"
)

func random(seed, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(n)}).Read(b)
	return b
}

func TestLongMessagesAreReadOrElseCopied(t *testing.T) {
	const long = 1<<20 + 3
	for _, test := range []struct {
		maxRegion, read, notices int
		survive                  bool
	}{{read: 3 * long}, {maxRegion: long - 1, notices: 1}, {survive: true}} {
		library, s := &ofitest.Library{MaxRegion: test.maxRegion}, settings.Default()
		var notices atomic.Int32
		s.Survive = test.survive
		ends := jobtest.OFI(t, library, ofitest.Device, ofi.Config{Size: 2, Notice: func(string) { notices.Add(1) }})
		jobtest.Run(t, jobtest.OverOFI(ends, s), func(e *protocol.Engine) {
			c := e.NewContext(int(e.Self()), group.Range(0, 2), protocol.JobID, nil)
			var err error
			for i, got := 0, make([]byte, long); i < 3 && err == nil; i++ {
				if e.Self() == 0 {
					err = c.Send(&protocol.Outgoing{Data: datatype.Bytes(random(i, long)), Dest: 1})
				} else if err = c.Recv(&protocol.Incoming{Data: datatype.Bytes(got)}, nil); !bytes.Equal(got, random(i, long)) {
					t.Errorf("%+v: message %d differs", test, i)
				}
			}
			if err != nil || e.Self() == 0 && library.Exposed() != 0 {
				t.Errorf("%+v: %v, and %d regions stay open", test, err, library.Exposed())
			}
		})
		if got := ends[1].Statistics(); got.Read != test.read || int(notices.Load()) != test.notices {
			t.Errorf("%+v: %+v, with %d notices", test, got, notices.Load())
		}
	}
}

// A recorder keeps what a transport reports.
type recorder struct {
	transport.Receiver
	frames int
	lost   error
}

func (r *recorder) Deliver(group.Proc, *transport.Header, []byte) bool { r.frames++; return true }
func (r *recorder) Lost(_ group.Proc, cause error)                     { r.lost = cause }
func (*recorder) Wake()                                                {}

func start(t *testing.T, ends ...*ofi.Transport) (all []*recorder) {
	for _, end := range ends {
		all = append(all, new(recorder))
		end.Start(all[len(all)-1])
		t.Cleanup(func() { end.Close() })
	}
	return all
}

func pollUntil(t *testing.T, end *ofi.Transport, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); end.Poll() {
		if time.Now().After(deadline) {
			t.Fatal("no progress")
		}
	}
}

func TestAccessesAgainstAModel(t *testing.T) {
	const size, longestRegion = 1 << 20, 600_000
	library := new(ofitest.Library)
	ends := jobtest.OFI(t, library, ofitest.Device, ofi.Config{Size: 2})
	start(t, ends...)
	exposed, model, rng := make([]byte, size), make([]byte, size), rand.New(rand.NewPCG(5, 6))
	key, err := ends[1].Register(memory.AllPeers, exposed)
	if library.MaxRegion = longestRegion; err != nil {
		t.Fatal(err)
	}
	finish := func(pending memory.Pending, err error) error {
		for done := err != nil; !done; {
			done, err = pending.Test()
		}
		return err
	}
	for i := range 200 {
		n := 1 + rng.IntN(size>>rng.IntN(12))
		at, got := memory.Remote{Peer: 1, Key: key, Offset: rng.IntN(size - n + 1)}, make([]byte, n)
		if want := model[at.Offset:][:n]; i%2 == 0 {
			copy(want, random(i, n))
			err = finish(ends[0].Put(at, want))
		} else if err = finish(ends[0].Get(got, at)); !bytes.Equal(got, want) {
			t.Fatalf("a get of %d bytes differs", n)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	word, old := memory.Remote{Peer: 1, Key: key, Offset: 16}, [3]uint64{}
	first := binary.NativeEndian.Uint64(model[16:])
	binary.NativeEndian.PutUint64(model[16:], 9)
	err = errors.Join(finish(ends[0].FetchAdd(word, 5, &old[0])), finish(ends[0].CompareAndSwap(word, first, 8, &old[1])),
		finish(ends[0].CompareAndSwap(word, first+5, 9, &old[2])))
	if err != nil || old != [3]uint64{first, first + 5, first + 5} {
		t.Errorf("the atomics on %d found %d: %v", first, old, err)
	}
	if s := ends[0].Statistics(); s.Staged == 0 || s.Read == 0 || s.Written == 0 {
		t.Errorf("some way was not taken: %+v", s)
	}
	ends[1].Deregister(key)
	if finish(ends[0].Put(memory.Remote{Peer: 1, Key: key}, random(1, 50_000))) == nil || !bytes.Equal(exposed, model) {
		t.Error("a put reached memory that was deregistered")
	}
}

func TestPacketsOfOtherJobsAreDropped(t *testing.T) {
	library := new(ofitest.Library)
	ends := jobtest.OFI(t, library, ofitest.Device, ofi.Config{Size: 2})
	got := start(t, ends...)
	for n := range 100 {
		library.Forge(0, make([]byte, n))
	}
	link := ends[1].Link(0)
	link.Send(&transport.Header{}, nil)
	pollUntil(t, ends[0], func() bool { return got[0].frames > 0 })
	for range 1000 {
		ends[0].Poll()
	}
	if got[0].frames != 1 || got[0].lost != nil {
		t.Errorf("%+v", got[0])
	}
}

func TestAPeerOutOfReachIsLost(t *testing.T) {
	library, other := new(ofitest.Library), ofitest.Device
	other.Provider = "cxi"
	gone, unlike := jobtest.OFI(t, library, ofitest.Device, ofi.Config{Size: 1})[0], jobtest.OFI(t, library, other, ofi.Config{Size: 1})[0]
	goneAddress := gone.Address()
	start(t, gone, unlike)
	gone.Close()
	for want, address := range map[string][]byte{
		ofitest.ErrUnreachable.Error(): goneAddress, "it uses the provider cxi": unlike.Address(), "malformed": {1}, "published no address": nil,
	} {
		end, err := ofi.Open(library, ofitest.Device, ofi.Config{Size: 2, Address: func(group.Proc) ([]byte, error) {
			if address == nil {
				return nil, errors.New("not found")
			}
			return address, nil
		}})
		if err != nil {
			t.Fatal(err)
		}
		got, link := start(t, end)[0], end.Link(1)
		link.Send(&transport.Header{}, nil)
		pollUntil(t, end, func() bool { return got.lost != nil })
		if !strings.Contains(got.lost.Error(), want) || !link.Flush() {
			t.Errorf("got %v, want %s", got.lost, want)
		}
	}
}

func TestAStoppedPeerLeavesRoomForOthers(t *testing.T) {
	ends := jobtest.OFI(t, new(ofitest.Library), ofitest.Device, ofi.Config{Size: 3})
	got := start(t, ends...)
	stopped, live, payload := ends[0].Link(1), ends[0].Link(2), make([]byte, 10_000)
	sent := 0
	pollUntil(t, ends[2], func() bool {
		ends[0].Poll()
		if stopped.Send(&transport.Header{}, payload); live.Send(&transport.Header{}, payload) {
			sent++
		}
		return got[2].frames > 1000
	})
	if held, _ := stopped.Counts(); held > 40 {
		t.Errorf("a peer that does not poll was sent %d frames, beside %d to the other", held, sent)
	}
}

func TestSilenceIsReportedAndThenEnds(t *testing.T) {
	for _, what := range []string{"an answer", "a missing packet"} {
		library, notices := new(ofitest.Library), make(chan string, 2)
		ends := jobtest.OFI(t, library, ofitest.Device, ofi.Config{Size: 2, Patience: 20 * time.Millisecond, Notice: func(text string) { notices <- text }})
		got, link, waiter := start(t, ends...), ends[0].Link(1), 0
		if library.Stalled.Store(what == "an answer"); what == "a missing packet" {
			link.Send(&transport.Header{}, nil)
			pollUntil(t, ends[1], func() bool { return got[1].frames == 1 && link.Flush() })
			library.LosesInjected.Store(1)
			waiter = 1
		}
		link.Send(&transport.Header{}, nil)
		pollUntil(t, ends[waiter], func() bool { return got[waiter].lost != nil })
		if lost := got[waiter].lost.Error(); !strings.HasPrefix(lost, what+" has not come") || len(notices) == 0 {
			t.Errorf("with %d notices: %s", len(notices), lost)
		}
	}
}
