// Package match holds the two queues of MPI's message matching: receives that
// wait for a message, and messages that wait for a receive. Every operation
// takes amortised constant time at any depth, and the oldest match always wins.
//
// A queue is a list in order of age. Programs mostly match near its head, so
// a hash index is built only once a search has to go deeper.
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
	// keptEntries bounds the memory that an empty queue keeps after a flood.
	keptEntries = 1 << 16
)

type node[T any] struct {
	key        Key
	prev, next Entry
	value      T
}

type queue[T any] struct {
	nodes            slab[node[T]]
	head, tail, free Entry
	made             Entry
	length           int
	indexed          uint8 // a bit for each view whose index has entries
	indexes          *[views]index
}

// Len returns the number of entries.
func (q *queue[T]) Len() int { return q.length }

// Key returns the key of an entry.
func (q *queue[T]) Key(e Entry) Key { return q.nodes.at(e).key }

// First returns the oldest entry.
func (q *queue[T]) First() Entry { return q.head }

// Next returns the entry that was added after e.
func (q *queue[T]) Next(e Entry) Entry { return q.nodes.at(e).next }

func (q *queue[T]) push(key Key) (Entry, *T) {
	e := q.free
	if e == 0 {
		q.made++
		e = q.made
		q.nodes.reach(e)
	}
	n := q.nodes.at(e)
	q.free = n.next
	n.key, n.prev, n.next = key, q.tail, 0
	if q.tail == 0 {
		q.head = e
	} else {
		q.nodes.at(q.tail).next = e
	}
	q.tail = e
	q.length++
	return e, &n.value
}

func (q *queue[T]) remove(e Entry, n *node[T]) {
	if q.indexed != 0 {
		q.unindex(e, n)
	}
	if n.prev == 0 {
		q.head = n.next
	} else {
		q.nodes.at(n.prev).next = n.next
	}
	if n.next == 0 {
		q.tail = n.prev
	} else {
		q.nodes.at(n.next).prev = n.prev
	}
	var zero T
	n.next, n.value = q.free, zero
	q.free = e
	if q.length--; q.length == 0 && q.made > keptEntries {
		*q = queue[T]{}
	}
}

// A slab is an array that grows without moving or copying its elements.
type slab[T any] []*[slabChunk]T

const slabChunk = 256

func (s slab[T]) at(e Entry) *T { return &s[uint32(e)/slabChunk][uint32(e)%slabChunk] }

func (s *slab[T]) reach(e Entry) {
	for int(e)/slabChunk >= len(*s) {
		*s = append(*s, new([slabChunk]T))
	}
}
