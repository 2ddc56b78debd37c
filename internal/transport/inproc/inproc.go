// Package inproc carries frames between ranks that are goroutines of one process.
// All of its memory is Go's, so the race detector sees every copy.
package inproc

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory/heap"
	"github.com/covey-mpi/covey/internal/transport"
)

const (
	frameMax = 32 << 10
	eagerMax = 128 << 10
	// inboxMax is the back-pressure: an inbox takes no frame once it holds this much.
	inboxMax  = 256 << 10
	frameCost = 64
)

// A World is a set of ranks that can reach each other.
type World struct {
	first          group.Proc
	ranks          []Transport
	oversubscribed bool

	heapOnce sync.Once
	heap     *heap.Heap
}

// NewWorld returns size ranks, numbered from first.
func NewWorld(first group.Proc, size int, oversubscribed bool) *World {
	w := &World{first: first, ranks: make([]Transport, size), oversubscribed: oversubscribed}
	for i := range w.ranks {
		w.ranks[i].world, w.ranks[i].proc = w, first+group.Proc(i)
	}
	return w
}

// Loopback returns a transport that reaches only self.
func Loopback(self group.Proc) *Transport { return NewWorld(self, 1, false).Transport(self) }

// Transport returns a rank's transport, or nil if it is not in the world.
func (w *World) Transport(proc group.Proc) *Transport {
	if i := int(proc - w.first); i >= 0 && i < len(w.ranks) {
		return &w.ranks[i]
	}
	return nil
}

// A Transport is one rank's end of a world.
type Transport struct {
	world    *World
	proc     group.Proc
	receiver atomic.Pointer[transport.Receiver]
	armed    atomic.Bool
	hasMail  atomic.Bool

	mu      sync.Mutex
	inbox   batch
	waiters []*Transport // those that were refused

	reading batch // taken from the inbox, and delivered from next on
	next    int
	offset  int
	stalled []*link
	scratch []byte

	pool    sync.Map    // its pieces, by their offsets
	stopped atomic.Bool // see [memory.Host.Stopped]
}

type batch struct {
	frames []frame
	bytes  []byte
}

type frame struct {
	header transport.Header
	from   *link
	length int
}

// Start implements [transport.Transport].
func (t *Transport) Start(r transport.Receiver) {
	if t.receiver.Store(&r); t.hasMail.Load() {
		r.Wake() // A wake-up may have come too early.
	}
}

// Link implements [transport.Transport].
func (t *Transport) Link(peer group.Proc) transport.Link {
	if to := t.world.Transport(peer); to != nil {
		return &link{from: t, to: to}
	}
	return nil
}

// Poll implements [transport.Transport].
func (t *Transport) Poll() bool {
	if t.next == len(t.reading.frames) {
		if !t.hasMail.Load() {
			return false
		}
		t.collect()
	}
	r := *t.receiver.Load()
	for more := true; more && t.next < len(t.reading.frames); t.next++ {
		f := &t.reading.frames[t.next]
		more = r.Deliver(f.from.from.proc, &f.header, t.reading.bytes[t.offset:][:f.length])
		t.offset += f.length
		f.from.delivered.Add(1)
		if f.header.Flags&transport.Urgent != 0 {
			f.from.urgent.Add(-1)
		}
	}
	return true
}

func (t *Transport) collect() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reading, t.inbox = t.inbox, batch{t.reading.frames[:0], t.reading.bytes[:0]}
	t.next, t.offset = 0, 0
	t.hasMail.Store(false)
	for _, waiter := range t.waiters {
		waiter.wakeIfArmed()
	}
	t.waiters = t.waiters[:0]
}

// Arm implements [transport.Transport].
func (t *Transport) Arm() { t.armed.Store(true) }

// Disarm implements [transport.Transport].
func (t *Transport) Disarm() { t.armed.Store(false) }

// WakePeers implements [transport.Transport].
func (t *Transport) WakePeers() {
	t.stalled = slices.DeleteFunc(t.stalled, func(l *link) bool {
		if l.noted = l.urgent.Load() > 0; l.noted || l.refused {
			l.to.wake()
		}
		l.refused = false // A frame that is not cancelled will be refused again.
		return !l.noted
	})
}

// Close implements [transport.Transport].
func (t *Transport) Close() error { return nil }

func (t *Transport) wakeIfArmed() {
	if t.armed.Load() && t.armed.Swap(false) {
		t.wake()
	}
}

func (t *Transport) wake() {
	if r := t.receiver.Load(); r != nil {
		(*r).Wake()
	}
}
