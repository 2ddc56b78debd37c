package job_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func alone() []*job.Job {
	s := settings.Default()
	s.Iface = jobtest.Loopback
	return job.InProcess(1, s)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// greet swaps addresses over conn, and then a message with the process at its other end.
func greet(t *testing.T, e *protocol.Engine, conn net.Conn, say, hear string) {
	defer conn.Close()
	j := job.Of(e)
	address, err := j.Listen(false)
	must(t, err)
	_, err = conn.Write(address)
	must(t, err)
	_, err = io.ReadFull(conn, address)
	must(t, err)
	peer, err := j.AddPeer(address)
	must(t, err)

	c := e.NewContext(0, group.Of(peer), protocol.WorldID, nil)
	got := make([]byte, len(hear))
	out := protocol.Outgoing{Data: datatype.Bytes([]byte(say)), Mode: protocol.Synchronous}
	must(t, c.Sendrecv(&out, &protocol.Incoming{Data: datatype.Bytes(got)}, nil))
	if string(got) != hear {
		t.Errorf("heard %q", got)
	}
}

func TestSeparateJobsMeetAtAPort(t *testing.T) {
	server, client := alone(), alone()
	port, err := server[0].OpenPort(false)
	must(t, err)
	var both sync.WaitGroup
	both.Go(func() {
		jobtest.Run(t, server, func(e *protocol.Engine) {
			conn, err := port.Accept(t.Context())
			must(t, err)
			greet(t, e, conn, "welcome", "thanks")
		})
	})
	jobtest.Run(t, client, func(e *protocol.Engine) {
		conn, err := job.Of(e).DialPort(t.Context(), port.Name())
		must(t, err)
		greet(t, e, conn, "thanks", "welcome")
	})
	both.Wait()
	if job.Of(server[0].Engine) != nil {
		t.Error("a finalised job is still listed")
	}
}

func TestBadAddressesAreRefused(t *testing.T) {
	jobtest.Run(t, alone(), func(e *protocol.Engine) {
		j := job.Of(e)
		if _, err := j.AddPeer([]byte("hello")); !errors.Is(err, errclass.Arg) {
			t.Errorf("a bad address: %v", err)
		}
		if _, err := j.DialPort(t.Context(), "hello"); !errors.Is(err, errclass.Port) {
			t.Errorf("a bad port: %v", err)
		}
	})
}

func TestEveryProtocolCrossesTCP(t *testing.T) {
	for _, fabric := range []jobtest.Fabric{jobtest.Hosts, jobtest.TCP} {
		t.Run(fabric.Name, func(t *testing.T) {
			const ranks = 4
			jobtest.Run(t, fabric.Start(t, ranks, settings.Default()), func(e *protocol.Engine) {
				rank := int(e.Self())
				c := e.NewContext(rank, group.Range(0, ranks), protocol.WorldID, nil)
				next, previous := (rank+1)%ranks, (rank+ranks-1)%ranks
				for _, size := range []int{0, 1, 5000, 32<<10 + 1, 1<<20 + 1, 9 << 20} {
					payload := func(of int) string { return strings.Repeat(string(rune('a'+of))+"-twelve-byte", size/13+1)[:size] }
					got := make([]byte, size)
					out := protocol.Outgoing{Data: datatype.Bytes([]byte(payload(rank))), Dest: next}
					must(t, c.Sendrecv(&out, &protocol.Incoming{Data: datatype.Bytes(got), Source: previous}, nil))
					if string(got) != payload(previous) {
						t.Errorf("rank %d: %d bytes arrived changed", rank, size)
					}
				}
			})
		})
	}
}
