package quota

import (
	"container/list"
	"iter"
)

// A Connection is what a [Pool] holds.
type Connection interface {
	comparable
	// Traffic returns a count that changes whenever the connection is used.
	Traffic() uint32
	// Needed reports whether it should stay open, however long ago it was used.
	Needed() bool
}

// A Pool holds open connections, and picks those to close by the second-chance algorithm.
// So a connection that is used need not tell the pool. The zero value is empty.
type Pool[C Connection] struct {
	queue  list.List // of *entry[C], next to be looked at first
	places map[C]*list.Element
}

type entry[C Connection] struct {
	connection C
	traffic    uint32 // at the last look
}

// Len returns the number of connections.
func (p *Pool[C]) Len() int { return p.queue.Len() }

// Add adds a connection, which counts as just used.
func (p *Pool[C]) Add(c C) {
	if p.places == nil {
		p.places = map[C]*list.Element{}
	}
	p.places[c] = p.queue.PushBack(&entry[C]{c, c.Traffic() - 1})
}

// Remove removes a connection, if the pool has it.
func (p *Pool[C]) Remove(c C) {
	if place := p.places[c]; place != nil {
		p.queue.Remove(place)
		delete(p.places, c)
	}
}

// Trim removes connections until at most keep are left, and yields each. It takes one that is
// needed only if all are.
func (p *Pool[C]) Trim(keep int) iter.Seq[C] {
	return func(yield func(C) bool) {
		for p.Len() > max(keep, 0) {
			c := p.victim()
			if p.Remove(c); !yield(c) {
				return
			}
		}
	}
}

func (p *Pool[C]) victim() C {
	for range 2 * p.Len() {
		e := p.queue.Front().Value.(*entry[C])
		traffic := e.connection.Traffic()
		if traffic == e.traffic && !e.connection.Needed() {
			break
		}
		e.traffic = traffic
		p.queue.MoveToBack(p.queue.Front())
	}
	return p.queue.Front().Value.(*entry[C]).connection
}
