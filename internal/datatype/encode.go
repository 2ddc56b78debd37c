package datatype

import (
	"encoding/binary"

	"github.com/covey-mpi/covey/internal/errclass"
)

// An encoded type is signed varints: the number of nodes; each node, after those
// that it uses; and the type's shape, lower bound, extent and kind.
//
// A loop is its count, stride and body, and a list is its negated length and its
// items. A shape is its offset from the end of the item before, then a run's
// size or the negated number of a node, counting from 1.

// Encode appends to dst what another process needs to know where t's data lies.
func (t *Type) Encode(dst []byte) []byte {
	e := encoder{numbers: map[*node]int{}}
	e.node(t.node)
	e.shape(t.shape, 0)
	e.ints(t.lower, t.extent, int(t.kind))
	return append(binary.AppendVarint(dst, int64(len(e.numbers))), e.out...)
}

type encoder struct {
	out     []byte
	numbers map[*node]int
}

func (e *encoder) ints(values ...int) {
	for _, v := range values {
		e.out = binary.AppendVarint(e.out, int64(v))
	}
}

func (e *encoder) shape(s shape, after int) {
	if s.node == nil {
		e.ints(s.offset-after, s.size)
	} else {
		e.ints(s.offset-after, -e.numbers[s.node])
	}
}

func (e *encoder) node(n *node) {
	if n == nil || e.numbers[n] != 0 {
		return
	}
	if n.items == nil {
		e.node(n.body.node)
		e.ints(n.count, n.stride)
		e.shape(n.body, 0)
	} else {
		for _, it := range n.items {
			e.node(it.node)
		}
		e.ints(-len(n.items))
		after := 0
		for _, it := range n.items {
			e.shape(it.shape, after)
			after = it.offset + it.size
		}
	}
	e.numbers[n] = len(e.numbers) + 1
}

// maxDepth bounds the recursion over a decoded layout, well within Go's stack limit.
const maxDepth = 1 << 16

// Decode returns the type at the start of src, and the bytes after it. The type
// has the layout, bounds and kind of the one encoded, but counts as one basic
// element. Its size and true bounds are worked out afresh, so they can be trusted
// whatever src holds.
func Decode(src []byte) (t *Type, rest []byte, err error) {
	d := decoder{in: src}
	for n := d.int(); n > 0 && d.ok(); n-- {
		d.node()
	}
	t = &Type{shape: d.shape(0), explicitBounds: true, align: 1}
	lower := d.int()
	bounds := interval{lower, d.add(lower, d.int()), true}
	t.kind = Kind(d.int())
	if !d.ok() {
		return nil, nil, errclass.Type.Errorf("an encoded layout is damaged")
	}
	t.signature = leafSignature(Untyped, t.size)
	return t.finish(bounds), d.in, nil
}

type decoder struct {
	checked
	in      []byte
	nodes   []decoded
	deepest int // among the nodes that the one being read uses
	damaged bool
}

type decoded struct {
	shape
	depth int
}

func (d *decoder) ok() bool { return !d.damaged && !d.overflowed }

func (d *decoder) int() int {
	v, n := binary.Varint(d.in)
	if n <= 0 {
		d.damaged = true
		return 0
	}
	d.in = d.in[n:]
	return d.fit(int(v))
}

func (d *decoder) shape(after int) shape {
	s := shape{offset: d.add(after, d.int())}
	switch what := d.int(); {
	case what >= 0:
		s.size = what
	case -what <= len(d.nodes):
		n := d.nodes[-what-1]
		s, d.deepest = n.movedBy(s.offset), max(d.deepest, n.depth)
	default:
		d.damaged = true
	}
	if d.spread(s.covered(), 0, 1, 0); s.size == 0 {
		return shape{}
	}
	return s
}

func (d *decoder) node() {
	var s shape
	d.deepest = 0
	if n := d.int(); n >= 0 {
		stride := d.int()
		s = d.repeat(d.shape(0), n, stride)
	} else {
		var items sequence
		for ; n < 0 && d.ok(); n++ {
			s = d.shape(s.offset + s.size)
			d.extend(&items, s)
		}
		s = d.join(items)
	}
	d.nodes = append(d.nodes, decoded{s, d.deepest + 1})
	d.damaged = d.damaged || d.deepest >= maxDepth
}
