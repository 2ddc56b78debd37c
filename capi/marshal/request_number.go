package marshal

import (
	"math"
	"sync"
	"sync/atomic"
)

// A numbering gives negative ints to those handles of requests that are too
// large to be their own, for MPI_Request_toint.
type numbering struct {
	used    atomic.Bool
	mu      sync.Mutex
	last    int32
	numbers map[Handle]int32
	handles map[int32]Handle
}

var requestNumbers = numbering{numbers: map[Handle]int32{}, handles: map[int32]Handle{}}

func (n *numbering) number(h Handle) int32 {
	n.used.Store(true)
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.numbers[h] == 0 {
		if n.last = (n.last - 1) | math.MinInt32; n.handles[n.last] == 0 {
			n.numbers[h], n.handles[n.last] = n.last, h
		}
	}
	return n.numbers[h]
}

func (n *numbering) find(number int32) Handle {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.handles[number]
}

func (n *numbering) forget(h Handle) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.handles, n.numbers[h])
	delete(n.numbers, h)
}
