package shm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/transport/shm/ring"
)

// receiveBatch lets other rings, and this rank's own sends, have their turn.
const receiveBatch = 64

// Rings gives package core the rings in which this rank receives.
func (t *Transport) Rings() *ring.Set { return &t.rings }

// Poll implements [transport.Transport].
func (t *Transport) Poll() bool {
	if t.rings.Pending() {
		t.addPending()
	}
	moved := false
	for i, end := range t.rings.Polled {
		if !end.Arrived() {
			continue
		}
		if moved = true; !t.receive(end) {
			t.rings.MoveToBack(i)
			break
		}
	}
	return moved || t.rings.DropIdle()
}

// receive delivers the frames that have arrived, and reports whether the receiver wants more.
func (t *Transport) receive(end *ring.End) bool {
	for i := 0; i < receiveBatch && end.Arrived(); i++ {
		h, payload := end.Peek()
		if i > 0 {
			end.Prefetch(len(payload))
		}
		more := t.receiver.Deliver(end.Proc, h, payload)
		if end.Consume() {
			t.wake(t.members.Rank(end.Proc))
		}
		if !more {
			return false
		}
	}
	return true
}

func (t *Transport) addPending() {
	for index := range t.rings.TakePending() {
		if l, err := t.link(index); err == nil {
			t.rings.Add(l.end)
		} else {
			t.failures = append(t.failures, failure{t.members.Proc(index), err})
		}
	}
	t.reportFailures()
}

// Arm implements [transport.Transport].
func (t *Transport) Arm() {
	t.armed = true
	t.control.Armed.Store(1)
	for _, l := range t.stalled {
		if l.full {
			l.end.WantRoom()
		}
	}
}

// Disarm implements [transport.Transport].
func (t *Transport) Disarm() {
	t.armed = false
	t.control.Armed.Store(0)
}

// WakePeers implements [transport.Transport].
func (t *Transport) WakePeers() {
	t.stalled = slices.DeleteFunc(t.stalled, func(l *link) bool {
		if l.listed = l.end.Unread(l.urgent); l.listed || l.full {
			t.doorbell.Ring(l.index)
		}
		l.full = false // A frame that is not cancelled will find it full again.
		return !l.listed
	})
}

// wake rings a rank's doorbell if it is armed, once for all who find it so.
func (t *Transport) wake(index int) {
	if c := controlIn(t.header, index); c.Armed.Load() != 0 && c.Armed.Swap(0) != 0 {
		t.doorbell.Ring(index)
	}
}
