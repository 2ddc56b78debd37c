package tcp

import (
	"errors"
	"time"

	"github.com/covey-mpi/covey/internal/transport"
)

// Either end may close a connection to free its descriptor. It sends a goodbye as its last
// record, and the other end answers with its own, unless the two cross. An end that has sent
// and received a goodbye shuts its output down. So the end of the input proves that each has
// read all that the other sent, and only then may the next connection be dialled. An input
// that ends at any other time is a failure.

// A closing is the state of a connection on which this end has said goodbye.
type closing struct {
	out      buffer // what is yet to be sent on it, with the goodbye last
	queued   bool   // the goodbye has found room in out
	shutDown bool
}

// closePatience is how long a close may take before another connection is closed in its place,
// since the peer may be stopped.
const closePatience = 100 * time.Millisecond

var errAfterGoodbye = errors.New("it sent a record after its goodbye")

// A reconnectError is the failure of any connection but the first. It counts as [ErrClosed],
// which is what the peer's exit would have caused had the last connection stayed open.
type reconnectError struct{ error }

func (reconnectError) Is(target error) bool { return target == ErrClosed }

// Traffic implements [quota.Connection].
func (l *link) Traffic() uint32 { return l.sent + l.received }

// Needed implements [quota.Connection]. No launcher may report the death of a process
// of another job, so its connection has to.
func (l *link) Needed() bool { return l.otherJob || l.full || l.pieceLeft > 0 || l.pieceDue > 0 }

// beginClose says goodbye, at once or after the piece that is being sent.
func (l *link) beginClose() {
	if _, begun := l.t.closingSince[l]; !begun {
		l.t.pool.Remove(l)
		l.t.closingSince[l] = clock()
		l.closeAfterPiece = true
	}
	if l.closeAfterPiece && l.pieceLeft == 0 {
		l.setCork(false)
		l.closing, l.out, l.closeAfterPiece = &closing{out: l.out}, buffer{}, false
	}
	if l.closing != nil {
		l.pushGoodbye()
	}
}

// pushGoodbye sends what is left for a closing connection.
func (l *link) pushGoodbye() {
	c := l.closing
	for again := true; again && !l.broken && !c.shutDown; {
		if !c.queued && c.out.free() >= headerSize {
			c.queued = true
			putHeader(c.out.room(headerSize), goodbye, &transport.Header{})
			c.out.end += headerSize
		}
		n, err := l.wire.write(c.out.bytes(), nil)
		c.out.consume(n)
		l.broken = err != nil
		again = n > 0 && !c.queued // The goodbye may fit now.
		l.setFull(!l.broken && !l.saidGoodbye())
		if l.heardGoodbye && l.saidGoodbye() {
			c.shutDown = true
			l.socket.shutDown()
		}
	}
}

// saidGoodbye reports whether the kernel has all that is for a closing connection.
func (l *link) saidGoodbye() bool {
	return l.closing.queued && l.closing.out.len() == 0 && !l.wire.unsent()
}

// closed reports whether the connection has done its work, so that its end is no failure.
func (l *link) closed() bool { return l.closing != nil && l.closing.shutDown }

// endClose frees a closed connection, and dials the next if frames wait for it.
func (l *link) endClose() {
	l.dropConnection()
	l.t.releasePermits()
	if l.out.len() > 0 {
		l.push()
	}
}
