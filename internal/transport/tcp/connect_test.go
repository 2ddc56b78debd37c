package tcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/group"
)

func withSecret(c *Config) { c.Secret = []byte("known to the job") }

func TestNothingIsOpenedBeforeUse(t *testing.T) {
	all, b := start(t, 3, withSecret)
	all[0].Link(2)
	all.exchange(t, 0, 1)
	if got := []int{all[0].sockets, all[1].sockets, all[2].sockets}; !slices.Equal(got, []int{1, 1, 0}) {
		t.Errorf("sockets = %v", got)
	}
	if b.lookups != 1 {
		t.Errorf("%d addresses were looked up; with a secret only the client needs one", b.lookups)
	}
	for _, e := range all[:2] {
		for _, l := range e.links {
			if l.in.memory != nil || l.out.memory != nil {
				t.Error("an idle link holds a buffer")
			}
		}
	}
}

func TestSimultaneousConnectsLeaveOneConnection(t *testing.T) {
	const n = 8
	all, b := start(t, n, nil)
	for i := range b.addresses {
		b.addresses[i].Listeners = slices.Repeat(b.addresses[i].Listeners, 2)
	}
	for _, text := range []string{"first", "second"} {
		for from, e := range all {
			for to := range group.Proc(n) {
				if int(to) != from {
					e.say(t, to, text)
				}
			}
		}
	}
	for to, e := range all {
		for from := range group.Proc(n) {
			if int(from) != to {
				all.until(t, "both frames", func() bool { return len(e.frames[from]) == 2 })
				if got := string(bytes.Join(e.frames[from], nil)); got != "firstsecond" {
					t.Errorf("%d got %q from %d", to, got, from)
				}
			}
		}
		if e.sockets != n-1 || len(e.lost) > 0 {
			t.Errorf("%d has %d sockets, and lost %v", to, e.sockets, e.lost)
		}
	}
}

// refusing returns an address that the test holds and does not listen on.
func refusing(t *testing.T) netip.AddrPort {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	must(t, err)
	t.Cleanup(func() { unix.Close(fd) })
	ip := [4]byte{127, 0, 0, 1}
	must(t, unix.Bind(fd, &unix.SockaddrInet4{Addr: ip}))
	bound, err := unix.Getsockname(fd)
	must(t, err)
	return netip.AddrPortFrom(netip.AddrFrom4(ip), uint16(bound.(*unix.SockaddrInet4).Port))
}

func TestRaceFindsTheAddressThatWorks(t *testing.T) {
	all, b := start(t, 3, withSecret)
	useless := []netip.AddrPort{
		serve(t, func(net.Conn) {}),
		refusing(t),
		serve(t, func(c net.Conn) { _, _ = io.WriteString(c, "HTTP/1.1 400 Bad Request\r\n\r\n") }),
		b.addresses[2].Listeners[0],
	}
	b.addresses[1].Listeners = append(useless, b.addresses[1].Listeners...)
	all.exchange(t, 0, 1)
	if all[2].sockets != 0 {
		t.Error("the wrong rank kept a connection")
	}
}

func TestFailureListsEveryAddress(t *testing.T) {
	all, b := start(t, 3, nil)
	all[0].timeouts.reply = 2 * time.Second
	closed, silent, other := refusing(t), serve(t, func(net.Conn) {}), b.addresses[2].Listeners[0]
	b.addresses[1].Listeners = []netip.AddrPort{silent, closed, other}
	cause := all.failure(t, 0, 1)
	for _, want := range []string{
		closed.String() + ": connect: connection refused",
		silent.String() + ": it took the connection, and never answered",
		other.String() + ": another process answered",
	} {
		if !strings.Contains(cause, want) {
			t.Errorf("%q lacks %q", cause, want)
		}
	}
}

func TestAClientMustProveItsKey(t *testing.T) {
	for name, adjust := range map[string]func(*Config){"secret": withSecret, "fingerprints": nil} {
		t.Run(name, func(t *testing.T) {
			all, b := start(t, 2, adjust)
			// Another job with the same names, which has the right address to call.
			others, theirs := start(t, 2, func(c *Config) { c.Secret = []byte("another job") })
			theirs.addresses[1] = b.addresses[1]
			if cause := append(others, all...).failure(t, 0, 1); !strings.Contains(cause, "member") {
				t.Errorf("the cause is %q", cause)
			}
			if len(all[1].frames)+len(all[1].lost) > 0 {
				t.Errorf("the job noticed: %v, %v", all[1].frames, all[1].lost)
			}
			all.exchange(t, 0, 1)
		})
	}
}

func TestUnauthenticatedConnectionsDoNotDisturb(t *testing.T) {
	all, b := start(t, 2, withSecret)
	for i := range all[1].config.Quota.Handshakes + 20 {
		conn, err := net.Dial("tcp", b.addresses[1].Listeners[0].String())
		must(t, err)
		defer conn.Close()
		switch i {
		case 0:
			conn.Close()
		case 1:
			_, _ = conn.Write(bytes.Repeat([]byte{0xff}, 4096))
		case 2:
			_, _ = conn.Write([]byte{22, 3, 1, 2, 0, 1}) // the start of a TLS hello
		}
	}
	all.exchange(t, 0, 1)
	if all[1].sockets != 1 || len(all[1].lost) > 0 {
		t.Errorf("%d sockets; lost %v", all[1].sockets, all[1].lost)
	}
}

// An evictingDirectory has the client evicted during its first look-ups.
type evictingDirectory struct {
	Directory
	accepts   *gate
	evictions atomic.Int32
}

