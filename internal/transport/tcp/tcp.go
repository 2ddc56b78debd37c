// Package tcp carries frames between hosts.
//
// Two processes connect when one first sends to the other. Goroutines dial,
// accept and shake hands in TLS, and then hand the socket over to the engine's
// calls, which use it directly: a socket left with Go's netpoller would wake an
// idle thread for every packet.
package tcp

import (
	"errors"
	"slices"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

const (
	// fairness is how many polls may serve busy links alone before the others
	// get their turn.
	fairness = 16
	// After quietPolls polls that found nothing, only one in quietStride asks
	// the kernel, so that TCP does not slow a process's shared memory.
	quietPolls, quietStride = 256, 8
	// exemptRun is the run after which the hot link is likely to stay hot.
	exemptRun = 32
	// linger bounds the wait, at Close, for bytes that a peer has no room for.
	linger = 10 * time.Second
)

// A Transport is a process's TCP connections. Until it listens it holds no
// descriptor and runs no goroutine.
type Transport struct {
	*Endpoint

	receiver transport.Receiver
	links    map[group.Proc]*link
	poller   *poller  // nil until the first connection
	watcher  *watcher // likewise
	sockets  int
	armed    bool

	hot    *link   // the link that last had input, which is read without asking first
	run    int     // its turns in a row that found input
	ready  []*link // links with input, in turn
	held   []*link // links that hold back output
	enough bool    // the receiver asked this poll to end
	polls  uint
	quiet  int

	burst uint64        // counts runs of sends with no poll or pause between them
	wrote time.Duration // when the last write ended
}

// New returns the transport of the process that config describes.
func New(config Config) *Transport {
	return &Transport{Endpoint: newEndpoint(config), links: make(map[group.Proc]*link), burst: 1}
}

// Start implements [transport.Transport].
func (t *Transport) Start(r transport.Receiver) {
	t.receiver = r
	t.onArrival(r.Wake)
}

// Link implements [transport.Transport]. It reaches every process.
func (t *Transport) Link(peer group.Proc) transport.Link { return t.link(peer) }

func (t *Transport) link(peer group.Proc) *link {
	l := t.links[peer]
	if l == nil {
		l = &link{t: t, peer: peer, appetite: firstRead}
		t.links[peer] = l
	}
	return l
}

// Poll implements [transport.Transport].
func (t *Transport) Poll() bool {
	moved := t.arrived.Load() && t.adoptArrivals()
	if t.poller == nil {
		return moved
	}
	t.polls++
	t.burst++
	moved = t.release() || moved
	overdue := t.armed || t.watcher.notePoll()
	if t.quiet >= quietPolls && !overdue && t.polls%quietStride != 0 {
		return moved
	}

	t.enough = false
	if t.hot != nil {
		t.enqueue(t.hot)
	}
	found := t.serve()
	onlyHot := t.sockets == 1 && t.hot != nil && !t.hot.full
	if !onlyHot && (!found || overdue || t.polls%fairness == 0) {
		found = t.survey() || found
		found = t.serve() || found
	}
	if t.quiet++; found {
		t.quiet = 0
		t.release()
	}
	t.watcher.setBacklog(len(t.ready) > 0)
	return moved || found
}

// survey asks the kernel which sockets have input or new room.
func (t *Transport) survey() (moved bool) {
	for i := range t.poller.collect() {
		peer, input, room := t.poller.event(i)
		l := t.links[peer]
		if input {
			t.enqueue(l)
		}
		if room {
			l.setFull(false)
			l.push()
			moved = true
		}
	}
	return moved
}

func (t *Transport) enqueue(l *link) {
	if !l.queued {
		l.queued = true
		t.ready = append(t.ready, l)
	}
}

// serve gives each ready link one turn, unless the receiver has had enough.
func (t *Transport) serve() (moved bool) {
	served := 0
	for turns := len(t.ready); served < turns && !t.enough; served++ {
		l := t.ready[served]
		l.queued = false
		if l.receive() {
			moved = true
		}
	}
	t.ready = slices.Delete(t.ready, 0, served)
	return moved
}

// favour makes l the hot link, or nobody if l is nil.
func (t *Transport) favour(l *link) {
	if l != t.hot {
		t.endRun()
		t.hot = l
	} else if t.run++; t.run%exemptRun == 0 && !l.full {
		t.watcher.exempt(l.socket.fd, l.peer)
	}
}

// endRun sees that the poller knows of every socket.
func (t *Transport) endRun() {
	if t.run >= exemptRun {
		t.watcher.endExemption()
	}
	t.run = 0
}

// release ends the bursts that links are holding back.
func (t *Transport) release() (moved bool) {
	for _, l := range t.held {
		moved = l.endBurst() || moved
	}
	t.held = t.held[:0]
	return moved
}

// adoptArrivals takes over the outcomes of handshakes.
func (t *Transport) adoptArrivals() bool {
	for _, a := range t.takeArrivals() {
		l := t.link(a.peer)
		if a.err == nil {
			a.err = t.adopt(l, a)
		}
		if a.err != nil {
			l.lose(a.err)
		}
	}
	return true
}

func (t *Transport) adopt(l *link, a arrival) error {
	err := t.openPoller()
	if err == nil {
		err = t.poller.add(a.socket.fd, l.peer)
	}
	if err != nil {
		a.socket.close()
		return err
	}
	t.sockets++
	t.quiet = 0
	l.socket, l.wire = a.socket, a.wire
	l.push()
	return nil
}

func (t *Transport) openPoller() error {
	if t.poller != nil {
		return nil
	}
	p, err := newPoller()
	if err != nil {
		return err
	}
	t.poller, t.watcher = p, newWatcher(p, t.receiver.Wake)
	if t.armed {
		t.watcher.listen()
	}
	return nil
}

// Arm implements [transport.Transport].
func (t *Transport) Arm() {
	t.armed = true
	t.Nudge()
}

// Disarm implements [transport.Transport].
func (t *Transport) Disarm() {
	if t.armed && t.watcher != nil {
		t.watcher.notePoll()
	}
	t.armed = false
}

// Nudge implements [transport.Transport]. Peers notice unread frames themselves.
// But a poller that nudges may be about to stop, so the watcher need not wait a
// tick to find that out.
func (t *Transport) Nudge() {
	if t.watcher != nil {
		t.watcher.listen()
	}
}

// Close implements [transport.Transport].
func (t *Transport) Close() error {
	err := t.shutDown()
	if t.poller == nil {
		return err
	}
	t.release()
	t.watcher.stop()
	deadline := time.Now().Add(linger)
	for {
		for peer, l := range t.links {
			if l.wire == nil || l.socket.settled() || time.Now().After(deadline) {
				l.disconnect()
				delete(t.links, peer)
			}
		}
		if len(t.links) == 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	err = errors.Join(err, t.poller.close())
	t.poller, t.watcher = nil, nil
	return err
}
