package shm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

// Arm implements [transport.Transport].
func (t *Transport) Arm() {
	t.armed = true
	t.queues.Arm()
	for _, l := range t.stalled {
		if l.full {
			l.end.WantRoom()
		}
	}
}

// Disarm implements [transport.Transport].
func (t *Transport) Disarm() {
	t.armed = false
	t.queues.Disarm()
}

// WakePeers implements [transport.Transport].
func (t *Transport) WakePeers() {
	blocked := false
	t.stalled = slices.DeleteFunc(t.stalled, func(l *link) bool {
		if l.full && l.end.Blocked() {
			blocked, l.full = true, false
		}
		if l.listed = l.end.UrgentUnread(); l.listed || l.full {
			t.wakeOrAbandon(l.end)
		}
		l.full = false // A frame that is not cancelled will find it full again.
		return !l.listed
	})
	if blocked {
		for end := range t.queues.Holders() {
			t.wakeOrAbandon(end)
		}
	}
}

// wakeOrAbandon wakes a peer that holds something of this rank's, even if it computes.
// If the peer has ended, it takes that back.
func (t *Transport) wakeOrAbandon(end *queue.End) {
	if !t.doorbell.Ring(end.Index) && end.Abandon() {
		t.receiver.Wake()
	}
}

// wake rings a rank's doorbell if it may be asleep.
func (t *Transport) wake(index int) {
	t.queues.Wake(index, func(index int) { t.doorbell.Ring(index) })
}
