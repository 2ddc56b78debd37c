package partitioned_test

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/protocol/partitioned"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startSend starts to send data in n partitions.
func startSend(t *testing.T, c *protocol.Context, data []byte, n, dest int) *partitioned.Send {
	var parts []datatype.Buffer
	for part := range slices.Chunk(data, len(data)/n) {
		parts = append(parts, datatype.Bytes(part))
	}
	s, err := partitioned.NewSend(c, parts, dest, 5)
	must(t, err)
	must(t, s.Request.Start())
	return s
}

func startRecv(t *testing.T, c *protocol.Context, data []byte, n, source int) *partitioned.Recv {
	r, err := partitioned.NewRecv(c, datatype.Bytes(data), n, source, 5)
	must(t, err)
	must(t, r.Request.Start())
	return r
}

func arrived(t *testing.T, r *partitioned.Recv, partition int) bool {
	yes, err := r.Arrived(partition)
	must(t, err)
	return yes
}

// Three partitions are sent and two received, so the middle one is in both.
func TestPartitionsArriveAsTheyAreReadyInEveryRound(t *testing.T) {
	jobtest.Each(t, []int{2}, func(t *testing.T, e *protocol.Engine) {
		c, data, rounds := comm.World(e).P2P, make([]byte, 6), []string{"abcdef", "ghijkl"}
		if c.Rank() == 0 {
			s := startSend(t, c, data, 3, 1)
			for _, text := range rounds {
				if !s.Request.Active() {
					must(t, s.Request.Start())
				}
				copy(data, text)
				must(t, s.Ready(2, 1))
				must(t, c.Recv(&protocol.Incoming{Source: 1}, new(progress.Status)))
				must(t, s.Ready(0))
				must(t, s.Request.Wait(nil))
			}
			return
		}
		r := startRecv(t, c, data, 2, 0)
		for _, text := range rounds {
			if !r.Request.Active() {
				must(t, r.Request.Start())
			}
			for !arrived(t, r, 1) {
				runtime.Gosched()
			}
			if arrived(t, r, 0) || string(data[3:]) != text[3:] {
				t.Errorf("with only the second half sent, got %q, and the first half arrived: %t", data[3:], arrived(t, r, 0))
			}
			must(t, c.Send(&protocol.Outgoing{Dest: 0}))
			var status progress.Status
			must(t, r.Request.Wait(&status))
			if string(data) != text || status.Source != 0 || status.Tag != 5 || status.Size != 6 || !arrived(t, r, 0) {
				t.Errorf("got %q with %+v", data, status)
			}
		}
	})
}

func TestTransfersMatchInTheOrderOfTheirCreation(t *testing.T) {
	jobtest.Each(t, []int{2}, func(t *testing.T, e *protocol.Engine) {
		c := comm.World(e).P2P
		long, short := bytes.Repeat([]byte("long"), 200_000), []byte("short!")
		if c.Rank() == 0 {
			first, second := startSend(t, c, long, 2, 1), startSend(t, c, short, 2, 1)
			must(t, errors.Join(second.Ready(0, 1), second.Request.Wait(nil), first.Ready(1, 0), first.Request.Wait(nil)))
			return
		}
		a, b := make([]byte, len(long)), make([]byte, len(short))
		first, second := startRecv(t, c, a, 5, 0), startRecv(t, c, b, 1, 0)
		must(t, errors.Join(second.Request.Wait(nil), first.Request.Wait(nil)))
		if !bytes.Equal(a, long) || !bytes.Equal(b, short) {
			t.Errorf("got %q... and %q", a[:8], b)
		}
	})
}

func TestMisuseIsRefused(t *testing.T) {
	jobtest.Each(t, []int{1}, func(t *testing.T, e *protocol.Engine) {
		want := func(class errclass.Class, err error) {
			t.Helper()
			if errclass.Of(err) != class {
				t.Errorf("got %v, want %v", err, class)
			}
		}
		c, room := comm.World(e).P2P, make([]byte, 3)
		_, err := partitioned.NewRecv(c, datatype.Bytes(room), 1, protocol.AnySource, 5)
		want(errclass.Rank, err)
		s, r := startSend(t, c, []byte("abcd"), 2, 0), startRecv(t, c, room, 1, 0)
		_, err = r.Arrived(1)
		want(errclass.Arg, err)
		want(errclass.Arg, s.Ready(2))
		want(errclass.Arg, s.Ready(0, 0))
		want(errclass.Success, s.Ready(1))
		want(errclass.Truncate, r.Request.Wait(nil))
		want(errclass.Success, s.Request.Wait(nil))
		want(errclass.Request, s.Ready(0))
	})
}
