package tcp

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A directory is a directory of one job.
type directory struct {
	mu        sync.Mutex
	addresses []Address
	lookups   int
}

func (b *directory) Address(_ context.Context, peer group.Proc) (Address, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lookups++
	return b.addresses[peer], nil
}

func (b *directory) Proc(_ context.Context, name Name) (group.Proc, error) {
	if name.Rank < 0 || int(name.Rank) >= len(b.addresses) {
		return 0, fmt.Errorf("no rank %d", name.Rank)
	}
	return group.Proc(name.Rank), nil
}

// transports returns n that listen, each configured by adjust if it is not nil.
func transports(t testing.TB, n int, adjust func(*Config)) ([]*Transport, *directory) {
	b := &directory{addresses: make([]Address, n)}
	all := make([]*Transport, n)
	for i := range all {
		config := Config{Self: Name{7, int32(i)}, Host: func() uint64 { return 1 }, Directory: b, Iface: "lo,lo0"}
		if adjust != nil {
			adjust(&config)
		}
		all[i] = New(config)
		address, err := all[i].Listen(false)
		must(t, err)
		b.addresses[i] = address
	}
	return all, b
}

// An end is a transport and what it has received.
type end struct {
	*Transport
	frames map[group.Proc][][]byte
	lost   map[group.Proc]error
	woken  chan struct{}
}

func (e *end) Deliver(from group.Proc, _ *transport.Header, payload []byte) bool {
	e.frames[from] = append(e.frames[from], bytes.Clone(payload))
	return true
}
func (e *end) Place(group.Proc, *transport.Header) []byte     { return nil }
func (e *end) Placed(group.Proc, *transport.Header, int) bool { return true }
func (e *end) Lost(peer group.Proc, cause error)              { e.lost[peer] = cause }

func (e *end) Wake() {
	select {
	case e.woken <- struct{}{}:
	default:
	}
}

func (e *end) say(t testing.TB, to group.Proc, text string) {
	t.Helper()
	if !e.Link(to).Send(&transport.Header{}, []byte(text)) {
		t.Fatal("the link has no room")
	}
}

type ends []*end

func start(t testing.TB, n int, adjust func(*Config)) (ends, *directory) {
	all, b := transports(t, n, adjust)
	var started ends
	for _, tr := range all {
		e := &end{tr, map[group.Proc][][]byte{}, map[group.Proc]error{}, make(chan struct{}, 1)}
		e.Start(e)
		t.Cleanup(func() { must(t, e.Close()) })
		started = append(started, e)
	}
	return started, b
}

// until polls every end until done.
func (all ends) until(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); {
		moved := false
		for _, e := range all {
			moved = e.Poll() || moved
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		if !moved {
			time.Sleep(50 * time.Microsecond)
		}
	}
}

// exchange sends a frame from one end to another, and sees that it arrives.
func (all ends) exchange(t testing.TB, from, to group.Proc) {
	t.Helper()
	before := len(all[to].frames[from])
	all[from].say(t, to, "hello")
	all.until(t, "a frame", func() bool { return len(all[to].frames[from]) > before || all[from].lost[to] != nil })
	must(t, all[from].lost[to])
}

// failure sends a frame that cannot arrive, and returns the reason given.
func (all ends) failure(t testing.TB, from, to group.Proc) string {
	t.Helper()
	all[from].say(t, to, "hello")
	all.until(t, "the loss", func() bool { return all[from].lost[to] != nil })
	return all[from].lost[to].Error()
}

// serve runs a server that is no part of the job, until the test ends.
func serve(t testing.TB, handle func(net.Conn)) netip.AddrPort {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() { conn.Close() })
			go handle(conn)
		}
	}()
	return l.Addr().(*net.TCPAddr).AddrPort()
}
