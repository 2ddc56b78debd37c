package file

import "sync"

// A queue runs operations one at a time, in the order in which they were begun.
type queue struct {
	mu   sync.Mutex
	last chan struct{} // closed when the latest operation is over
}

// join takes a place in the queue, and returns what runs an operation in that place.
func (q *queue) join() func(operation func()) {
	done := make(chan struct{})
	q.mu.Lock()
	before := q.last
	q.last = done
	q.mu.Unlock()
	return func(operation func()) {
		defer close(done)
		if before != nil {
			<-before
		}
		operation()
	}
}

func (q *queue) run(operation func()) { q.join()(operation) }

func (q *queue) start(operation func()) { go q.join()(operation) }
