package capi

import (
	"cmp"
	"fmt"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/coll"
)

// Blocks is the sending or receiving side of a collective. It only says where its
// arguments are, since they are read and checked on the ranks where they mean something.
type Blocks struct {
	frame *Frame
	blockParams
}

type blockParams struct {
	address, counts, displacements, types Param
}

// VBlocks is a side whose blocks each have a count and a displacement.
type VBlocks = Blocks

// AsBlocks decodes a side of equal blocks.
func (c *Call) AsBlocks(address, count, handle Param) Blocks {
	return Blocks{c.Frame, blockParams{address: address, counts: count, types: handle}}
}

// AsVBlocks decodes a side of a v form, or of a w form, whose blocks each have a datatype too.
func (c *Call) AsVBlocks(address, counts, displacements, handles Param) VBlocks {
	return Blocks{c.Frame, blockParams{address, counts, displacements, handles}}
}

func (b Blocks) inPlace() bool { return b.frame.arguments[b.address.position()] == abi.MPI_IN_PLACE }

// describe sets out to n blocks, for n above 0. kept is for [room].
func (b Blocks) describe(out *coll.Blocks, n int, f Form, kept *[]Buffer) error {
	if b.displacements != 0 {
		return b.list(out, n, f, kept)
	}
	c := Call{Frame: b.frame}
	t, count := datatypes.find(c.AsHandle(b.types)), c.AsInt(b.counts)
	if t == nil {
		return about(b.address, datatypes.invalid(c.AsHandle(b.types)))
	}
	var err error
	out.Stride = count * t.layout.Extent()
	out.First, err = t.buffer(c.AsAddress(b.address), 0, count)
	return about(b.address, err)
}

func (b Blocks) list(out *coll.Blocks, n int, f Form, kept *[]Buffer) error {
	c := Call{Frame: b.frame}
	counts, displacements := c.AsInts(b.counts), c.AsInts(b.displacements)
	var each []Handle // of a w form, whose displacements are in bytes
	var err error
	if b.types&Array != 0 {
		each, err = c.AsHandles(b.types).Slice(n)
	}
	if err != nil || !counts.Address.real() || !displacements.Address.real() {
		return cmp.Or(err, counts.Check(n), displacements.Check(n))
	}
	out.List = room(f, kept, n)
	address, handle := c.AsAddress(b.address), c.AsHandle(b.types)
	t := datatypes.find(handle)
	for i := range out.List {
		count, displacement := counts.At(i), displacements.At(i)
		if count == 0 {
			continue // programs leave the rest of an empty block unset
		}
		if each != nil {
			handle = each[i]
			t = datatypes.find(handle)
		} else if t != nil {
			displacement *= t.layout.Extent()
		}
		if t == nil {
			err = datatypes.invalid(handle)
		} else {
			out.List[i], err = t.buffer(address, displacement, count)
		}
		if err != nil {
			return about(b.address, fmt.Errorf("block %d: %w", i, err))
		}
	}
	return nil
}
