package tcp

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/tcp/quota"
)

func withQuota(connections, handshakes int) func(*Config) {
	return func(c *Config) {
		withSecret(c)
		c.Quota = quota.Quota{Connections: connections, Handshakes: handshakes}
	}
}

// settled reports whether every end is within its quota, with no close or handshake under way.
func (all ends) settled() bool {
	return !slices.ContainsFunc(all, func(e *end) bool {
		return e.sockets > e.config.Quota.Connections || len(e.closingSince)+len(e.dials.permits)+len(e.accepts.permits) > 0
	})
}

// checkers gives what each peer sends to the checker for that peer.
type checkers struct {
	*end
	of map[group.Proc]*checker
}

func (c checkers) Deliver(from group.Proc, h *transport.Header, payload []byte) bool {
	return c.of[from].Deliver(from, h, payload)
}

func (c checkers) Place(from group.Proc, h *transport.Header) []byte {
	return c.of[from].Place(from, h)
}

func (c checkers) Placed(from group.Proc, h *transport.Header, n int) bool {
	return c.of[from].Placed(from, h, n)
}

func TestRandomTrafficSurvivesCloses(t *testing.T) {
	const n = 5
	for seed := range 6 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			all, b := start(t, n, func(c *Config) {
				withQuota(1+seed%3, 1+seed/3)(c)
				c.Plaintext = seed%2 == 0
			})
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			var senders []*sender
			for to, e := range all {
				b.addresses[to].Listeners = slices.Repeat(b.addresses[to].Listeners, 2)
				receiver := checkers{e, map[group.Proc]*checker{}}
				e.receiver = receiver
				for from := range group.Proc(n) {
					if int(from) != to {
						receiver.of[from] = &checker{t: t, random: random}
						senders = append(senders, &sender{checker: receiver.of[from], link: all[from].link(group.Proc(to))})
					}
				}
			}
			connections := func() (made uint32) {
				for _, s := range senders {
					made += s.link.generation
				}
				return made / 2
			}
			stopped := 0
			for deadline := time.Now().Add(time.Minute); connections() < 60; runtime.Gosched() {
				if time.Now().After(deadline) {
					t.Fatalf("gave up after %d connections", connections())
				}
				s, e := senders[random.IntN(len(senders))], all[random.IntN(n)]
				switch action := random.IntN(100); {
				case action < 40:
					s.step()
				case action < 41:
					stopped = random.IntN(n)
				case action < 44 && s.link.wire != nil:
					s.link.socket.set(unix.SOL_SOCKET, unix.SO_SNDBUF, 100<<10)
				case action < 45 && s.link.wire != nil:
					s.link.beginClose()
				case e != all[stopped]:
					e.Poll()
				}
				if q := e.config.Quota; e.sockets > q.Connections+2*q.Handshakes || len(e.lost) > 0 {
					t.Fatalf("an end has %d sockets, and has lost %v", e.sockets, e.lost)
				}
			}
			all.until(t, "everything", func() bool {
				senders = slices.DeleteFunc(senders, (*sender).finish)
				return len(senders) == 0 && all.settled()
			})
			for from, e := range all {
				for to, l := range e.links {
					sent, _ := l.Counts()
					if _, delivered := all[to].links[group.Proc(from)].Counts(); sent != delivered || !l.Flush() || len(e.lost) > 0 {
						t.Errorf("%d sent %d records and lost %v; %d had %d", from, sent, e.lost, to, delivered)
					}
				}
			}
		})
	}
}

func TestGoodbyesThatCrossAndDialsThatCross(t *testing.T) {
	all, _ := start(t, 2, nil)
	all.exchange(t, 0, 1)
	for round := range 20 {
		for i, e := range all {
			e.say(t, group.Proc(1-i), "before")
			e.link(group.Proc(1 - i)).beginClose()
			e.say(t, group.Proc(1-i), "after")
			if e.link(group.Proc(1 - i)).Flush() {
				t.Fatal("a frame that waits for the next connection passes for sent")
			}
		}
		all.until(t, "the frames", func() bool { return len(all[0].frames[1]) == 2*round+2 && len(all[1].frames[0]) == 2*round+3 })
		for i, e := range all {
			got := e.frames[group.Proc(1-i)]
			if got = got[len(got)-2:]; string(got[0]) != "before" || string(got[1]) != "after" || e.sockets != 1 || len(e.lost) > 0 {
				t.Fatalf("%d got %q, has %d sockets, and lost %v", i, got, e.sockets, e.lost)
			}
		}
	}
}

func TestAPeerThatComputesAnswersAGoodbye(t *testing.T) {
	all, _ := start(t, 2, nil)
	all.exchange(t, 0, 1)
	all[0].link(1).beginClose()
	done := make(chan struct{})
	go func() {
		defer close(done)
		sleepUntil(t, all[0], "the answer", func() bool { return all[0].sockets == 0 })
	}()
	sleepUntil(t, all[1], "the goodbye", func() bool { return all[1].sockets == 0 })
	<-done
	if l := all[0].links[1]; l.in.memory != nil || l.out.memory != nil || len(all[0].lost)+len(all[1].lost) > 0 {
		t.Errorf("a closed link holds a buffer, or was lost: %v, %v", all[0].lost, all[1].lost)
	}
}