func (b *evictingDirectory) Proc(ctx context.Context, name Name) (group.Proc, error) {
	if b.evictions.Add(-1) < 0 {
		return b.Directory.Proc(ctx, name)
	}
	b.accepts.mu.Lock()
	defer b.accepts.mu.Unlock()
	b.accepts.evictable.Back().Value.(*permit).cancel()
	return 0, ctx.Err()
}

func TestAnEvictedMemberRedials(t *testing.T) {
	var evict *evictingDirectory
	all, b := start(t, 2, func(c *Config) {
		if c.Self.Rank == 1 {
			evict = &evictingDirectory{Directory: c.Directory}
			c.Directory = evict
		}
	})
	b.addresses[1].Listeners = b.addresses[1].Listeners[:1]
	evict.accepts = all[1].accepts
	evict.evictions.Store(5)
	all.exchange(t, 0, 1)
}

// tap puts a proxy before a rank. It returns a function that reports whether a dialler has sent a text through that.
func (b *directory) tap(t *testing.T, rank int) (shows func(text string) bool) {
	var mu sync.Mutex
	var seen []byte
	target := b.addresses[rank].Listeners[0]
	b.addresses[rank].Listeners = []netip.AddrPort{serve(t, func(caller net.Conn) {
		server, err := net.Dial("tcp", target.String())
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(caller, server) }()
		for chunk := make([]byte, 4096); err == nil; {
			n, errRead := caller.Read(chunk)
			mu.Lock()
			seen = append(seen, chunk[:n]...)
			mu.Unlock()
			_, err = server.Write(chunk[:n])
			err = errors.Join(err, errRead)
		}
	})}
	return func(text string) bool {
		mu.Lock()
		defer mu.Unlock()
		return bytes.Contains(seen, []byte(text))
	}
}

func TestOnlyPlaintextAtBothEndsShowsThePayload(t *testing.T) {
	for plainEnds := range int32(3) {
		all, b := start(t, 2, func(c *Config) { c.Plaintext = c.Self.Rank < plainEnds })
		shows := b.tap(t, 1)
		all.exchange(t, 0, 1)
		if shown := shows("hello"); shown != (plainEnds == 2) {
			t.Errorf("with %d plaintext ends, the payload shows: %v", plainEnds, shown)
		}
	}
}

func TestIPv6(t *testing.T) {
	all, b := start(t, 2, nil)
	b.addresses[1].Listeners = slices.DeleteFunc(slices.Clone(b.addresses[1].Listeners), func(a netip.AddrPort) bool { return a.Addr().Is4() })
	if len(b.addresses[1].Listeners) == 0 {
		t.Skip("loopback has no IPv6 address")
	}
	all.exchange(t, 0, 1)
}

func TestAPeerThatClosesIsLostAfterItsFrames(t *testing.T) {
	all, _ := start(t, 2, nil)
	all.exchange(t, 0, 1)
	all[1].say(t, 0, "never read")
	all[0].say(t, 1, "last")
	all[0].Link(1).Flush()
	must(t, all[0].Close())
	all[1:].until(t, "the loss", func() bool { return all[1].lost[0] != nil })
	if got := all[1].frames[0]; len(got) != 2 {
		t.Errorf("frames = %q", got)
	}
}

func TestPort(t *testing.T) {
	all, _ := start(t, 2, nil)
	port, err := all[0].OpenPort(false)
	must(t, err)

	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := all[1].DialPort(impatient, port.Name()); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with nobody accepting: %v", err)
	}
	go func() {
		if conn, err := all[1].DialPort(t.Context(), port.Name()+"\r\n"); err == nil {
			_, _ = io.WriteString(conn, "addresses")
			conn.Close()
		}
	}()
	conn, err := port.Accept(t.Context())
	must(t, err)
	defer conn.Close()
	if got, err := io.ReadAll(conn); string(got) != "addresses" {
		t.Errorf("read %q, %v", got, err)
	}

	port.Close()
	for name, want := range map[string]string{port.Name(): "not open", "covey:AAAA": "not the name", "": "not the name"} {
		if _, err := all[1].DialPort(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("dialling %q: %v", name, err)
		}
	}
}

func TestAPortNameThatIsCutKeepsItsFirstListeners(t *testing.T) {
	for narrow := range 8 { // so that the cut falls at many places in a listener
		var address Address
		for i := range maxListeners {
			ip := netip.AddrFrom16([16]byte{0: 0x20, 15: byte(i)})
			if i < narrow {
				ip = netip.AddrFrom4([4]byte{10, 0, 0, byte(i)})
			}
			address.Listeners = append(address.Listeners, netip.AddrPortFrom(ip, 7))
		}
		name := portName(token{1}, address)
		_, got, err := parsePortName(name[:cutPortName])
		if n := len(got.Listeners); err != nil || n < 5 || !slices.Equal(got.Listeners, address.Listeners[:n]) {
			t.Errorf("%s: got %v, %v", name, got.Listeners, err)
		}
	}
}

func TestPortClientsThatGiveUpHoldNothing(t *testing.T) {
	all, _ := start(t, 2, nil)
	port, err := all[0].OpenPort(false)
	must(t, err)
	defer port.Close()
	descriptors := func() int {
		open, _ := os.ReadDir("/dev/fd")
		return len(open)
	}
	const clients = 20
	before := descriptors()
	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	var dialling sync.WaitGroup
	for range clients {
		dialling.Go(func() { _, _ = all[1].DialPort(impatient, port.Name()) })
	}
	dialling.Wait()
	for deadline := time.Now().Add(30 * time.Second); descriptors() > before+clients/4; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d descriptors grew to %d", before, descriptors())
		}
	}
}
