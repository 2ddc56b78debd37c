package shm

import (
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

// A link adds to a pair's queues what takes the runtime: waking the peer, now or later.
// It implements [transport.PooledLink].
type link struct {
	end      *queue.End
	owner    *Transport
	full     bool   // there was no room at the last try, and the peer has not been woken since
	listed   bool   // in owner.stalled
	wants    int    // the length of a frame for which other peers have left no room, until one as long is sent
	expiries uint32 // of the owner's starvation, when that wait began
}

// eagerMax bounds what a receiver may have to copy twice.
const eagerMax = 256 << 10

func (l *link) Limits() transport.Limits {
	return transport.Limits{Frame: queue.MaxFrame, Eager: eagerMax, Direct: true, Splits: true}
}

// Queue gives package core the link's end.
func (l *link) Queue() *queue.End { return l.end }

func (l *link) Congested() bool { return l.end.Congested() }

func (l *link) Starved() (frame int, starved bool) {
	return queue.SlotSize, l.owner.starvation.overdue(l) && l.end.Blocked()
}

func (l *link) Ended() bool { return !l.owner.doorbell.Ring(l.end.Index) }

func (l *link) Send(h *transport.Header, payload []byte) bool {
	sent, wake := l.end.Send(h, payload)
	if sent {
		l.sent(h, wake)
	}
	l.tried(len(payload), sent)
	return sent
}

func (l *link) Reserve(n int) []byte {
	room := l.end.Reserve(n)
	l.tried(n, room != nil)
	return room
}

func (l *link) Commit(h *transport.Header) { l.sent(h, l.end.Commit(h)) }

func (l *link) sent(h *transport.Header, wake bool) {
	if h.Flags&transport.Urgent != 0 {
		l.end.NoteUrgent()
		l.markStalled()
	}
	if wake {
		l.owner.wake(l.end.Index)
	}
}

// tried follows a request for room for n bytes.
func (l *link) tried(n int, found bool) {
	if l.full = !found; l.full {
		l.foundFull(n)
	} else if l.wants != 0 && n >= l.wants {
		l.owner.starvation.end(l)
	}
}

func (l *link) foundFull(n int) {
	if l.markStalled(); n > queue.SlotSize && l.end.Blocked() {
		l.owner.starvation.wait(l, n)
	}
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
	size, starved := l.Starved()
	if !starved {
		size = l.end.FragmentSize(len(data))
	}
	return transport.StreamFrames(l, h, data, size)
}

func (l *link) Flush() bool { return true }

func (l *link) Counts() (sent, delivered uint32) { return l.end.Counts() }
