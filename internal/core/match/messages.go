package match

// Messages is the queue of messages that arrived before their receives. Its
// zero value is empty.
type Messages[T any] struct {
	queue[T]
}

// Add appends a message and returns its value, for the caller to fill in.
func (q *Messages[T]) Add(envelope Key) *T {
	_, value := q.push(envelope)
	return value
}

// Value returns the value of an entry.
func (q *Messages[T]) Value(e Entry) *T { return &q.nodes.at(e).value }

// Remove takes an entry out.
func (q *Messages[T]) Remove(e Entry) { q.remove(e, q.nodes.at(e)) }

// Find returns the oldest message that pattern covers.
func (q *Messages[T]) Find(pattern Key) Entry {
	e := q.head
	for range scanDepth {
		if e == 0 {
			return 0
		}
		n := q.nodes.at(e)
		if pattern.Covers(n.key) {
			return e
		}
		e = n.next
	}
	return q.oldest(viewOf(pattern), pattern)
}

// FindSend returns the newest message with exactly this envelope and SendID.
// A sender may use an id again while an older message that bears it still
// waits, but that one is matched first, so the newest is always the one meant.
func (q *Messages[T]) FindSend(envelope Key) Entry {
	if q.head == 0 {
		return 0
	}
	e := q.oldest(bySendID, envelope)
	if e == 0 {
		return 0
	}
	return q.indexes[bySendID].links.at(e).older
}
