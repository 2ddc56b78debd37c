package tcp

import (
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

const (
	// eagerMax is the size from which the round trip of RTS and CTS is small beside the copy.
	eagerMax = 1 << 20
	// gatherSize is the payload from which a copy costs more than a second vector.
	gatherSize = 4 << 10
	// maxBatch is the most that is held back: one more frame still fits.
	maxBatch = largeBuffer - maxFrame - headerSize
	// batchGap is the pause that ends a batch of sends: about the cost of one write.
	batchGap = 5 * time.Microsecond
)

var origin = time.Now()

func clock() time.Duration { return time.Since(origin) }

// A link is the connection to one peer, and the frames that wait for it. It outlasts a
// connection that is closed to free its descriptor.
type link struct {
	t    *Transport
	peer group.Proc

	socket *socket
	wire   wire // nil while there is no connection
	dialed bool
	broken bool // a write failed, so output is dropped until a read reports the cause

	generation uint32 // how many connections it has had
	otherJob   bool

	closing         *closing // nil unless this end has begun its goodbye
	closeAfterPiece bool
	heardGoodbye    bool

	out         buffer
	reserved    int
	beforePiece int    // while pieceLeft > 0, the bytes of out that come before the piece
	pieceLeft   int    // unsent bytes of a piece whose header is queued or sent
	full        bool   // the kernel has no room, and will say when it has
	deferred    bool   // the link is in t.deferredLinks
	corked      bool   // the kernel holds a packet that is not full
	batch       uint64 // the last batch in which it wrote

	in       buffer
	header   transport.Header // of the record being received
	pieceDue int              // bytes of a piece still to come
	readSize int              // the size of the next read into in
	queued   bool             // the link is in t.ready

	sent, received uint32 // records
}

func (l *link) Limits() transport.Limits {
	return transport.Limits{Frame: maxFrame, Eager: eagerMax, Coalesces: true}
}

func (l *link) Send(h *transport.Header, payload []byte) bool {
	if len(payload) >= gatherSize && l.out.len() == 0 && l.pieceLeft == 0 && !l.inBatch() {
		l.queueHeader(uint32(len(payload)), h)
		l.out.append(payload[l.write(payload, false):])
		return true
	}
	return transport.SendCopy(l, h, payload)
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
	case l.out.len() >= maxBatch:
		l.write(nil, true)
	case l.wire != nil && (waiting || l.inBatch()):
		l.deferWrite()
	default:
		l.push()
	}
}

func (l *link) Stream(h *transport.Header, data []byte) int {
	taken := 0
	if l.pieceLeft == 0 {
		if l.Reserve(transport.Grain) == nil {
			return 0
		}
		// The first bytes are queued with the header, so that a call that starts a piece never
		// returns 0.
		length := min(len(data), maxPiece)
		taken = min(length, transport.Grain)
		l.queueHeader(isPiece|uint32(length), h)
		l.out.append(data[:taken])
		l.beforePiece, l.pieceLeft = l.out.len(), length-taken
	}
	end := taken + l.pieceLeft
	return taken + l.write(data[taken:end], l.inBatch() || end < len(data))
}

func (l *link) Flush() bool {
	if l.out.len() > 0 || l.full {
		l.push()
	} else if l.pieceLeft == 0 {
		l.setCork(false)
	}
	// A closing connection is full until the kernel has its goodbye.
	return l.out.len() == 0 && (l.wire == nil || !l.wire.unsent() && !l.full || l.broken)
}

func (l *link) Counts() (sent, delivered uint32) {
	return l.sent, l.received - uint32(min(l.pieceDue, 1))
}

func (l *link) queueHeader(word uint32, h *transport.Header) {
	l.sent++
	putHeader(l.out.room(headerSize), word, h)
	l.out.end += headerSize
}

// inBatch reports whether the link has written since the last poll or pause.
func (l *link) inBatch() bool {
	if clock()-l.t.lastWrite > batchGap {
		l.t.batch++
	}
	return l.batch == l.t.batch
}

// deferWrite leaves the link's output to the next poll, and has the monitor ensure one.
func (l *link) deferWrite() {
	if !l.deferred {
		l.deferred = true
		l.t.deferredLinks = append(l.t.deferredLinks, l)
	}
	l.t.monitor.setBacklog(true)
}

func (l *link) endBatch() (moved bool) {
	if l.pieceLeft == 0 {
		if moved = l.out.len() > 0 && !l.full; moved {
			l.push()
		}
		l.setCork(false)
	}
	l.deferred = false
	return moved
}

func (l *link) setCork(on bool) {
	if on != l.corked {
		l.corked = on
		l.socket.setCork(on)
	}
}

func (l *link) push() { l.write(nil, false) }

// write sends the queued output and then data, which continues the current piece. It returns
// how much of data was sent. If more is set, the socket stays corked.
func (l *link) write(data []byte, more bool) int {
	if l.broken {
		l.out.discard()
		l.pieceLeft = max(l.pieceLeft-len(data), 0)
		return len(data)
	}
	if l.wire == nil {
		if !l.dialed {
			l.dialed = true
			l.t.connect(l.peer, l.generation)
		}
		return 0
	}
	if l.closing != nil {
		l.pushGoodbye()
		return 0
	}
	queued := l.out.bytes()
	if l.pieceLeft > 0 {
		queued = queued[:l.beforePiece]
	}
	l.batch, l.t.idlePolls = l.t.batch, 0
	l.setCork(l.corked || more)
	n, err := l.wire.write(queued, data)
	if l.setCork(more); more {
		l.deferWrite()
	}
	l.t.lastWrite = clock()
	if err != nil {
		l.broken = true
		l.setFull(false)
		return l.write(data, more)
	}
	l.setFull(n < len(queued)+len(data) || l.wire.unsent())
	fromQueue := min(n, len(queued))
	l.out.consume(fromQueue)
	n -= fromQueue
	if l.pieceLeft > 0 {
		l.beforePiece -= fromQueue
		if l.pieceLeft -= n; l.pieceLeft == 0 && l.closeAfterPiece {
			l.beginClose()
		} else if l.pieceLeft == 0 && l.out.len() > 0 {
			l.push()
		}
	}
	return n
}

func (l *link) setFull(full bool) {
	if full != l.full {
		l.full = full
		l.t.endHotReads()
		l.t.poller.watchWritable(l.socket.fd, l.peer, full)
	}
}

// lose ends the link and tells the receiver.
func (l *link) lose(cause error) {
	l.disconnect()
	l.t.releasePermits()
	if fatal := l.t.config.Fatal; fatal == nil || !fatal(l.peer, cause) {
		l.t.receiver.Lost(l.peer, cause)
	}
}

// disconnect ends the link for good.
func (l *link) disconnect() {
	l.dropConnection()
	l.out.discard()
	l.broken = true
}

func (l *link) dropConnection() {
	if l.t.hot == l {
		l.t.setHot(nil)
	}
	if l.wire != nil {
		l.t.poller.remove(l.socket.fd)
		l.socket.close()
		l.t.sockets--
		l.t.pool.Remove(l)
		delete(l.t.closingSince, l)
	}
	if l.closing != nil {
		l.closing.out.discard()
	}
	l.in.discard()
	l.socket, l.wire, l.closing = nil, nil, nil
	l.dialed, l.full, l.corked, l.closeAfterPiece, l.heardGoodbye = false, false, false, false, false
}
