package oob

import "sync"

// A Queue holds items for one consumer. Adding never blocks: what bounds a
// queue is the credit of the streams that fill it.
type Queue[T any] struct {
	mu     sync.Mutex
	levels [2][]T // urgent, then ordinary
	ready  chan struct{}
}

// NewQueue returns an empty queue.
func NewQueue[T any]() *Queue[T] { return &Queue[T]{ready: make(chan struct{}, 1)} }

// Put adds an item. An urgent one overtakes those that are not.
func (q *Queue[T]) Put(item T, urgent bool) {
	level := &q.levels[1]
	if urgent {
		level = &q.levels[0]
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	*level = append(*level, item)
	if len(q.ready) == 0 {
		q.ready <- struct{}{}
	}
}

// Ready delivers when there is an item. Each delivery is for one Take.
func (q *Queue[T]) Ready() <-chan struct{} { return q.ready }

// Take removes the next item, after a delivery from Ready.
func (q *Queue[T]) Take() (item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	level := &q.levels[0]
	if len(*level) == 0 {
		level = &q.levels[1]
	}
	item, (*level)[0] = (*level)[0], item
	*level = (*level)[1:]
	// A Put since the delivery may have signalled for the item just taken.
	select {
	case <-q.ready:
	default:
	}
	if len(q.levels[0])+len(q.levels[1]) > 0 {
		q.ready <- struct{}{}
	}
	return item
}

// A Mailbox is a queue of messages, in which bulk never delays the rest.
type Mailbox struct{ *Queue[Message] }

// NewMailbox returns an empty mailbox.
func NewMailbox() Mailbox { return Mailbox{NewQueue[Message]()} }

// Send adds a message.
func (b Mailbox) Send(m Message) { b.Put(m, !m.Tag.Bulk()) }

// A Window bounds the chunks of a standard stream that are on their way. A
// sender adds to it before each chunk, and waits its turn if it is full.
type Window chan struct{}

// ChunkSize is the most that a chunk holds.
const ChunkSize = 64 << 10

// NewWindow returns an empty window.
func NewWindow() Window { return make(Window, 16) }

// Credit makes room for one chunk.
func (w Window) Credit() {
	select {
	case <-w:
	default:
	}
}
