package tcp

import (
	"errors"
	"fmt"

	"github.com/covey-mpi/covey/internal/transport"
)

const (
	// initialRead is small, since the bytes may start a stream that could be read straight
	// into the user's buffer. After a full read, the next is large.
	initialRead = 10 << 10
	// readsPerTurn keeps a fast sender from starving the others.
	readsPerTurn = 4
)

// receive delivers what is buffered, and reads more.
func (l *link) receive() (moved bool) {
	if l.wire == nil {
		return false
	}
	moved, err := l.parse()
	for reads, more := 0, true; err == nil && more && !l.t.stopPolling && reads < readsPerTurn; reads++ {
		var n int
		if n, more, err = l.read(); n > 0 {
			moved = true
			_, err = l.parse()
		}
	}
	if l.closed() && errors.Is(err, ErrClosed) {
		l.endClose()
		return true
	}
	if err != nil {
		l.lose(fmt.Errorf("the connection with %s ended: %w", l.socket.remote, err))
		return true
	}
	if moved {
		l.t.setHot(l)
	}
	if l.t.stopPolling && l.in.len() > 0 || l.wire.unread() {
		l.t.enqueue(l)
	}
	return moved
}

// read makes one read, into the stream's place if it has one and otherwise into
// the buffer. It reports whether the socket may hold more.
func (l *link) read() (n int, more bool, err error) {
	var place []byte
	readSize := l.readSize
	if l.pieceDue > 0 {
		if l.in.len() == 0 {
			place = l.place()
		}
		switch len(place) {
		case 0:
			readSize = largeBuffer
		case l.pieceDue:
			readSize = smallBuffer
		default:
			readSize = 0
		}
	}
	room := l.in.room(min(readSize, l.in.free()))
	n, err = l.wire.read(place, room)
	placed := min(n, len(place))
	l.in.end += n - placed
	l.in.consume(0)
	if placed > 0 {
		l.placed(placed)
	}
	more = n == len(place)+len(room)
	if l.readSize = initialRead; more && len(place) == 0 {
		l.readSize = largeBuffer
	}
	return n, more, err
}

// parse delivers from the buffer until it needs more bytes or the receiver asks it to stop.
func (l *link) parse() (moved bool, err error) {
	for l.in.len() > 0 && !l.t.stopPolling {
		var used int
		if l.pieceDue > 0 {
			used = l.takePiece(l.in.bytes())
		} else {
			used, err = l.takeRecord(l.in.bytes())
		}
		if used == 0 {
			break
		}
		l.in.consume(used)
		moved = true
	}
	return moved, err
}

func (l *link) takeRecord(data []byte) (used int, err error) {
	if len(data) < headerSize {
		return 0, nil
	}
	if l.heardGoodbye {
		return 0, errAfterGoodbye
	}
	if isGoodbye(data) {
		l.heardGoodbye = true
		l.beginClose()
		return headerSize, nil
	}
	piece, length, err := parseHeader(data, &l.header)
	if err != nil {
		return 0, err
	}
	if piece {
		l.received++
		l.pieceDue = length
		return headerSize, nil
	}
	if len(data) < headerSize+length {
		return 0, nil
	}
	l.received++
	l.deliver(data[headerSize : headerSize+length])
	return headerSize + length, nil
}

func (l *link) takePiece(data []byte) (used int) {
	if place := l.place(); len(place) > 0 {
		used = copy(place, data)
		l.placed(used)
		return used
	}
	used = l.pieceDue
	if len(data) < used {
		used = len(data) - len(data)%transport.Grain
	}
	if used > 0 {
		l.pieceDue -= used
		l.deliver(data[:used])
	}
	return used
}

func (l *link) deliver(payload []byte) {
	l.t.stopPolling = !l.t.receiver.Deliver(l.peer, &l.header, payload)
}

func (l *link) place() []byte {
	place := l.t.receiver.Place(l.peer, &l.header)
	return place[:min(len(place), l.pieceDue)]
}

func (l *link) placed(n int) {
	l.pieceDue -= n
	l.t.stopPolling = !l.t.receiver.Placed(l.peer, &l.header, n)
}
