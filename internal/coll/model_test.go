package coll

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/reduce"
)

// mix neither commutes nor associates, so only the fixed order gives the model's result.
func mix(left, right uint64) uint64 { return bits.RotateLeft64(left*0x9e3779b97f4a7c15, 23) + right*3 }

// mixing returns mix on elements of some words.
func mixing(words int) *reduce.Op {
	return &reduce.Op{Code: reduce.User, Unit: 8 * words, Apply: func(dst, left, right []byte) {
		if len(dst)%(8*words) != 0 {
			panic("an element was split")
		}
		for i := 0; i < len(dst); i += 8 {
			binary.NativeEndian.PutUint64(dst[i:], mix(binary.NativeEndian.Uint64(left[i:]), binary.NativeEndian.Uint64(right[i:])))
		}
	}}
}

var narrowOp, wideOp = mixing(1), mixing(3)

const untouched = 0xdeadbeef

// A trial is one collective, with the serial model of its result.
type trial struct {
	kind   Kind
	length int // elements in a block
	root   int
	wide   bool // elements are three words
	summed bool // the operation is a predefined one, on float64
	salt   int

	// These may differ between ranks.
	inPlace, strided bool
	heap             memory.Host
}

func (tr trial) String() string {
	return fmt.Sprintf("%v length=%d root=%d wide=%v inPlace=%v strided=%v heap=%v",
		tr.kind, tr.length, tr.root, tr.wide, tr.inPlace, tr.strided, tr.heap != nil)
}

// A member is a rank's place in a trial. Ranks are told apart by the ids from first
// and firstPeer on, which are the same unless there is a remote group.
type member struct {
	rank, size, first int
	peers, firstPeer  int
	// inRootGroup is for intercommunicators.
	inRootGroup bool
}

func (s member) inter() bool { return s.first != s.firstPeer }

func (tr trial) op() *reduce.Op {
	if tr.summed {
		return builtin(reduce.Sum, datatype.Float64)
	}
	if tr.wide {
		return wideOp
	}
	return narrowOp
}

// words returns the length of a block between two ids, in either direction.
func (tr trial) words(a, b int) int {
	n := tr.length
	if plan.Ragged.Has(tr.kind) {
		n = n * ((a + b + tr.salt) % 3) / 2
	}
	return n * tr.op().Unit / 8
}

func (tr trial) word(from, to, i int) uint64 {
	word := uint64(from+1)<<48 | uint64(to)<<36 | uint64(tr.salt&0xff)<<28 | uint64(i)
	if tr.summed { // Numbers of many magnitudes, whose sum depends on its order.
		word = mix(word, word) * 0x9e3779b97f4a7c15
		return math.Float64bits(math.Ldexp(float64(int64(word)), int(word>>40%16)))
	}
	return word
}

func (tr trial) data(from, to, n int) []uint64 {
	words := make([]uint64, n)
	for i := range words {
		words[i] = tr.word(from, to, i)
	}
	return words
}

// reduced returns the words from lo on of the reduction over count ids.
func (tr trial) reduced(first, count, lo, n int) []uint64 {
	var tree func(first, count, i int) uint64
	tree = func(first, count, i int) uint64 {
		if count == 1 {
			return tr.word(first, 0, i)
		}
		left := 1
		for 2*left < count {
			left *= 2
		}
		l, r := tree(first, left, i), tree(first+left, count-left, i)
		if tr.summed {
			return math.Float64bits(math.Float64frombits(l) + math.Float64frombits(r))
		}
		return mix(l, r)
	}
	words := make([]uint64, n)
	for i := range words {
		words[i] = tree(first, count, lo+i)
	}
	return words
}

func wordsOf(b []byte) []uint64 { return unsafe.Slice((*uint64)(unsafe.Pointer(&b[0])), len(b)/8) }

func blank(n int) []uint64 { return slices.Repeat([]uint64{untouched}, n) }

func each(n int, f func(i int) []uint64) [][]uint64 {
	blocks := make([][]uint64, n)
	for i := range blocks {
		blocks[i] = f(i)
	}
	return blocks
}

// A model is what a rank sends, and what it has in Recv before and after.
type model struct{ send, before, after [][]uint64 }

