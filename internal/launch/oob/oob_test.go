package oob

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestQueueKeepsTheOrderOfEachPriority(t *testing.T) {
	const senders, each = 4, 2000
	q := NewQueue[[2]int]()
	var all sync.WaitGroup
	for sender := range senders {
		all.Go(func() {
			for i := range each {
				q.Put([2]int{sender, i}, sender%2 == 0)
			}
		})
	}
	var next [senders]int
	for range senders * each {
		<-q.Ready()
		item := q.Take()
		if item[1] != next[item[0]] {
			t.Fatalf("got %v, want item %d", item, next[item[0]])
		}
		next[item[0]]++
	}
	if all.Wait(); len(q.Ready()) != 0 {
		t.Error("an empty queue is ready")
	}
}

// linked runs one end of a link, and returns its outbox, its inbox and its end.
func linked(t *testing.T, stream net.Conn) (Mailbox, Mailbox, <-chan error) {
	outbox, inbox, ended := NewMailbox(), NewMailbox(), make(chan error, 1)
	t.Cleanup(func() { stream.Close() })
	go func() { ended <- Link(t.Context(), stream, outbox, inbox.Send) }()
	return outbox, inbox, ended
}

func TestAnExitOvertakesAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		outbox, _, _ := linked(t, near)
		for range 100 {
			outbox.Send(Message{Tag: Stdout, Data: make([]byte, ChunkSize)})
		}
		synctest.Wait()
		outbox.Send(Message{Tag: Exited})
		for chunks := 0; ; {
			m, err := Read(far)
			if m.Tag == Stdout {
				chunks++
			}
			if err != nil || chunks > 1 {
				t.Fatalf("%d chunks came first (%v)", chunks, err)
			}
			if m.Tag == Exited {
				return
			}
		}
	})
}

func TestHeartbeats(t *testing.T) {
	for name, test := range map[string]struct {
		peer func(t *testing.T, far net.Conn)
		dead bool
	}{
		"silent": {func(*testing.T, net.Conn) {}, true},
		"idle":   {func(t *testing.T, far net.Conn) { linked(t, far) }, false},
		"paused": {func(_ *testing.T, far net.Conn) { _ = Write(far, Message{Tag: Pause}) }, false},
		"slow": {func(t *testing.T, far net.Conn) {
			var frame bytes.Buffer
			_ = Write(&frame, Message{Tag: Stdout, Data: make([]byte, 100)})
			for range 20 {
				_, _ = io.CopyN(far, &frame, 1)
				time.Sleep(5 * time.Second)
			}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := net.Pipe()
				start := time.Now()
				_, _, ended := linked(t, near)
				test.peer(t, far)
				wait := time.Minute
				if name == "slow" {
					wait = time.Second
				}
				select {
				case err := <-ended:
					if !test.dead || !strings.Contains(err.Error(), "no answer") || time.Since(start) > 12*time.Second {
						t.Errorf("after %v: %v", time.Since(start), err)
					}
				case <-time.After(wait):
					if test.dead {
						t.Error("the link lives on")
					}
				}
			})
		})
	}
}

func FuzzRead(f *testing.F) {
	var frame bytes.Buffer
	_ = Write(&frame, Message{1, Everyone, Signal, AllProcs, []byte("SIGTERM")})
	f.Add(frame.Bytes())
	f.Add([]byte("Welcome to the cluster!\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := Write(&again, m); err != nil || !bytes.HasPrefix(data, again.Bytes()) || m.Tag.String() == "" {
			t.Errorf("%v is not written as it was read (%v)", m, err)
		}
	})
}
