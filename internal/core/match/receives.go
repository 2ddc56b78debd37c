package match

// Receives is the queue of posted receives, each named by the index of its request.
// Its zero value is empty.
type Receives struct {
	queue
	receives  []receive
	posts     uint64
	wildcards [anySource | anyTag + 1]int // how many there are in each view but the first
}

type receive struct {
	order   uint64
	request uint32
}

// Reserve makes room for one more receive.
//
//direct:never
func (q *Receives) Reserve() { reserve(&q.queue, &q.receives) }

// Trim frees the memory that a flood has left.
//
//direct:never
func (q *Receives) Trim() {
	if q.wasteful() {
		*q = Receives{}
	}
}

// Add posts a receive for the messages that pattern covers. There must be room.
func (q *Receives) Add(pattern Key, request uint32) Entry {
	e := q.push(pattern)
	q.posts++
	q.receives[e] = receive{q.posts, request}
	if pattern.Source|pattern.Tag < 0 {
		q.wildcards[viewOf(pattern)]++
	}
	return e
}

// Request returns the request of an entry.
func (q *Receives) Request(e Entry) uint32 { return q.receives[e].request }

// Remove takes an entry out.
func (q *Receives) Remove(e Entry) {
	if pattern := &q.nodes[e].key; pattern.Source|pattern.Tag < 0 {
		q.wildcards[viewOf(*pattern)]--
	}
	q.remove(e)
}

// Scan is Find, but returns Unknown rather than use an index.
func (q *Receives) Scan(message Key) Entry {
	e := q.head
	for range scanDepth {
		if e == 0 || q.nodes[e].key.Covers(message) {
			return e
		}
		e = q.nodes[e].next
	}
	return Unknown
}

// Find returns the oldest receive that accepts message, or zero.
//
//direct:never
func (q *Receives) Find(message Key) Entry {
	if e := q.Scan(message); e != Unknown {
		return e
	}
	q.reserveIndex(0)
	return q.LookUp(message)
}

// LookUp is Find by the index. It returns Unknown rather than allocate.
func (q *Receives) LookUp(message Key) Entry {
	if !q.canIndex(0) {
		return Unknown
	}
	best := q.oldest(0, message)
	for v := anySource; v <= anySource|anyTag; v++ {
		if q.wildcards[v] == 0 {
			continue
		}
		if e := q.oldest(0, v.of(message)); e != 0 && (best == 0 || q.receives[e].order < q.receives[best].order) {
			best = e
		}
	}
	return best
}

// Take removes the oldest receive that accepts message, and returns its request, or zero.
//
//direct:never
func (q *Receives) Take(message Key) (request uint32) {
	e := q.Find(message)
	if e == 0 {
		return 0
	}
	q.Remove(e)
	return q.Request(e)
}