func (tr trial) model(s member, c *Call) (m model) {
	me, root := s.first+s.rank, s.firstPeer+tr.root
	isRoot := s.rank == tr.root && (s.inRootGroup || !s.inter())
	only := func(words []uint64) [][]uint64 { return [][]uint64{words} }
	n := tr.words(0, 0)
	c.InPlace = tr.inPlace && !s.inter() && tr.kind != Bcast && tr.kind != Barrier && (isRoot || !plan.Rooted.Has(tr.kind))
	if c.Root = tr.root; s.inRootGroup && plan.Rooted.Has(tr.kind) {
		if c.Root = Root; !isRoot {
			c.Root = NoRoot
			return m
		}
	}
	switch tr.kind {
	case Bcast:
		if m.after = only(tr.data(root, 0, n)); isRoot {
			m.after = only(tr.data(me, 0, n))
			m.before = m.after
		}
	case Gather, Gatherv, Allgather, Allgatherv:
		m.send = only(tr.data(me, 0, tr.words(me, 0)))
		if isRoot || plan.Allgathers.Has(tr.kind) {
			m.after = each(s.peers, func(i int) []uint64 { return tr.data(s.firstPeer+i, 0, tr.words(s.firstPeer+i, 0)) })
		}
	case Scatter, Scatterv:
		if isRoot {
			m.send = each(s.peers, func(i int) []uint64 { return tr.data(me, s.firstPeer+i, tr.words(s.firstPeer+i, 0)) })
		}
		if !c.InPlace && c.Root != Root {
			m.after = only(tr.data(root, me, tr.words(me, 0)))
		}
	case Alltoall, Alltoallv:
		m.send = each(s.peers, func(i int) []uint64 { return tr.data(me, s.firstPeer+i, tr.words(me, s.firstPeer+i)) })
		m.after = each(s.peers, func(i int) []uint64 { return tr.data(s.firstPeer+i, me, tr.words(me, s.firstPeer+i)) })
	case Reduce, Allreduce, Scan, Exscan:
		m.send = only(tr.data(me, 0, n))
		count := map[Kind]int{Reduce: s.peers, Allreduce: s.peers, Scan: s.rank + 1, Exscan: s.rank}[tr.kind]
		if count == 0 {
			m.after = only(blank(n))
		} else if tr.kind != Reduce || isRoot {
			m.after = only(tr.reduced(s.firstPeer, count, 0, n))
		}
	case ReduceScatterBlock, ReduceScatter:
		cuts := []int{0}
		for i := range s.size {
			words := tr.words(i, 0)
			if s.inter() { // Both groups' vectors must be as long.
				words = tr.length * tr.op().Unit / 8 * s.peers
			}
			cuts, c.Counts = append(cuts, cuts[i]+words), append(c.Counts, 8*words)
		}
		m.send = only(tr.data(me, 0, cuts[s.size]))
		m.after = only(tr.reduced(s.firstPeer, s.peers, cuts[s.rank], c.Counts[s.rank]/8))
	}
	if m.before == nil {
		m.before = each(len(m.after), func(i int) []uint64 { return blank(len(m.after[i])) })
	}
	if c.InPlace && !plan.Scatters.Has(tr.kind) {
		m.moveInputInPlace(tr.kind, s.rank)
	}
	return m
}

func (m *model) moveInputInPlace(kind Kind, rank int) {
	switch {
	case (plan.Gathers | plan.Allgathers).Has(kind):
		m.before[rank] = m.send[0]
	case kind == Exscan && rank == 0:
		m.before, m.after = m.send, m.send
	case plan.ReduceScatters.Has(kind):
		m.before, m.after[0] = m.send, slices.Concat(m.after[0], m.send[0][len(m.after[0]):])
	default:
		m.before = m.send
	}
	m.send = nil
}

var everyOtherWord, _ = datatype.Resized(datatype.Basic(datatype.Uint64), 0, 16)

// image lays blocks out as the trial's memory does, with guards around and between.
func (tr trial) image(blocks [][]uint64) (words []uint64, starts []int) {
	words = blank(1)
	for _, block := range blocks {
		starts = append(starts, len(words))
		if tr.strided {
			for _, word := range block {
				words = append(words, word, untouched)
			}
		} else {
			words = append(words, block...)
		}
		if plan.Ragged.Has(tr.kind) {
			words = append(words, untouched)
		}
	}
	return append(words, untouched), starts
}

// store returns memory that holds blocks, and its description.
func (tr trial) store(blocks [][]uint64, list bool) (memory []uint64, described Blocks) {
	memory, starts := tr.image(blocks)
	if tr.heap != nil {
		if shared, err := tr.heap.Alloc(8*len(memory), 0); err == nil {
			memory = append(wordsOf(shared)[:0], memory...)
		}
	}
	element := datatype.Basic(datatype.Uint64)
	if tr.strided {
		element = everyOtherWord
	}
	for i, start := range starts {
		buffer := element.Buffer(unsafe.Pointer(&memory[start]), len(blocks[i]))
		if list {
			described.List = append(described.List, buffer)
		} else if i == 0 {
			described.First, described.Stride = buffer, len(blocks[0])*element.Extent()
		}
	}
	return memory, described
}

// prepare returns a rank's call, and a function that checks the outcome.
func (tr trial) prepare(s member) (*Call, func() error) {
	c := &Call{Kind: tr.kind}
	if plan.Reductions.Has(tr.kind) {
		c.Op = tr.op()
	}
	m := tr.model(s, c)
	var sent, received []uint64
	sent, c.Send = tr.store(m.send, tr.kind == Scatterv || tr.kind == Alltoallv)
	received, c.Recv = tr.store(m.before, tr.kind == Gatherv || tr.kind == Allgatherv || tr.kind == Alltoallv)
	return c, func() error {
		if tr.heap != nil {
			defer func() {
				_ = tr.heap.Free((*byte)(unsafe.Pointer(&sent[0])))
				_ = tr.heap.Free((*byte)(unsafe.Pointer(&received[0])))
			}()
		}
		if want, _ := tr.image(m.send); !slices.Equal(sent, want) {
			return fmt.Errorf("rank %d: %v: the send buffer changed", s.rank, tr)
		}
		want, _ := tr.image(m.after)
		for i := range want {
			if received[i] != want[i] {
				return fmt.Errorf("rank %d: %v: word %d of %d is %#x, want %#x", s.rank, tr, i, len(want), received[i], want[i])
			}
		}
		return nil
	}
}
