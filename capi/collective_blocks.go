package capi

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/coll"
)

// Blocks is the sending or receiving side of a collective: an address, a count and
// a datatype. It is checked only on the ranks where it means something.
type Blocks struct {
	address Address
	count   int
	typed   Handle
	param   Param
}

// AsBlocks decodes a side of equal blocks.
func (c *Call) AsBlocks(address, count, handle Param) Blocks {
	return Blocks{c.AsAddress(address), c.AsInt(count), c.AsHandle(handle), address}
}

// VBlocks is a side whose blocks each have a count and a displacement.
type VBlocks struct {
	Blocks
	counts, displacements Ints
	types                 Handles // in a w form, whose displacements are in bytes
	mixed                 bool    // it is a w form
}

// AsVBlocks decodes a side of a v form.
func (c *Call) AsVBlocks(address, counts, displacements, handle Param) VBlocks {
	return VBlocks{Blocks: c.AsBlocks(address, counts, handle), counts: c.AsInts(counts), displacements: c.AsInts(displacements)}
}

// WBlocks is a side whose blocks each have a datatype too.
type WBlocks = VBlocks

// AsWBlocks decodes a side of a w form.
func (c *Call) AsWBlocks(address, counts, displacements, handles Param) WBlocks {
	b := c.AsVBlocks(address, counts, displacements, handles)
	b.types, b.mixed = c.AsHandles(handles), true
	return b
}

// A side describes itself as n blocks, for n above 0. If it needs a list, it
// borrows memory for that, and returns the loan.
type side interface {
	Blocks | VBlocks
	inPlace() bool
	describe(n int) (coll.Blocks, *[]Buffer, error)
}

// lists keeps the blocking v forms from allocating.
var lists = sync.Pool{New: func() any { return new([]Buffer) }}

func (b Blocks) inPlace() bool { return b.address == abi.MPI_IN_PLACE }

func (b Blocks) describe(int) (blocks coll.Blocks, _ *[]Buffer, err error) {
	t, err := datatypes.lookup(b.typed)
	if err == nil {
		blocks.Stride = b.count * t.layout.Extent()
		blocks.First, err = t.buffer(b.address, 0, b.count)
	}
	return blocks, nil, about(b.param, err)
}

// about marks err, which may be nil, as one about a parameter.
func about(p Param, err error) error {
	if err == nil {
		return nil
	}
	return paramError{p, err}
}

func (b VBlocks) describe(n int) (blocks coll.Blocks, loan *[]Buffer, err error) {
	var handles []Handle
	if b.mixed {
		handles, err = b.types.Slice(n)
	}
	if err = cmp.Or(err, b.counts.Check(n), b.displacements.Check(n)); err != nil {
		return blocks, nil, err
	}
	loan = lists.Get().(*[]Buffer)
	*loan = append((*loan)[:0], make([]Buffer, n)...)
	blocks.List = *loan
	for i := range n {
		count, handle := b.counts.At(i), b.typed
		if count == 0 {
			continue // programs leave the rest of an empty block unset
		}
		if b.mixed {
			handle = handles[i]
		}
		t, err := datatypes.lookup(handle)
		if err == nil {
			displacement := b.displacements.At(i)
			if !b.mixed {
				displacement *= t.layout.Extent()
			}
			blocks.List[i], err = t.buffer(b.address, displacement, count)
		}
		if err != nil {
			return blocks, nil, about(b.param, fmt.Errorf("block %d: %w", i, err))
		}
	}
	return blocks, loan, nil
}
