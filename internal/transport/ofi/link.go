package ofi

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

const (
	// window is how many packets a link may have posted that its peer has not delivered. It
	// bounds what a provider must buffer for a receiver.
	window = 32
	// batchGap is the pause that ends a batch of sends over sockets: about the cost of one.
	batchGap = 5 * time.Microsecond
)

var (
	errAbandoned = errors.New("it has died")
	errClosed    = errors.New("the endpoint is closed")
)

var origin = time.Now()

func clock() int64 { return int64(time.Since(origin)) }

// A link is the state that is kept for a peer once either has sent to the other.
type link struct {
	t    *Transport
	peer group.Proc

	resolved bool // the next two are set
	address  Address
	cookie   uint64
	err      error // once it is set, output is dropped

	silence

	open     *slot // holds the packet that is being filled
	used     int   // its bytes
	reserved int
	waiting  bool   // it is in t.waiting
	batch    uint64 // the last batch in which it posted
	sending  int    // packets whose completions have not come

	posted, acknowledged uint16 // packets from here
	expected             uint16 // the next packet from there
	consumed, announced  uint16 // the peer's packets that are delivered, and that it was told of
	early                map[uint16][]byte

	sent, delivered uint32 // frames; these are the engine's alone
}

func (t *Transport) link(peer group.Proc) *link {
	l := t.links[peer]
	if l == nil {
		l = &link{t: t, peer: peer}
		t.links[peer] = l
		go l.resolve()
	}
	return l
}

// resolve fetches the peer's address, and inserts it.
func (l *link) resolve() {
	t := l.t
	data, err := t.config.Address(l.peer)
	a, ok := parseAddress(data)
	t.mu.Lock()
	defer t.unlock()
	switch {
	case l.err != nil:
		return
	case err != nil:
		err = fmt.Errorf("it has published no address on this network: %w", err)
	case !ok:
		err = errors.New("its address is malformed")
	case a.provider != t.device.Provider:
		err = fmt.Errorf("it uses the provider %s, and this rank uses %s", a.provider, t.device.Provider)
	default:
		l.address, err = t.endpoint.Insert(a.name)
	}
	if err != nil {
		l.fail(err)
		return
	}
	l.resolved, l.cookie = true, a.cookie
	l.push()
	t.noteRoom()
}

func (l *link) Limits() transport.Limits {
	t := l.t
	return transport.Limits{Frame: t.sizes.frame, Eager: t.sizes.zeroCopy, Coalesces: true, Direct: true}
}

func (l *link) Send(h *transport.Header, payload []byte) bool {
	return transport.SendCopy(l, h, payload)
}

// Reserve leaves the transport locked for Commit, unless it returns nil.
func (l *link) Reserve(n int) []byte {
	t := l.t
	t.mu.Lock()
	if l.open != nil && l.used+recordHeaderSize+n > len(l.open.buffer) {
		l.push()
	}
	if l.open == nil && t.endpoint != nil {
		l.open, l.used = t.pool.get(), packetHeaderSize
	}
	if l.open == nil || l.used+recordHeaderSize+n > len(l.open.buffer) {
		t.refused = true
		t.unlock()
		return nil
	}
	l.reserved = n
	return l.open.buffer[l.used+recordHeaderSize:][:n]
}

func (l *link) Commit(h *transport.Header) {
	t := l.t
	putRecordHeader(l.open.buffer[l.used:], l.reserved, h)
	l.used += recordHeaderSize + l.reserved
	l.sent++
	t.statistics.Sent += l.reserved
	t.idlePolls = 0
	if l.used < len(l.open.buffer)/2 && l.err == nil && (h.Flags&transport.More != 0 || l.inBatch()) {
		l.wait()
	} else {
		l.push()
	}
	t.unlock()
}

// inBatch reports whether the link has just paid for a system call, and so is likely to send more.
func (l *link) inBatch() bool {
	t := l.t
	if l.batch != t.batch || !t.sockets {
		return false
	}
	return l.waiting || clock()-t.lastOut <= int64(batchGap)
}

// Stream fills the open packet first, so that a message's first frame has no packet to itself.
func (l *link) Stream(h *transport.Header, data []byte) (taken int) {
	t := l.t
	t.mu.Lock()
	room := t.sizes.frame
	if l.open != nil {
		room = (len(l.open.buffer) - l.used - recordHeaderSize) &^ (transport.Grain - 1)
	}
	t.mu.Unlock()
	if 0 < room && room < len(data) && l.Send(h, data[:room]) {
		taken = room
	}
	return taken + transport.StreamFrames(l, h, data[taken:], t.sizes.frame)
}

