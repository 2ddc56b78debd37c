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
	// From its nagleStreak-th write in a row, a link lets the kernel merge
	// packets. That is what speeds a run of blocking sends, each of which flushes.
	nagleStreak = 4
)

var origin = time.Now()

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
	ahead    int  // while a piece is owed, the bytes of out that come before it
	owed     int  // bytes of a piece whose header is queued or sent
	full     bool // the kernel has no room, and will say when it has
	holding  bool // the link is in t.held
	nagling  bool
	burst    uint64 // the last burst in which it wrote
	streak   int    // its writes in that burst

	in       buffer
	header   transport.Header // of the record being received
	expected int              // bytes of a piece still to come
	appetite int              // the size of the next read into in
	ackDue   bool
	queued   bool // the link is in t.ready

	sent, begun uint32 // records
}

func (l *link) Limits() transport.Limits {
	return transport.Limits{Frame: maxFrame, Push: pushLimit, Coalesces: true}
}

func (l *link) Send(h *transport.Header, payload []byte) bool {
	room := l.Reserve(len(payload))
	if room == nil {
		return false
	}
	if len(payload) >= gatherSize && l.out.len() == 0 && l.owed == 0 && !l.inBurst() {
		l.queueHeader(uint32(len(payload)), h)
		l.writeOrQueue(payload)
		return true
	}
	copy(room, payload)
	l.Commit(h)
	return true
}

func (l *link) Reserve(n int) []byte {
	if l.out.free() < headerSize+n {
		if l.write(nil); l.out.free() < headerSize+n {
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
	case l.full:
	case l.wire != nil && l.out.len() < batchSize && (waiting || h.Flags&transport.More != 0 || l.inBurst()):
		l.hold()
	default:
		l.write(nil)
	}
}

func (l *link) Stream(h *transport.Header, data []byte) int {
	taken := 0
	for taken < len(data) {
		if l.owed == 0 {
			if l.Reserve(transport.Grain) == nil {
				break
			}
			// Its first bytes go with the header, so that a piece is never
			// announced by a call that takes nothing.
			length := min(len(data)-taken, maxPiece)
			first := min(length, transport.Grain)
			l.inBurst()
			l.queueHeader(isPiece|uint32(length), h)
			l.out.append(data[taken : taken+first])
			taken += first
			l.ahead, l.owed = l.out.len(), length-first
		}
		taken += l.write(data[taken : taken+l.owed])
		if l.owed > 0 {
			break
		}
	}
	return taken
}

func (l *link) Flush() bool {
	if l.out.len() > 0 || l.full {
		l.write(nil)
	}
	return l.out.len() == 0 && (l.wire == nil || !l.wire.unsent() || l.broken)
}

func (l *link) Tally() (sent, delivered uint32) { return l.sent, l.begun - uint32(min(l.expected, 1)) }

func (l *link) queueHeader(word uint32, h *transport.Header) {
	l.sent++
	if l.burst == l.t.burst && l.streak >= nagleStreak-2 {
		word |= wantsAck
	}
	putHeader(l.out.room(headerSize), word, h)
	l.out.end += headerSize
}

// inBurst reports whether the link has written since the last poll or pause.
func (l *link) inBurst() bool {
	if time.Since(origin)-l.t.wrote > burstGap {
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
	moved = l.out.len() > 0 && !l.full
	if moved {
		l.write(nil)
	}
	if l.nagling && l.wire != nil {
		l.socket.setNagle(false)
	}
	l.holding, l.nagling, l.streak = false, false, 0
	return moved
}

// writeOrQueue sends the payload whose header is last in out.
func (l *link) writeOrQueue(payload []byte) {
	l.out.append(payload[l.write(payload):])
}

// write gives the kernel what is queued and then data, and returns how much of
// data it took. While a piece is owed, data is nil or the rest of that piece.
func (l *link) write(data []byte) int {
	if l.broken {
		l.out.discard()
		l.ahead, l.owed = 0, 0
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
	l.countWrite()
	n, err := l.wire.write(queued, data)
	l.t.wrote = time.Since(origin)
	if err != nil {
		l.broken = true
		l.setFull(false)
		return l.write(data)
	}
	l.setFull(n < len(queued)+len(data) || l.wire.unsent())
	fromQueue := min(n, len(queued))
	l.out.consume(fromQueue)
	n -= fromQueue
	if l.owed > 0 {
		l.ahead -= fromQueue
		if l.owed -= n; l.owed == 0 && l.out.len() > 0 {
			l.write(nil)
		}
	}
	return n
}

func (l *link) countWrite() {
	if l.burst != l.t.burst {
		l.burst, l.streak = l.t.burst, 0
	}
	l.streak++
	l.t.quiet = 0
	if nagle := l.streak >= nagleStreak; nagle != l.nagling {
		l.nagling = nagle
		l.socket.setNagle(nagle)
	}
	if l.nagling {
		l.hold()
	}
}

func (l *link) setFull(full bool) {
	if full != l.full {
		l.full = full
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
	if l.wire != nil {
		l.t.poller.remove(l.socket.fd)
		l.socket.close()
		l.t.sockets--
	}
	if l.t.hot == l {
		l.t.hot = nil
	}
	l.in.discard()
	l.out.discard()
	l.socket, l.wire, l.broken, l.full = nil, nil, true, false
}
