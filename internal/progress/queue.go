package progress

// A Queue is first in, first out, and reuses its memory. Its zero value is empty.
type Queue[T any] struct {
	items      []T // a power of two long
	head, tail uint
}

// Empty reports whether there are no items.
func (q *Queue[T]) Empty() bool { return q.head == q.tail }

// First returns the oldest item, which must exist.
func (q *Queue[T]) First() *T { return &q.items[q.head&uint(len(q.items)-1)] }

// Push adds an item.
func (q *Queue[T]) Push(item T) {
	if int(q.tail-q.head) == len(q.items) {
		q.grow()
	}
	q.items[q.tail&uint(len(q.items)-1)] = item
	q.tail++
}

// Pop removes the oldest item, which must exist.
func (q *Queue[T]) Pop() T {
	var item T
	item, *q.First() = *q.First(), item
	q.head++
	return item
}

func (q *Queue[T]) grow() {
	larger := Queue[T]{items: make([]T, max(4, 2*len(q.items)))}
	for !q.Empty() {
		larger.Push(q.Pop())
	}
	*q = larger
}
