package datatype

import (
	"math"
	"slices"
	"sync/atomic"
)

// A shape says where size packed bytes lie, starting from offset.
type shape struct {
	offset, size int
	node         *node // nil: one contiguous run
}

// A node is a loop, or a list if it has items. Nodes are immutable and shared.
// None is empty, and the first packed byte of each is at offset 0.
type node struct {
	covered interval
	runs    int  // an upper bound on the contiguous runs, capped at manyRuns
	ordered bool // no byte lies before one that is packed earlier, and none lies twice

	// A loop is count copies of body, stride apart.
	count, stride int
	body          shape
	columns       []item                 // the body's runs, if they are few
	window        atomic.Pointer[window] // a vector kernel's plan; made when first used

	items []item
	words *words
}

// A long list of short runs is also cut into words of one size, which are moved with
// no branch to mispredict.
type words struct {
	size   int
	places []int32
}

type item struct {
	shape
	start int // packed bytes before it
}

const (
	fewRuns  = 16
	manyRuns = 1 << 30
)

func (s shape) movedBy(distance int) shape {
	s.offset += distance
	return s
}

func (s shape) covered() interval {
	if s.node == nil {
		return interval{s.offset, s.offset + s.size, s.size > 0}
	}
	return interval{s.offset + s.node.covered.low, s.offset + s.node.covered.high, true}
}

func (s shape) runs() int {
	if s.node == nil {
		return 1
	}
	return s.node.runs
}

func (s shape) ordered() bool { return s.node == nil || s.node.ordered }

func (s shape) isLoop() bool { return s.node != nil && s.node.items == nil }

// repeat returns count copies of s, stride apart, in their simplest form.
func (c *checked) repeat(s shape, count, stride int) shape {
	size, covered := c.mul(s.size, count), c.spread(s.covered(), 0, count, stride)
	switch {
	case size == 0 || c.overflowed:
		return shape{}
	case count == 1:
		return s
	case s.node == nil && stride == s.size:
		return shape{s.offset, size, nil}
	case s.isLoop() && s.node.continuesAt(stride):
		return c.repeat(s.node.body.movedBy(s.offset), count*s.node.count, s.node.stride)
	}
	loop := newLoop(s, count, stride)
	loop.covered = interval{covered.low - s.offset, covered.high - s.offset, true}
	loop.runs = min(min(count, manyRuns)*s.runs(), manyRuns)
	return shape{s.offset, size, loop}
}

// continuesAt reports whether the loop's next iteration would be at the given offset.
func (n *node) continuesAt(offset int) bool { return offset == n.count*n.stride }

// newLoop returns a loop over body, which is moved to offset 0. With a count of 0 it has no end.
func newLoop(body shape, count, stride int) *node {
	body.offset = 0
	loop := &node{count: count, stride: stride, body: body, ordered: body.ordered() && stride >= body.covered().high}
	if body.size > 0 && body.runs() <= fewRuns {
		body.walk(0, 0, body.size, func(offset, size int) bool {
			loop.columns = appendMerged(loop.columns, shape{offset, size, nil})
			return true
		})
	}
	return loop
}

// appendMerged appends s to a list, extending the last run if s continues it.
func appendMerged(list []item, s shape) []item {
	switch {
	case s.size == 0:
		return list
	case len(list) == 0:
		return append(list, item{s, 0})
	}
	last := &list[len(list)-1]
	if s.node == nil && last.node == nil && last.offset+last.size == s.offset {
		last.size += s.size
		return list
	}
	return append(list, item{s, last.start + last.size})
}

// A sequence gathers shapes that follow each other in packed order.
type sequence struct {
	items []item
	size  int
}

func (c *checked) extend(q *sequence, s shape) {
	q.size = c.add(q.size, s.size)
	c.spread(s.covered(), 0, 1, 0)
	if s.node == nil || s.isLoop() || len(s.node.items) > fewRuns {
		q.items = appendMerged(q.items, s)
		return
	}
	for _, it := range s.node.items {
		q.items = appendMerged(q.items, it.movedBy(s.offset))
	}
}

// join returns the sequence in its simplest form.
func (c *checked) join(q sequence) shape {
	if len(q.items) == 0 || c.overflowed {
		return shape{}
	}
	first := q.items[0].shape
	if stride, ok := commonStride(q.items); ok {
		return c.repeat(first, len(q.items), stride)
	}
	list := &node{items: q.items, ordered: true}
	if len(q.items) < cap(q.items)/2 {
		list.items = slices.Clone(q.items)
	}
	for i := range list.items {
		s := &list.items[i]
		s.offset -= first.offset
		list.ordered = list.ordered && s.ordered() && s.offset >= list.covered.high
		list.covered = list.covered.union(s.covered())
		list.runs = min(list.runs+s.runs(), manyRuns)
	}
	list.cutIntoWords(q.size)
	return shape{first.offset, q.size, list}
}

func (n *node) cutIntoWords(size int) {
	const widest, narrowest, mostPerRun = 16, 4, 6
	sizes := widest
	for _, it := range n.items {
		if it.node != nil {
			return
		}
		sizes |= it.size
	}
	word := sizes & -sizes
	if len(n.items) <= fewRuns || word < narrowest || size/word > mostPerRun*len(n.items) ||
		n.covered.high-n.covered.low > math.MaxInt32 {
		return
	}
	n.words = &words{word, make([]int32, 0, size/word)}
	for _, it := range n.items {
		for i := 0; i < it.size; i += word {
			n.words.places = append(n.words.places, int32(it.offset+i))
		}
	}
}

// commonStride reports whether the shapes are evenly spaced copies of one.
func commonStride(shapes []item) (stride int, ok bool) {
	if len(shapes) > 1 {
		stride = shapes[1].offset - shapes[0].offset
	}
	for i, s := range shapes[1:] {
		if s.shape != shapes[i].movedBy(stride) {
			return 0, false
		}
	}
	return stride, true
}

// itemAt returns the index of the list's item that holds a packed byte.
func (n *node) itemAt(offset int) int {
	i, found := slices.BinarySearchFunc(n.items, offset, func(it item, offset int) int { return it.start - offset })
	if !found {
		i--
	}
	return i
}
