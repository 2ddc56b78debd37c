package tcp

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

func echo(conn net.Conn) {
	defer conn.Close()
	_, _ = io.Copy(conn, conn)
}

func TestAStreamIsNoConnectionOfTheEngines(t *testing.T) {
	all, b := start(t, 2, func(c *Config) { c.Plaintext = true })
	shows := b.tap(t, 1)
	for _, e := range all {
		e.ServeStreams(echo)
	}
	conn, err := all[0].DialStream(t.Context(), 1)
	must(t, err)
	_, err = conn.Write([]byte("hello"))
	must(t, err)
	got := make([]byte, 5)
	if _, err = io.ReadFull(conn, got); err != nil || string(got) != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
	must(t, conn.Close())
	ofStream := shows("hello")
	if all.exchange(t, 0, 1); ofStream || !shows("hello") {
		t.Errorf("the stream's text shows on the wire: %t; the frame's: %t", ofStream, shows("hello"))
	}
	if len(all[1].frames[0]) != 1 || len(all[0].lost)+len(all[1].lost) != 0 || all[1].links[0].generation != 1 {
		t.Errorf("the frames are %q, and the losses %v and %v", all[1].frames[0], all[0].lost, all[1].lost)
	}
}

func TestOnlyARankOfTheJobGetsAStream(t *testing.T) {
	all, b := start(t, 2, nil)
	all[1].ServeStreams(func(net.Conn) { t.Error("a stranger was served") })
	for _, name := range []Name{{7, 0}, {7, 2}, {8, 0}} {
		stranger := New(Config{Self: name, Host: func() uint64 { return 1 }, Directory: b})
		stranger.ServeStreams(echo)
		if _, err := stranger.DialStream(t.Context(), 1); err == nil || !strings.Contains(err.Error(), notMember.Error()) {
			t.Errorf("as %v: %v", name, err)
		}
		must(t, stranger.Close())
	}
}

func TestNoAddressIsLookedUpOnceStreamsAreStopped(t *testing.T) {
	all, b := start(t, 2, nil)
	all[0].ServeStreams(echo)
	all[1].ServeStreams(echo)()
	_, to := all[0].DialStream(t.Context(), 1)
	_, from := all[1].DialStream(t.Context(), 0)
	if to == nil || from == nil || b.lookups != 1 {
		t.Errorf("%d lookups, and the errors %v and %v", b.lookups, to, from)
	}
}

func TestDiallingAStreamEndsWithItsContextDuringALookup(t *testing.T) {
	all, b := start(t, 2, nil)
	all[0].ServeStreams(echo)
	b.mu.Lock() // The directory does not answer.
	defer b.mu.Unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := all[0].DialStream(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
