package match

// Receives is the queue of posted receives. Its zero value is empty.
type Receives[T any] struct {
	queue[posted[T]]
	posts  uint64
	byView [anySource | anyTag + 1]int
}

type posted[T any] struct {
	order uint64
	value T
}

// Add posts a receive for the messages that pattern covers.
func (q *Receives[T]) Add(pattern Key, value T) Entry {
	e, p := q.push(pattern)
	q.posts++
	q.byView[viewOf(pattern)]++
	p.order, p.value = q.posts, value
	return e
}

// Remove takes an entry out and returns its value.
func (q *Receives[T]) Remove(e Entry) T {
	n := q.nodes.at(e)
	value := n.value.value
	q.byView[viewOf(n.key)]--
	q.remove(e)
	return value
}

// Take removes the oldest receive that accepts message, or returns the zero value.
func (q *Receives[T]) Take(message Key) (value T) {
	if e := q.Find(message); e != 0 {
		value = q.Remove(e)
	}
	return value
}

// Find returns the oldest receive that accepts message.
func (q *Receives[T]) Find(message Key) Entry {
	e := q.head
	for range scanDepth {
		if e == 0 {
			return 0
		}
		n := q.nodes.at(e)
		if n.key.Covers(message) {
			return e
		}
		e = n.next
	}
	var best Entry
	for v, count := range q.byView {
		if count == 0 {
			continue
		}
		e := q.oldest(0, view(v).of(message))
		if e != 0 && (best == 0 || q.nodes.at(e).value.order < q.nodes.at(best).value.order) {
			best = e
		}
	}
	return best
}
