package match

// Receives is the queue of posted receives. Its zero value is empty.
type Receives[T any] struct {
	queue[posted[T]]
	posts     uint64
	wildcards [anySource | anyTag + 1]int // how many there are in each view but the first
}

type posted[T any] struct {
	order uint64
	value T
}

// Add posts a receive for the messages that pattern covers.
func (q *Receives[T]) Add(pattern Key, value T) Entry {
	e, p := q.push(pattern)
	q.posts++
	p.order, p.value = q.posts, value
	if pattern.Source|pattern.Tag < 0 {
		q.wildcards[viewOf(pattern)]++
	}
	return e
}

// Remove takes an entry out.
func (q *Receives[T]) Remove(e Entry) {
	n := q.nodes.at(e)
	q.discount(n.key)
	q.remove(e, n)
}

func (q *Receives[T]) discount(pattern Key) {
	if pattern.Source|pattern.Tag < 0 {
		q.wildcards[viewOf(pattern)]--
	}
}

// Take removes the oldest receive that accepts message, or returns the zero value.
func (q *Receives[T]) Take(message Key) (value T) {
	e := q.head
	if e == 0 {
		return value
	}
	n := q.nodes.at(e)
	if !n.key.Covers(message) {
		if e = q.search(n.next, message); e == 0 {
			return value
		}
		n = q.nodes.at(e)
	}
	value = n.value.value
	q.discount(n.key)
	q.remove(e, n)
	return value
}

// search returns the oldest receive that accepts message, given that none before e does.
func (q *Receives[T]) search(e Entry, message Key) Entry {
	if q.indexed == 0 {
		for range scanDepth {
			if e == 0 || q.nodes.at(e).key.Covers(message) {
				return e
			}
			e = q.nodes.at(e).next
		}
	}
	best := q.oldest(0, message)
	for v := anySource; v <= anySource|anyTag; v++ {
		if q.wildcards[v] == 0 {
			continue
		}
		e := q.oldest(0, v.of(message))
		if e != 0 && (best == 0 || q.nodes.at(e).value.order < q.nodes.at(best).value.order) {
			best = e
		}
	}
	return best
}
