package datatype

import (
	"iter"
	"sort"
)

// Runs yields the displacement and length of each longest contiguous run that
// holds the size packed bytes after the first skip. The type repeats without
// end, an extent apart.
func (t *Type) Runs(skip, size int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		if size == 0 {
			return
		}
		if t.Dense() {
			yield(t.offset+skip, size)
			return
		}
		var start, length int
		finished := t.tiled().walk(0, skip, size, func(offset, n int) bool {
			if length > 0 && offset != start+length {
				if !yield(start, length) {
					return false
				}
				length = 0
			}
			start, length = offset-length, length+n
			return true
		})
		if finished {
			yield(start, length)
		}
	}
}

// Runs is [Type.Runs] for any Buffer. Displacements are from b.Base.
func (b Buffer) Runs(skip, size int) iter.Seq2[int, int] {
	if b.Type == nil {
		return Basic(Untyped).Runs(skip, size)
	}
	return b.Type.Runs(skip, size)
}

// walk visits the runs of size packed bytes after the first skip, until visit returns false.
func (s shape) walk(at, skip, size int, visit func(offset, size int) bool) bool {
	at += s.offset
	if s.node == nil {
		return visit(at+skip, size)
	}
	for i, skip := s.node.childAt(skip); size > 0; i, skip = i+1, 0 {
		child := s.node.child(i)
		n := min(size, child.size-skip)
		if !child.walk(at, skip, n, visit) {
			return false
		}
		size -= n
	}
	return true
}

// child returns the i'th iteration of a loop or item of a list.
func (n *node) child(i int) shape {
	if n.items != nil {
		return n.items[i].shape
	}
	return n.body.movedBy(i * n.stride)
}

// childAt returns which child holds a packed byte, and how far into it the byte is.
func (n *node) childAt(offset int) (i, rest int) {
	if n.items == nil {
		return offset / n.body.size, offset % n.body.size
	}
	i = n.itemAt(offset)
	return i, offset - n.items[i].start
}

// Displacement returns where a packed byte lies when t, which is not empty, repeats without end.
func (t *Type) Displacement(offset int) int {
	s, at := t.tiled(), 0
	for s.node != nil {
		var i int
		i, offset = s.node.childAt(offset)
		s, at = s.node.child(i), at+s.offset
	}
	return at + s.offset + offset
}

// PackedBefore returns how many packed bytes lie below a displacement when t,
// which is [Type.Ordered] and not empty, repeats without end.
func (t *Type) PackedBefore(displacement int) int {
	s, packed := t.tiled(), 0
	for s.node != nil && displacement > s.offset {
		displacement -= s.offset
		n := s.node
		if n.items != nil {
			it := n.items[sort.Search(len(n.items), func(i int) bool { return n.items[i].offset > displacement })-1]
			s, packed = it.shape, packed+it.start
			continue
		}
		i := displacement / n.stride
		if n.count > 0 {
			i = min(i, n.count-1)
		}
		s, packed = n.child(i), packed+i*n.body.size
	}
	return packed + max(0, min(displacement-s.offset, s.size))
}
