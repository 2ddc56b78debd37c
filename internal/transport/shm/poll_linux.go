package shm

import "github.com/covey-mpi/covey/internal/transport/shm/queue"

// receiveBatch lets other senders, and this rank's own sends, have their turn.
const receiveBatch = 64

// Queues gives package core this rank's queues.
func (t *Transport) Queues() *queue.Set { return t.queues }

// Poll implements [transport.Transport].
func (t *Transport) Poll() (moved bool) {
	if t.queues.Due() {
		t.queues.Maintain(t.wakeOrAbandon)
	}
	// The inbox and the rings take turns at being first, so that a flood in one does not starve the other.
	if t.inboxFirst {
		t.inboxFirst = false
		var more bool
		if moved, more = t.pollInbox(); !more {
			return true
		}
	}
	for i, end := range t.queues.Polled {
		if !end.InRing() {
			continue
		}
		if moved = true; !t.pollRing(end) {
			t.queues.MoveToBack(i)
			t.inboxFirst = true
			return true
		}
	}
	found, _ := t.pollInbox()
	return moved || found
}

// pollInbox goes past a batch to the end of what it has taken, so that a few polls read all that has arrived.
func (t *Transport) pollInbox() (found, more bool) {
	for i := 0; i < receiveBatch || t.queues.Taken(); i++ {
		end := t.queues.InInbox()
		if end == nil {
			break
		}
		if found = true; !t.deliver(end, false) {
			return true, false
		}
	}
	return found, true
}

func (t *Transport) pollRing(end *queue.End) (more bool) {
	for i := 0; i < receiveBatch && end.InRing(); i++ {
		if !t.deliver(end, i > 0) {
			return false
		}
	}
	return true
}

// deliver hands over the next frame of an end, and reports whether the receiver wants more.
func (t *Transport) deliver(end *queue.End, inBurst bool) (more bool) {
	h, payload := end.Peek()
	if inBurst {
		end.Prefetch(len(payload))
	}
	if more = t.receiver.Deliver(end.Proc, h, payload); end.Consume() {
		t.wake(end.Index)
	}
	return more
}
