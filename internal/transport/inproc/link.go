package inproc

import (
	"slices"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/transport"
)

type link struct {
	from, to  *Transport
	urgent    atomic.Int32 // urgent frames not yet delivered
	sent      uint32
	delivered atomic.Uint32
	refused   bool
	noted     bool // it is in from.stalled
}

func (l *link) Limits() transport.Limits { return transport.Limits{Frame: frameMax, Eager: eagerMax} }

func (l *link) Send(h *transport.Header, payload []byte) bool {
	if !l.hasRoom() {
		return false
	}
	l.append(h, payload)
	return true
}

func (l *link) hasRoom() bool {
	to := l.to
	to.mu.Lock()
	defer to.mu.Unlock()
	if l.refused = len(to.inbox.bytes)+frameCost*len(to.inbox.frames) >= inboxMax; l.refused {
		l.note()
		if !slices.Contains(to.waiters, l.from) {
			to.waiters = append(to.waiters, l.from)
		}
	}
	return !l.refused
}

func (l *link) append(h *transport.Header, payload []byte) {
	if h.Flags&transport.Urgent != 0 {
		l.urgent.Add(1)
		l.note()
	}
	l.sent++
	to := l.to
	to.mu.Lock()
	to.inbox.frames = append(to.inbox.frames, frame{*h, l, len(payload)})
	to.inbox.bytes = append(to.inbox.bytes, payload...)
	to.hasMail.Store(true)
	to.mu.Unlock()
	to.wakeIfArmed()
}

func (l *link) note() {
	if !l.noted {
		l.noted = true
		l.from.stalled = append(l.from.stalled, l)
	}
}

func (l *link) Reserve(n int) []byte {
	if !l.hasRoom() {
		return nil
	}
	l.from.scratch = slices.Grow(l.from.scratch[:0], max(n, 1))[:n]
	return l.from.scratch
}

func (l *link) Commit(h *transport.Header) { l.append(h, l.from.scratch) }

func (l *link) Stream(h *transport.Header, data []byte) int {
	return transport.StreamFrames(l, h, data, frameMax)
}

func (l *link) Flush() bool { return true }

func (l *link) Counts() (sent, delivered uint32) { return l.sent, l.delivered.Load() }
