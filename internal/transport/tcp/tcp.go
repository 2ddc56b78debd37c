// Package tcp carries frames between hosts.
//
// Two processes connect when one first sends to the other. Goroutines dial, accept and do the
// TLS handshake. The engine's polls then use the socket directly, since Go's netpoller would
// wake an idle thread for every packet. When a process has more connections than its quota, it
// closes those that are idle, and the next frame dials again.
package tcp

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/network"
	"github.com/covey-mpi/covey/internal/transport/tcp/quota"
)

const (
	// maxHotPolls is how many polls in a row may read only the hot link.
	maxHotPolls = 16
	// After idleThreshold polls that found nothing, only one in idleStride asks
	// the kernel, so that TCP does not slow a process's shared memory.
	idleThreshold, idleStride = 256, 8
	// After directReadAfter reads in a row, the hot link's socket leaves the poller.
	directReadAfter = 32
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
	monitor  *monitor // likewise
	sockets  int
	armed    bool

	pool          quota.Pool[*link] // the links whose connections are open, and not being closed
	closingSince  map[*link]time.Duration
	permits       []*permit // one for each socket that exceeds the quota
	shedScheduled atomic.Bool

	hot           *link   // the link that last had input, which is read without asking first
	hotReads      int     // its reads in a row that found input
	ready         []*link // links with input, in turn
	deferredLinks []*link // links that hold back output
	stopPolling   bool    // the receiver asked this poll to end
	polls         uint
	idlePolls     int

	batch     uint64        // numbers the batches: runs of sends with no poll or pause between them
	lastWrite time.Duration // when the last write ended
}

// New returns the transport of the process that config describes.
func New(config Config) *Transport {
	return &Transport{Endpoint: newEndpoint(config), links: map[group.Proc]*link{}, closingSince: map[*link]time.Duration{}, batch: 1}
}

// Start implements [transport.Transport].
func (t *Transport) Start(r transport.Receiver) {
	t.receiver = r
	t.onResult(r.Wake)
}

// Link implements [transport.Transport]. It reaches every process.
func (t *Transport) Link(peer group.Proc) transport.Link { return t.link(peer) }

func (t *Transport) link(peer group.Proc) *link {
	l := t.links[peer]
	if l == nil {
		l = &link{t: t, peer: peer, readSize: initialRead}
		t.links[peer] = l
	}
	return l
}

// Poll implements [transport.Transport].
func (t *Transport) Poll() bool {
	moved := t.needsPoll.Load() && t.adoptConnections()
	if t.poller == nil {
		return moved
	}
	t.polls++
	t.batch++
	moved = t.flushDeferred() || moved
	overdue := t.armed || t.monitor.notePoll()
	if t.idlePolls >= idleThreshold && !overdue && t.polls%idleStride != 0 {
		return moved
	}

	t.stopPolling = false
	if t.hot != nil {
		t.enqueue(t.hot)
	}
	found := t.receiveReady()
	onlyHot := t.sockets == 1 && t.hot != nil && !t.hot.full
	if !onlyHot && (!found || overdue || t.polls%maxHotPolls == 0) {
		found = t.pollSockets() || found
		found = t.receiveReady() || found
	}
	if t.idlePolls++; found {
		t.idlePolls = 0
		t.flushDeferred()
	}
	t.monitor.setBacklog(len(t.ready) > 0)
	return moved || found
}

// pollSockets asks the kernel which sockets have input or new room.
func (t *Transport) pollSockets() (moved bool) {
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

// receiveReady reads once from each ready link, until the receiver asks it to stop.
func (t *Transport) receiveReady() (moved bool) {
	served := 0
	for turns := len(t.ready); served < turns && !t.stopPolling; served++ {
		l := t.ready[served]
		l.queued = false
		if l.receive() {
			moved = true
		}
	}
	t.ready = slices.Delete(t.ready, 0, served)
	return moved
}

// setHot makes l the hot link. l may be nil.
func (t *Transport) setHot(l *link) {
	if l != t.hot {
		t.endHotReads()
		t.hot = l
	} else if t.hotReads++; t.hotReads%directReadAfter == 0 && !l.full {
		t.monitor.unwatch(l.socket.fd, l.peer)
	}
}

// endHotReads puts the hot link's socket back in the poller.
func (t *Transport) endHotReads() {
	if t.hotReads >= directReadAfter {
		t.monitor.rewatch()
	}
	t.hotReads = 0
}

// flushDeferred writes the output that links have held back.
func (t *Transport) flushDeferred() (moved bool) {
	for _, l := range t.deferredLinks {
		moved = l.endBatch() || moved
	}
	t.deferredLinks = t.deferredLinks[:0]
	return moved
}

// adoptConnections gives each link the result of its connection setup.
func (t *Transport) adoptConnections() bool {
	for _, a := range t.takeResults() {
		l := t.link(a.peer)
		alreadyLost := l.broken && l.wire == nil
		if a.err == nil {
			t.permits = append(t.permits, a.permit)
			if a.err = t.adopt(l, a); a.err != nil {
				a.socket.close()
			}
		}
		switch {
		case a.err == nil || alreadyLost:
		case l.generation > 0:
			l.lose(reconnectError{a.err})
		default:
			l.lose(a.err)
		}
	}
	t.releasePermits()
	t.shed()
	return true
}

func (t *Transport) adopt(l *link, a setupResult) error {
	if l.broken || l.wire != nil && !l.closed() {
		return errors.New("it connected again, and frames on the last connection may be missing")
	}
	if err := t.openPoller(); err != nil {
		return err
	}
	if err := t.poller.add(a.socket.fd, l.peer); err != nil {
		return err
	}
	l.dropConnection() // The peer has finished closing the last one, though its end may not have arrived.
	t.sockets++
	t.idlePolls = 0
	t.leaveRoom()
	l.socket, l.wire, l.otherJob = a.socket, a.wire, a.name.Job != t.config.Self.Job
	l.generation++
	t.pool.Add(l)
	l.push()
	return nil
}

func (t *Transport) openPoller() error {
	if t.poller != nil {
		return nil
	}
	p, err := network.WithDescriptor(newPoller)
	if err != nil {
		return err
	}
	t.poller, t.monitor = p, newMonitor(p, t.receiver.Wake)
	if t.armed {
		t.monitor.arm()
	}
	return nil
}

// Arm implements [transport.Transport].
func (t *Transport) Arm() {
	t.armed = true
	t.WakePeers()
}

// Disarm implements [transport.Transport].
func (t *Transport) Disarm() {
	if t.armed && t.monitor != nil {
		t.monitor.notePoll()
	}
	t.armed = false
}

// WakePeers implements [transport.Transport]. Peers notice unread frames themselves, so it only
// arms this process's monitor: the caller may be about to stop polling.
func (t *Transport) WakePeers() {
	if t.monitor != nil {
		t.monitor.arm()
	}
}

// Close implements [transport.Transport].
func (t *Transport) Close() error {
	err := t.shutDown()
	if t.poller == nil {
		return err
	}
	t.flushDeferred()
	t.monitor.stop()
	deadline := time.Now().Add(linger)
	for {
		for peer, l := range t.links {
			if l.wire == nil || l.socket.drained() || time.Now().After(deadline) {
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
	t.poller, t.monitor = nil, nil
	return err
}
