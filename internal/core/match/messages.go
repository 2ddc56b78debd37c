package match

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/group"
)

// A Message is what is known of a message beside its envelope.
type Message struct {
	Size  int
	Stamp uint64
	// Buffer is the unexpected buffer that holds the payload of an eager message or an RTS, if any.
	Buffer uint32
	From   group.Proc
	Kind   datatype.Kind
	// Op and Flags are those of its first frame.
	Op, Flags uint8
}

// Messages is the queue of messages that arrived before their receives. Its
// zero value is empty.
type Messages struct {
	queue
	messages []Message
}

// Reserve makes room for one more message.
//
//direct:never
func (q *Messages) Reserve() { reserve(&q.queue, &q.messages) }

// Trim frees the memory that a flood has left.
//
//direct:never
func (q *Messages) Trim() {
	if q.wasteful() {
		*q = Messages{}
	}
}

// Add appends a message, for the caller to fill in. There must be room.
func (q *Messages) Add(envelope Key) Entry { return q.push(envelope) }

// Message returns the message of an entry. It moves at the next Reserve.
func (q *Messages) Message(e Entry) *Message { return &q.messages[e] }

// Remove takes an entry out.
func (q *Messages) Remove(e Entry) { q.remove(e) }

// TryFind is Find, but returns Unknown rather than allocate.
func (q *Messages) TryFind(pattern Key) Entry {
	e := q.head
	for range scanDepth {
		if e == 0 || pattern.Covers(q.nodes[e].key) {
			return e
		}
		e = q.nodes[e].next
	}
	if !q.canIndex(viewOf(pattern)) {
		return Unknown
	}
	return q.oldest(viewOf(pattern), pattern)
}

// Find returns the oldest message that pattern covers, or zero.
//
//direct:never
func (q *Messages) Find(pattern Key) Entry {
	if e := q.TryFind(pattern); e != Unknown {
		return e
	}
	q.reserveIndex(viewOf(pattern))
	return q.TryFind(pattern)
}

// FindSend returns the newest message with exactly this envelope and SendID.
// A sender may use an id again while an older message that bears it still
// waits, but that one is matched first, so the newest is always the one meant.
//
//direct:never
func (q *Messages) FindSend(envelope Key) Entry {
	if q.head == 0 {
		return 0
	}
	q.reserveIndex(bySendID)
	e := q.oldest(bySendID, envelope)
	if e == 0 {
		return 0
	}
	return q.indexes[bySendID].links[e].older
}
