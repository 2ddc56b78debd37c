package tcp

import (
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

const (
	// pushLimit is the size at which a round trip is lost in the time to copy.
	pushLimit = 1 << 20
	// gatherSize is the payload from which a copy costs more than a second vector.
	gatherSize = 4 << 10
	// batchSize is the most that is held back: one more frame still fits.
	batchSize = largeBuffer - maxFrame - headerSize
	// burstGap is the pause that ends a burst: about the cost of one write.
	burstGap = 5 * time.Microsecond
)

var origin = time.Now()

func clock() time.Duration { return time.Since(origin) }

// A link is the connection to one peer, and the frames that wait for it.
type link struct {
	t    *Transport
	peer group.Proc

	socket *socket
	wire   wire // nil before the handshake, and after a loss
	dialed bool
	broken bool // output is thrown away; input says why

	out      buffer
	reserved int
	ahead    int    // while a piece is owed, the bytes of out that come before it
	owed     int    // bytes of a piece whose header is queued or sent
	full     bool   // the kernel has no room, and will say when it has
	holding  bool   // the link is in t.held
	corked   bool   // the kernel holds a packet that is not full
	burst    uint64 // the last burst in which it wrote

	in       buffer
	header   transport.Header // of the record being received
	expected int              // bytes of a piece still to come
	appetite int              // the size of the next read into in
	queued   bool             // the link is in t.ready

	sent, begun uint32 // records
}

func (l *link) Limits() transport.Limits {
	return transport.Limits{Frame: maxFrame, Push: pushLimit, Coalesces: true}
}

func (l *link) Send(h *transport.Header, payload []byte) bool {
	if len(payload) >= gatherSize && l.out.len() == 0 && l.owed == 0 && !l.inBurst() {
		l.queueHeader(uint32(len(payload)), h)
		l.out.append(payload[l.write(payload, false):])
		return true
	}
	room := l.Reserve(len(payload))
	if room == nil {
		return false
	}
	copy(room, payload)
	l.Commit(h)
	return true
}

func (l *link) Reserve(n int) []byte {
	if l.out.free() < headerSize+n {
		if l.push(); l.out.free() < headerSize+n {
			return nil
		}
	}
	l.reserved = n
	return l.out.room(headerSize + n)[headerSize:]
}

func (l *link) Commit(h *transport.Header) {
	waiting := l.out.len() > 0
	l.queueHeader(uint32(l.reserved), h)
	l.out.end += l.reserved
	switch {
	case l.full || h.Flags&transport.More != 0:
	case l.out.len() >= batchSize:
		l.write(nil, true)
	case l.wire != nil && (waiting || l.inBurst()):
		l.hold()
	default:
		l.push()
	}
}

func (l *link) Stream(h *transport.Header, data []byte) int {
	taken := 0
	if l.owed == 0 {
		if l.Reserve(transport.Grain) == nil {
			return 0
		}
		// Its first bytes go with the header, so that a piece is never
		// announced by a call that takes nothing.
		length := min(len(data), maxPiece)
		taken = min(length, transport.Grain)
		l.queueHeader(isPiece|uint32(length), h)
		l.out.append(data[:taken])
		l.ahead, l.owed = l.out.len(), length-taken
	}
	end := taken + l.owed
	return taken + l.write(data[taken:end], l.inBurst() || end < len(data))
}

func (l *link) Flush() bool {
	if l.out.len() > 0 || l.full {
		l.push()
	} else if l.owed == 0 {
		l.setCork(false)
	}
	return l.out.len() == 0 && (l.wire == nil || !l.wire.unsent() || l.broken)
}

func (l *link) Tally() (sent, delivered uint32) { return l.sent, l.begun - uint32(min(l.expected, 1)) }

func (l *link) queueHeader(word uint32, h *transport.Header) {
	l.sent++
	putHeader(l.out.room(headerSize), word, h)
	l.out.end += headerSize
}

// inBurst reports whether the link has written since the last poll or pause.
func (l *link) inBurst() bool {
	if clock()-l.t.wrote > burstGap {
		l.t.burst++
	}
	return l.burst == l.t.burst
}

// hold leaves the link's output to the next poll, and sees that there is one.
func (l *link) hold() {
	if !l.holding {
		l.holding = true
		l.t.held = append(l.t.held, l)
	}
	l.t.watcher.setBacklog(true)
}

func (l *link) endBurst() (moved bool) {
	if l.owed == 0 {
		if moved = l.out.len() > 0 && !l.full; moved {
			l.push()
		}
		l.setCork(false)
	}
	l.holding = false
	return moved
}

func (l *link) setCork(on bool) {
	if on != l.corked {
		l.corked = on
		l.socket.setCork(on)
	}
}

func (l *link) push() { l.write(nil, false) }

// write gives the kernel what is queued and then data, and returns how much of
// data it took. While a piece is owed, data is the next part of that piece. If
// more is to follow, the kernel keeps what does not fill a packet.
func (l *link) write(data []byte, more bool) int {
	if l.broken {
		l.out.discard()
		l.owed = max(l.owed-len(data), 0)
		return len(data)
	}
	if l.wire == nil {
		if !l.dialed {
			l.dialed = true
			l.t.connect(l.peer)
		}
		return 0
	}
	queued := l.out.bytes()
	if l.owed > 0 {
		queued = queued[:l.ahead]
	}
	l.burst, l.t.quiet = l.t.burst, 0
	l.setCork(l.corked || more)
	n, err := l.wire.write(queued, data)
	if l.setCork(more); more {
		l.hold()
	}
	l.t.wrote = clock()
	if err != nil {
		l.broken = true
		l.setFull(false)
		return l.write(data, more)
	}
	l.setFull(n < len(queued)+len(data) || l.wire.unsent())
	fromQueue := min(n, len(queued))
	l.out.consume(fromQueue)
	n -= fromQueue
	if l.owed > 0 {
		l.ahead -= fromQueue
		if l.owed -= n; l.owed == 0 && l.out.len() > 0 {
			l.push()
		}
	}
	return n
}

func (l *link) setFull(full bool) {
	if full != l.full {
		l.full = full
		l.t.endRun()
		l.t.poller.watchRoom(l.socket.fd, l.peer, full)
	}
}

// lose ends the link and tells the receiver.
func (l *link) lose(cause error) {
	l.disconnect()
	if fatal := l.t.config.Fatal; fatal == nil || !fatal(l.peer, cause) {
		l.t.receiver.Lost(l.peer, cause)
	}
}

func (l *link) disconnect() {
	if l.t.hot == l {
		l.t.favour(nil)
	}
	if l.wire != nil {
		l.t.poller.remove(l.socket.fd)
		l.socket.close()
		l.t.sockets--
	}
	l.in.discard()
	l.out.discard()
	l.socket, l.wire, l.broken = nil, nil, true
	l.full, l.corked = false, false
}
