// Package match holds the two queues of MPI's message matching: receives that
// wait for a message, and messages that wait for a receive. Every operation
// takes amortised constant time at any depth, and the oldest match always wins.
//
// A queue is a list in order of age. Programs mostly match near its head, so
// a hash index is built only once a search has to go deeper.
//
// Apart from the functions marked //direct:never, it keeps to the rules of package core.
package match

// The wildcards, with their values in MPI's standard ABI.
const (
	AnySource = -1
	AnyTag    = -2
)

// A Key is the envelope of a message, or the pattern of a receive.
type Key struct {
	Context     uint32
	Source, Tag int32
	// SendID tells a sender's messages apart. Matching ignores it.
	SendID uint32
}

// Covers reports whether the pattern k accepts message.
func (k Key) Covers(message Key) bool {
	return k.Context == message.Context &&
		(k.Tag == message.Tag || k.Tag == AnyTag) &&
		(k.Source == message.Source || k.Source == AnySource)
}

// A view says which fields of a key an index ignores.
type view uint8

const (
	anySource view = 1 << iota
	anyTag
	bySendID
	views = bySendID + 1
)

func viewOf(pattern Key) view {
	var v view
	if pattern.Source == AnySource {
		v |= anySource
	}
	if pattern.Tag == AnyTag {
		v |= anyTag
	}
	return v
}

func (v view) of(k Key) Key {
	if v&anySource != 0 {
		k.Source = AnySource
	}
	if v&anyTag != 0 {
		k.Tag = AnyTag
	}
	if v != bySendID {
		k.SendID = 0
	}
	return k
}

// An Entry is a place in a queue. Zero is no place.
type Entry int32

const (
	// scanDepth is how many entries a search tries before it turns to an index.
	scanDepth = 4
	// growth is how many nodes are added at a time.
	growth = 64
	// keptEntries bounds the memory that an empty queue keeps after a flood.
	keptEntries = 1 << 16
)

// Unknown is the result of a search that has given up.
const Unknown Entry = -1

type node struct {
	key        Key
	prev, next Entry
}

type queue struct {
	nodes            []node // the first is not used
	head, tail, free Entry
	length           int
	indexed          uint8 // a bit for each view whose index has entries
	indexes          *[views]index
}

// Len returns the number of entries.
func (q *queue) Len() int { return q.length }

// Key returns the key of an entry.
func (q *queue) Key(e Entry) Key { return q.nodes[e].key }

// First returns the oldest entry.
func (q *queue) First() Entry { return q.head }

// Next returns the entry that was added after e.
func (q *queue) Next(e Entry) Entry { return q.nodes[e].next }

// HasRoom reports whether an entry can be added.
func (q *queue) HasRoom() bool { return q.free != 0 }

// reserve makes room for an entry, and extends values to have one for each node.
//
//direct:never
func reserve[T any](q *queue, values *[]T) {
	if q.HasRoom() {
		return
	}
	first := max(len(q.nodes), 1)
	q.nodes = append(q.nodes, make([]node, growth)...)
	*values = append(*values, make([]T, growth)...)
	for e := len(q.nodes) - 1; e >= first; e-- {
		q.nodes[e].next, q.free = q.free, Entry(e)
	}
}

// wasteful reports whether the queue is empty but has kept the memory of a flood.
func (q *queue) wasteful() bool { return q.length == 0 && len(q.nodes) > keptEntries }

func (q *queue) push(key Key) Entry {
	e := q.free
	n := &q.nodes[e]
	q.free = n.next
	n.key, n.prev, n.next = key, q.tail, 0
	if q.tail == 0 {
		q.head = e
	} else {
		q.nodes[q.tail].next = e
	}
	q.tail = e
	q.length++
	return e
}

func (q *queue) remove(e Entry) {
	n := &q.nodes[e]
	if q.indexed != 0 {
		q.unindex(e, n)
	}
	if n.prev == 0 {
		q.head = n.next
	} else {
		q.nodes[n.prev].next = n.next
	}
	if n.next == 0 {
		q.tail = n.prev
	} else {
		q.nodes[n.next].prev = n.prev
	}
	n.next, q.free = q.free, e
	q.length--
}