func TestStoppedPeersDoNotHoldUpTheOthers(t *testing.T) {
	const stopped, n = 3, 9
	all, b := start(t, n, withQuota(stopped, 1))
	all[0].timeouts.evict = time.Millisecond
	for to := range group.Proc(stopped) {
		all.exchange(t, 0, 1+to)
	}
	// The last is stopped before it has ever answered.
	b.addresses[n-1].Listeners = []netip.AddrPort{serve(t, func(net.Conn) {})}
	all[0].say(t, n-1, "hello")
	running := append(ends{all[0]}, all[1+stopped:]...)
	for to := group.Proc(1 + stopped); to < n-1; to++ {
		all[0].say(t, to, "hello")
		running.until(t, "a frame", func() bool { return len(all[to].frames[0]) == 1 })
	}
	for to := range group.Proc(stopped) {
		all.exchange(t, 0, 1+to)
	}
	if len(all[0].lost) > 0 {
		t.Error(all[0].lost)
	}
}

// Peers on a host that has died answer neither a goodbye nor a handshake.
func TestAbandonedPeersGiveUpTheirShare(t *testing.T) {
	const dead, unanswered, alive = 2, 3, 4
	all, b := start(t, 1+alive, withQuota(1, 1))
	all[0].timeouts.evict = time.Hour
	for to := range group.Proc(dead) {
		all[0].say(t, 1+to, "hello")
		ends{all[0], all[1+to]}.until(t, "a frame", func() bool { return len(all[1+to].frames[0]) == 1 })
	}
	b.addresses[unanswered].Listeners = []netip.AddrPort{serve(t, func(net.Conn) {})}
	all[0].say(t, unanswered, "hello")
	for peer := range group.Proc(unanswered) {
		all[0].Abandon(1 + peer)
	}
	all[0].say(t, alive, "hello")
	running := ends{all[0], all[alive]}
	running.until(t, "a frame", func() bool { return len(all[alive].frames[0]) == 1 && running.settled() })
	if len(all[0].lost) > 0 {
		t.Error(all[0].lost)
	}
}

func TestManyDialOneAtOnce(t *testing.T) {
	const n = 100
	all, _ := start(t, n, withQuota(2, 2))
	for _, e := range all[1:] {
		e.say(t, 0, "hello")
	}
	all.until(t, "every frame", func() bool {
		if all[0].sockets > 4 {
			t.Fatalf("the server has %d sockets", all[0].sockets)
		}
		return len(all[0].frames) == n-1 && all.settled()
	})
}

func TestAFailureIsNotTakenForAClose(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T, ends){
		"before it answers a goodbye": func(_ *testing.T, all ends) { all[0].link(1).beginClose() },
		"before its goodbye is answered": func(_ *testing.T, all ends) {
			all[1].link(0).beginClose()
		},
		"after a close": func(t *testing.T, all ends) {
			all[0].link(1).beginClose()
			all.until(t, "the close", all.settled)
		},
	} {
		t.Run(name, func(t *testing.T) {
			all, b := start(t, 2, nil)
			all.exchange(t, 0, 1)
			prepare(t, all)
			must(t, all[1].Close())
			// Another process may take the port that has come free.
			all[0].setups[1].dialled, b.addresses[1].Listeners = netip.AddrPort{}, []netip.AddrPort{refusing(t)}
			all[:1].until(t, "the connection's end", func() bool { return all[0].sockets == 0 })
			if all[:1].failure(t, 0, 1); !errors.Is(all[0].lost[1], ErrClosed) {
				t.Errorf("the cause is %v", all[0].lost[1])
			}
		})
	}
}

func TestAConnectionAfterABrokenOneIsRefused(t *testing.T) {
	all, _ := start(t, 2, nil)
	all.exchange(t, 0, 1)
	all[0].say(t, 1, "unread")
	all[0].link(1).endClose()
	all[0].say(t, 1, "next")
	all[:1].until(t, "the next connection", func() bool { return all[0].sockets == 1 && all[1].needsPoll.Load() })
	if all[1].Poll(); all[1].lost[0] == nil || !strings.Contains(all[1].lost[0].Error(), "may be missing") {
		t.Errorf("it got %q, and lost %v", all[1].frames[0], all[1].lost)
	}
}

func TestConnectionsToOtherJobsAreClosedLast(t *testing.T) {
	all, _ := start(t, 5, func(c *Config) {
		if c.Quota = (quota.Quota{Connections: 2, Handshakes: 2}); c.Self.Rank == 1 {
			c.Self.Job++
		}
	})
	for to := group.Proc(1); to < 5; to++ {
		all.exchange(t, 0, to)
		all.until(t, "the close", all.settled)
	}
	if all[0].links[1].wire == nil {
		t.Error("it was closed")
	}
}

func TestConnectionsGiveWayWhenDescriptorsRunOut(t *testing.T) {
	all, _ := start(t, 3, nil)
	all.exchange(t, 0, 1)
	all.exchange(t, 0, 2)
	freed, opened := make(chan struct{}), make(chan error)
	go func() {
		_, err := withDescriptor(all[0].Endpoint, func() (int, error) {
			select {
			case <-freed:
				return 0, nil
			default:
				return 0, syscall.EMFILE
			}
		})
		opened <- err
	}()
	all.until(t, "a close", func() bool { return all[0].sockets < 2 })
	close(freed)
	must(t, <-opened)
}
