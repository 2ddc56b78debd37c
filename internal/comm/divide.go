package comm

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// Divide describes a collective of equal blocks. On entry, the first blocks of
// call are all that this rank sends and receives, as contiguous elements.
// The call is in place if they are the same, or if one is this rank's
// own block of the other.
func (c *Comm) Divide(call *coll.Call, kind coll.Kind, root int) error {
	dst, src := &call.Recv.First, &call.Send.First
	if kind == coll.Allreduce && dst.Size == src.Size { // the commonest call has nothing to divide
		if call.Kind = kind; datatype.Overlap(*dst, *src) {
			return cmp.Or(c.inferInPlace(call, *dst, *src, 1, 1), c.Usable())
		}
		return c.Usable()
	}
	if err := c.divideAmong(call, kind, root, *dst, *src, call.Elements.Size); err != nil {
		return call.Elements.Explain(err)
	}
	return nil
}

func (c *Comm) divideAmong(call *coll.Call, kind coll.Kind, root int, dst, src datatype.Buffer, element int) error {
	sends, recvs, err := c.Begin(call, kind, root)
	if err != nil {
		return err
	}
	if sends == 0 {
		src = datatype.Buffer{}
	}
	if recvs == 0 {
		dst, call.Elements.OnlyCapacity = datatype.Buffer{}, false
	}
	if err := split(&call.Send, "src", src, sends, element); err != nil {
		return err
	}
	if err := split(&call.Recv, "dst", dst, recvs, element); err != nil {
		return err
	}
	if datatype.Overlap(dst, src) {
		if err := c.inferInPlace(call, dst, src, sends, recvs); err != nil {
			return err
		}
	} else if sent, received := call.Send.Stride, call.Recv.Stride; sent != received && c.symmetric(kind, sends, recvs) {
		return errclass.Count.Errorf("dst has length %d, but needs %d, since src has length %d",
			dst.Size/element, sent*recvs/element, src.Size/element)
	}
	if kind == coll.ReduceScatterBlock {
		call.Send.First = src
		if call.InPlace {
			call.Recv.First = src
		}
	}
	return nil
}

// symmetric reports whether this rank's blocks must be as long going out as coming in.
func (c *Comm) symmetric(kind coll.Kind, sends, recvs int) bool {
	switch {
	case sends == 0 || recvs == 0 || plan.Neighborhood.Has(kind):
		return false
	case c.IsInter():
		return kind == coll.Allreduce
	}
	return true
}

// split divides whole into n equal blocks.
func split(blocks *coll.Blocks, name string, whole datatype.Buffer, n, element int) error {
	blocks.First, blocks.Stride = whole, whole.Size
	if n > 1 && whole.Size > 0 {
		if whole.Size%(n*element) != 0 {
			return errclass.Count.Errorf("the %d elements of %s do not divide among %d ranks", whole.Size/element, name, n)
		}
		blocks.First.Size /= n
		blocks.Stride = blocks.First.Size
	}
	return nil
}

// List describes an all-to-all with a buffer for each peer. It is in place if the
// two lists are equal.
func (c *Comm) List(call *coll.Call, kind coll.Kind, dst, src []datatype.Buffer) error {
	sends, recvs, err := c.Begin(call, kind, 0)
	switch {
	case err != nil:
		return err
	case len(src) != sends:
		return errclass.Count.Errorf("src has %d views for %d ranks", len(src), sends)
	case len(dst) != recvs:
		return errclass.Count.Errorf("dst has %d views for %d ranks", len(dst), recvs)
	}
	call.Send.List, call.Recv.List = src, dst
	call.InPlace = kind == coll.Alltoallv && !c.IsInter() && slices.Equal(dst, src)
	if call.InPlace {
		src = nil
	}
	x := spareTwoStages.Get().(*twoStage)
	defer x.recycle()
	return x.checkApart(dst, src)
}
