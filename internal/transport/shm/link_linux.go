package shm

import (
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/shm/ring"
)

// A link adds to a ring what takes the runtime: waking the peer, now or later.
type link struct {
	end    *ring.End
	owner  *Transport
	index  int    // the peer's, on this host
	urgent uint32 // the number of the last urgent frame
	full   bool   // there was no room at the last try, and the peer has not been woken since
	listed bool   // in owner.stalled
}

// eagerMax bounds what a receiver may have to copy twice.
const eagerMax = 256 << 10

func (l *link) Limits() transport.Limits {
	return transport.Limits{Frame: ring.MaxFrame, Eager: eagerMax, Direct: true}
}

// Ring gives package core the link's rings.
func (l *link) Ring() *ring.End { return l.end }

func (l *link) Send(h *transport.Header, payload []byte) bool {
	sent, wake := l.end.Send(h, payload)
	if sent {
		l.sent(h, wake)
	} else {
		l.foundFull()
	}
	return sent
}

func (l *link) Reserve(n int) []byte {
	room := l.end.Reserve(n)
	if room == nil {
		l.foundFull()
	}
	return room
}

func (l *link) Commit(h *transport.Header) { l.sent(h, l.end.Commit(h)) }

func (l *link) sent(h *transport.Header, wake bool) {
	if l.full = false; h.Flags&transport.Urgent != 0 {
		l.urgent, _ = l.end.Counts()
		l.markStalled()
	}
	if wake {
		l.owner.wake(l.index)
	}
}

func (l *link) foundFull() {
	l.full = true
	l.markStalled()
	if l.owner.armed && l.end.WantRoom() {
		// Room that was made just before this went unannounced, so look again.
		l.owner.receiver.Wake()
	}
}

// markStalled remembers that the peer may have to be woken.
func (l *link) markStalled() {
	if !l.listed {
		l.listed = true
		l.owner.stalled = append(l.owner.stalled, l)
	}
}

func (l *link) Stream(h *transport.Header, data []byte) int {
	return transport.StreamFrames(l, h, data, l.end.FragmentSize(len(data)))
}

func (l *link) Flush() bool { return true }

func (l *link) Counts() (sent, delivered uint32) { return l.end.Counts() }
