package tcp

import (
	"fmt"

	"github.com/covey-mpi/covey/internal/transport"
)

const (
	// firstRead is small, since the bytes may turn out to start a stream that
	// could have gone straight to its place. A full read makes the next large.
	firstRead = 10 << 10
	// readsPerTurn keeps a fast sender from starving the others.
	readsPerTurn = 4
)

// receive takes the link's turn: it delivers what is buffered, and reads more.
func (l *link) receive() (moved bool) {
	if l.wire == nil {
		return false
	}
	moved, err := l.parse()
	for reads, more := 0, true; err == nil && more && !l.t.enough && reads < readsPerTurn; reads++ {
		var n int
		if n, more, err = l.read(); n > 0 {
			moved = true
			_, err = l.parse()
		}
	}
	if err != nil {
		l.lose(fmt.Errorf("the connection with %s ended: %w", l.socket.remote, err))
		return true
	}
	if moved {
		l.t.favour(l)
	}
	if l.t.enough && l.in.len() > 0 || l.wire.unread() {
		l.t.enqueue(l)
	}
	return moved
}

// read makes one read, into the stream's place if it has one and otherwise into
// the buffer. It reports whether the socket may hold more.
func (l *link) read() (n int, more bool, err error) {
	var place []byte
	appetite := l.appetite
	if l.expected > 0 {
		if l.in.len() == 0 {
			place = l.place()
		}
		switch len(place) {
		case 0:
			appetite = largeBuffer
		case l.expected:
			appetite = smallBuffer
		default:
			appetite = 0
		}
	}
	room := l.in.room(min(appetite, l.in.free()))
	n, err = l.wire.read(place, room)
	placed := min(n, len(place))
	l.in.end += n - placed
	l.in.consume(0)
	if placed > 0 {
		l.placed(placed)
	}
	more = n == len(place)+len(room)
	if l.appetite = firstRead; more && len(place) == 0 {
		l.appetite = largeBuffer
	}
	return n, more, err
}

// parse delivers from the buffer until it needs more bytes or the receiver has
// had enough.
func (l *link) parse() (moved bool, err error) {
	for l.in.len() > 0 && !l.t.enough {
		var used int
		if l.expected > 0 {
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
	piece, length, err := parseHeader(data, &l.header)
	if err != nil {
		return 0, err
	}
	if piece {
		l.begun++
		l.expected = length
		return headerSize, nil
	}
	if len(data) < headerSize+length {
		return 0, nil
	}
	l.begun++
	l.deliver(data[headerSize : headerSize+length])
	return headerSize + length, nil
}

func (l *link) takePiece(data []byte) (used int) {
	if place := l.place(); len(place) > 0 {
		used = copy(place, data)
		l.placed(used)
		return used
	}
	used = l.expected
	if len(data) < used {
		used = len(data) - len(data)%transport.Grain
	}
	if used > 0 {
		l.expected -= used
		l.deliver(data[:used])
	}
	return used
}

func (l *link) deliver(payload []byte) {
	l.t.enough = !l.t.receiver.Deliver(l.peer, &l.header, payload)
}

func (l *link) place() []byte {
	place := l.t.receiver.Place(l.peer, &l.header)
	return place[:min(len(place), l.expected)]
}

func (l *link) placed(n int) {
	l.expected -= n
	l.t.enough = !l.t.receiver.Placed(l.peer, &l.header, n)
}
