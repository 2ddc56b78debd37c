package match

import "math/bits"

// An index finds a queue's entries by one view of their keys. It covers the
// queue from its head up to newest, and catches up when it is consulted.
//
// Entries with equal keys form a circular list in order of age. The oldest stands for
// the list in its bucket's chain.
type index struct {
	buckets []Entry
	shift   uint8
	links   []link
	newest  Entry
}

type link struct {
	older, newer Entry // zero while the entry is not indexed
	chain        Entry // notOldest unless the entry stands for its list
}

const notOldest Entry = -1

// bucket keeps runs of consecutive tags together, which suits the cache.
func (x *index) bucket(k Key) *Entry {
	const golden, run = 0x9E3779B97F4A7C15, 64
	scope := (uint64(k.Context)<<32 | uint64(uint32(k.Source))) * golden
	hash := ((scope ^ scope>>29) + (uint64(k.SendID)<<32 | uint64(uint32(k.Tag)/run))) * golden
	return &x.buckets[(hash>>(x.shift&63)+uint64(uint32(k.Tag)%run))&uint64(len(x.buckets)-1)]
}

// place returns the spot in a chain that holds, or would hold, the list of k.
func (q *queue) place(v view, k Key) *Entry {
	x := &q.indexes[v]
	spot := x.bucket(k)
	for *spot != 0 && v.of(q.nodes[*spot].key) != k {
		spot = &x.links[*spot].chain
	}
	return spot
}

// canIndex reports whether the index of a view has room for all entries.
func (q *queue) canIndex(v view) bool {
	return q.indexes != nil && len(q.indexes[v].links) >= len(q.nodes) && len(q.indexes[v].buckets) >= 2*q.length
}

// reserveIndex makes canIndex true.
//
//direct:never
func (q *queue) reserveIndex(v view) {
	if q.indexes == nil {
		q.indexes = new([views]index)
	}
	x := &q.indexes[v]
	x.links = append(x.links, make([]link, len(q.nodes)-len(x.links))...)
	if len(x.buckets) >= 2*q.length {
		return
	}
	old, size := x.buckets, max(6, bits.Len(uint(q.length))+2)
	x.buckets, x.shift = make([]Entry, 1<<size), uint8(64-size)
	for _, e := range old {
		for e != 0 {
			l, bucket := &x.links[e], x.bucket(v.of(q.nodes[e].key))
			e, l.chain, *bucket = l.chain, *bucket, e
		}
	}
}

// oldest returns the oldest entry whose key looks like k in view v, of which canIndex must be true.
func (q *queue) oldest(v view, k Key) Entry {
	x := &q.indexes[v]
	for x.newest != q.tail {
		e := q.head
		if x.newest != 0 {
			e = q.Next(x.newest)
		}
		x.insert(e, q.place(v, v.of(q.nodes[e].key)))
		q.indexed |= 1 << v
	}
	return *q.place(v, v.of(k))
}

// insert adds the newest entry at the spot of its key.
func (x *index) insert(e Entry, spot *Entry) {
	if x.newest = e; *spot == 0 {
		*spot, x.links[e] = e, link{older: e, newer: e}
		return
	}
	first := &x.links[*spot]
	x.links[e] = link{older: first.older, newer: *spot, chain: notOldest}
	x.links[first.older].newer = e
	first.older = e
}

func (q *queue) unindex(e Entry, n *node) {
	for set := q.indexed; set != 0; set &= set - 1 {
		v := view(bits.TrailingZeros8(set))
		x := &q.indexes[v]
		if int(e) >= len(x.links) || x.links[e].older == 0 {
			continue
		}
		if x.newest == e {
			if x.newest = n.prev; x.newest == 0 {
				q.indexed &^= 1 << v
			}
		}
		l := &x.links[e]
		x.links[l.older].newer, x.links[l.newer].older = l.newer, l.older
		if l.chain != notOldest {
			spot := x.bucket(v.of(n.key))
			for *spot != e {
				spot = &x.links[*spot].chain
			}
			if l.newer == e {
				*spot = l.chain
			} else {
				*spot, x.links[l.newer].chain = l.newer, l.chain
			}
		}
		*l = link{}
	}
}
