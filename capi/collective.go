package capi

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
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

// A collective is a call under construction. The three forms of each collective
// describe it alike, and then run, start or persist it.
type collective struct {
	coll.Call
	err   error
	loans [2]*[]Buffer // a request keeps them
	held  *Datatype    // one that the program's own operation will be given
}

func (k *collective) run(c *Comm) error {
	if k.err != nil {
		return k.err
	}
	err := c.core.Team.Run(&k.Call)
	for _, loan := range k.loans {
		if loan != nil {
			lists.Put(loan)
		}
	}
	return err
}

func (k *collective) start(c *Comm, out OutRequest) error {
	if k.check(c) == nil {
		k.issue(c.core.Team.Start(&k.Call), out)
	}
	return k.err
}

func (k *collective) persist(c *Comm, out OutRequest) error {
	if k.check(c) == nil {
		k.issue(c.core.Team.Init(&k.Call), out)
	}
	return k.err
}

func (k *collective) check(c *Comm) error {
	if k.err == nil {
		k.err = c.core.Team.Check(&k.Call)
	}
	return k.err
}

func (k *collective) issue(r engine.Request, out OutRequest) {
	t := k.held
	if t == nil {
		out.Set(r)
		return
	}
	t.hold()
	out.SetWith(r, &Hooks{Release: func() error { t.release(); return nil }})
}

func barrier(k *collective) *collective {
	k.Kind = coll.Barrier
	return k
}

func broadcast(k *collective, c *Comm, data Blocks, root int) *collective {
	var blocks int
	if _, blocks, k.err = c.core.Begin(&k.Call, coll.Bcast, root); blocks > 0 && k.err == nil {
		k.Recv, _, k.err = data.describe(blocks)
	}
	return k
}

var errAliased = errclass.Buffer.Errorf("sendbuf is the same as recvbuf; to work in place, pass MPI_IN_PLACE")

// moving describes a collective that moves blocks from one side to the other.
func moving[S, R side](k *collective, c *Comm, kind coll.Kind, send S, recv R, root int) *collective {
	sends, recvs, err := c.core.Begin(&k.Call, kind, root)
	if kind == coll.Scatter || kind == coll.Scatterv {
		if k.InPlace = recvs > 0 && recv.inPlace(); k.InPlace {
			recvs = 0
		}
	} else if k.InPlace = sends > 0 && send.inPlace(); k.InPlace {
		sends = 0
	}
	if err == nil && sends > 0 {
		k.Send, k.loans[0], err = send.describe(sends)
	}
	if err == nil && recvs > 0 {
		k.Recv, k.loans[1], err = recv.describe(recvs)
	}
	if err == nil && sends > 0 && recvs > 0 && kind < coll.NeighborAllgather && !c.core.IsInter() {
		// Other overlaps may be meant, since blocks can interleave.
		own := c.core.Rank()
		if k.Aliased(min(own, sends-1), min(own, recvs-1)) {
			err = errAliased
		}
	}
	k.err = err
	return k
}

// A Reduction is the two addresses of a reduction.
type Reduction struct {
	send, recv Address
	param      Param
}

// AsReduction decodes the addresses of a reduction.
func (c *Call) AsReduction(send, recv Param) Reduction {
	return Reduction{c.AsAddress(send), c.AsAddress(recv), send}
}

// An Operation is the datatype and the operation of a reduction, unchecked.
type Operation struct{ typed, op Handle }

// AsOperation decodes a datatype and an operation.
func (c *Call) AsOperation(handle, op Param) Operation {
	return Operation{c.AsHandle(handle), c.AsHandle(op)}
}

// reducing describes a reduction of total elements, of which this rank gets count.
func (k *collective) reducing(c *Comm, kind coll.Kind, r Reduction, total, count int, o Operation, root int) *collective {
	sends, recvs, err := c.core.Begin(&k.Call, kind, root)
	if k.err = err; err != nil || sends+recvs == 0 {
		return k
	}
	t, err := k.operate(o)
	if k.InPlace = sends > 0 && r.send == abi.MPI_IN_PLACE; k.InPlace {
		sends, count = 0, total
	} else if err == nil && sends > 0 && recvs > 0 && r.send == r.recv && total > 0 && t.layout.Size() > 0 {
		err = errAliased
	} else if kind == coll.Exscan && c.core.Rank() == 0 {
		r.recv = r.send // never written, and so may be anything
	}
	if err == nil && sends > 0 {
		k.Send.First, err = t.buffer(r.send, 0, total)
		err = about(r.param, err)
	}
	if err == nil && recvs > 0 {
		k.Recv.First, err = t.buffer(r.recv, 0, count)
		err = about(r.param+1, err)
	}
	k.err = err
	return k
}

func (k *collective) operate(o Operation) (*Datatype, error) {
	t, err := datatypes.lookup(o.typed)
	if err != nil {
		return nil, err
	}
	op, err := ops.lookup(o.op)
	if err != nil {
		return nil, err
	}
	if op.code == reduce.User && !t.permanent() {
		k.held = t
	}
	k.Op, err = op.on(t)
	return t, err
}

// scattering describes a reduce-scatter with a count for each rank.
func (k *collective) scattering(c *Comm, r Reduction, counts Ints, o Operation) *collective {
	if k.Counts, k.err = counts.Load(c.core.Size()); k.err != nil {
		return k
	}
	total := 0
	for _, n := range k.Counts {
		if total += n; n < 0 {
			k.err = paramError{counts.param, negativeCount(n)}
			return k
		}
	}
	if k.reducing(c, coll.ReduceScatter, r, total, k.Counts[c.core.Rank()], o, 0); k.err == nil {
		size := datatypes.find(o.typed).layout.Size()
		for i := range k.Counts {
			k.Counts[i] *= size
		}
	}
	return k
}
