package engine

// A fifo is a queue that reuses its memory. Its zero value is empty.
type fifo[T any] struct {
	items      []T // a power of two long
	head, tail uint
}

func (f *fifo[T]) empty() bool { return f.head == f.tail }

func (f *fifo[T]) first() *T { return &f.items[f.head&uint(len(f.items)-1)] }

func (f *fifo[T]) push(item T) {
	if int(f.tail-f.head) == len(f.items) {
		f.grow()
	}
	f.items[f.tail&uint(len(f.items)-1)] = item
	f.tail++
}

func (f *fifo[T]) pop() T {
	var item T
	item, *f.first() = *f.first(), item
	f.head++
	return item
}

func (f *fifo[T]) grow() {
	larger := fifo[T]{items: make([]T, max(4, 2*len(f.items)))}
	for !f.empty() {
		larger.push(f.pop())
	}
	*f = larger
}