func (l *link) Flush() bool {
	l.t.mu.Lock()
	defer l.t.unlock()
	l.push()
	flushed := l.open == nil && (l.sending == 0 || l.err != nil)
	l.t.refused = l.t.refused || !flushed
	return flushed
}

func (l *link) Counts() (sent, delivered uint32) { return l.sent, l.delivered }

// wait leaves the link's output to the next poll.
func (l *link) wait() {
	if !l.waiting {
		l.waiting, l.t.waiting = true, append(l.t.waiting, l)
	}
}

func (t *Transport) pushWaiting() (moved bool) {
	t.waiting = slices.DeleteFunc(t.waiting, func(l *link) bool {
		had := l.open != nil
		l.waiting = l.tryPush()
		if had && l.open == nil {
			moved = true
		}
		return !l.waiting
	})
	return moved
}

// push posts the open packet, or an acknowledgement that is due, as soon as it can.
func (l *link) push() {
	if l.tryPush() {
		l.wait()
	}
}

// tryPush reports whether the provider was busy. Whatever else holds up the link ends in a push.
func (l *link) tryPush() (again bool) {
	var err error
	switch {
	case l.err != nil:
		l.drop(l.err)
	case !l.resolved:
	case l.open != nil && l.posted-l.acknowledged < window:
		err = l.postPacket()
	case l.consumed-l.announced >= window/2 || l.probeDue:
		err = l.postAcknowledgement()
	}
	if err == nil || errors.Is(err, ErrAgain) {
		return err != nil
	}
	l.fail(err)
	return false
}

func (l *link) header() packetHeader {
	return packetHeader{l.cookie, l.t.config.Self, l.posted, l.consumed}
}

func (l *link) postPacket() error {
	t, s := l.t, l.open
	packet := s.buffer[:l.used]
	l.header().encode(packet)
	// Only a completion shows that the peer is in reach.
	if l.reached && len(packet) <= t.device.InjectSize {
		if err := t.endpoint.Inject(l.address, packet); err != nil {
			return err
		}
		t.freeSlot(s)
		l.probeLater()
	} else {
		l.watch()
		if err := t.post(s, Operation{Opcode: Send, Buffer: packet, Descriptor: s.descriptor, Peer: l.address}); err != nil {
			return err
		}
		s.link = l
		l.sending++
		t.noteRoom()
	}
	l.open, l.posted, l.announced = nil, l.posted+1, l.consumed
	if t.sockets {
		l.batch, t.lastOut = t.batch, clock()
	}
	return nil
}

func (l *link) postAcknowledgement() error {
	packet := l.t.acknowledgement[:]
	l.header().encode(packet)
	err := l.t.endpoint.Inject(l.address, packet)
	if err == nil {
		l.announced, l.probeDue = l.consumed, false
	}
	return err
}

func (l *link) onSent(err error) {
	if l.sending--; err != nil {
		l.fail(err)
	} else {
		l.reached = true
	}
}

func (l *link) onAcknowledged(count uint16) {
	l.reached = true
	if count-l.acknowledged > l.posted-l.acknowledged { // A later packet has overtaken it.
		return
	}
	full := l.posted-l.acknowledged == window
	if l.acknowledged = count; full {
		l.push()
	}
}

// onDelivered follows the last frame of a packet. The next poll acknowledges, unless a reply has by then.
func (l *link) onDelivered() {
	if l.consumed++; l.consumed-l.announced >= window/2 {
		l.wait()
	}
}

func (t *Transport) noticeOnce(told *bool, format string, args ...any) {
	if !*told && t.config.Notice != nil {
		t.config.Notice(fmt.Sprintf(format, args...))
	}
	*told = true
}

// fail ends the link, and has the engine told.
func (l *link) fail(cause error) {
	if l.err == nil {
		l.drop(cause)
		l.t.failed = append(l.t.failed, l)
		l.t.news.Store(true)
	}
}

func (l *link) drop(cause error) {
	if l.err == nil {
		l.err, l.early = cause, nil
		l.stopTimers()
	}
	if l.open != nil {
		l.t.pool.put(l.open)
		l.open = nil
	}
	l.t.noteRoom()
}
