package comm

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// This file has the rules on how a collective's two buffers may share memory, for both
// faces. A call is in place if this rank's own block already lies where it belongs. C says
// so with MPI_IN_PLACE, and must not say it with aliased pointers. Go says it with aliased
// slices, which must not overlap in any other way. What in place means for each collective
// is in [coll.Call], and where it is allowed is in [coll.Team.Check].

var (
	errAliased     = errclass.Buffer.Errorf("sendbuf is the same as recvbuf; to work in place, pass MPI_IN_PLACE")
	errOverlap     = errclass.Buffer.Errorf("dst and src partly overlap; to work in place, pass the same slice twice")
	errNotAtStart  = errclass.Buffer.Errorf("dst and src partly overlap; to work in place, pass the start of src as dst")
	errPartOverlap = errclass.Buffer.Errorf("a part of dst, at the length that it receives, overlaps src or another part")
)

// ownBlockAliased reports whether what this rank contributes to itself is the very memory
// where it receives that. The call has sends and recvs blocks, as [Comm.Shape] counts them.
func (c *Comm) ownBlockAliased(call *coll.Call, sends, recvs int) bool {
	switch {
	case sends == 0 || recvs == 0 || plan.Neighborhood.Has(call.Kind):
		return false
	case plan.Reductions.Has(call.Kind): // A reduce-scatter's result replaces the start of its vector.
		return call.Recv.First.Size > 0 && call.Recv.First.Base == call.Send.First.Base
	case c.IsInter():
		return false
	}
	return call.Send.At(min(c.rank, sends-1)) == call.Recv.At(min(c.rank, recvs-1))
}

// Pointers describes the two buffer arguments of a collective in C.
type Pointers struct {
	SendInPlace, RecvInPlace bool // it is MPI_IN_PLACE
	Same                     bool
}

// DeclareInPlace marks a call that C makes in place. It takes the call's [Comm.Shape], and
// returns that without the buffers whose arguments then mean nothing.
func (c *Comm) DeclareInPlace(call *coll.Call, sends, recvs int, p Pointers) (int, int) {
	switch omitsRecv := call.Kind.InPlaceOmitsRecv(); {
	case omitsRecv && recvs > 0 && p.RecvInPlace:
		call.InPlace, recvs = true, 0
	case !omitsRecv && sends > 0 && p.SendInPlace:
		call.InPlace, sends = true, 0
	case call.Kind == coll.Exscan && !call.Kind.GivesResult(c.rank, call.Root) && !p.Same:
		recvs = 0 // Aliased pointers stay an error, as they are on the other ranks.
	}
	return sends, recvs
}

// CheckAliasing returns an error if C has aliased its buffers in place of passing
// MPI_IN_PLACE. Other overlaps may be meant, since blocks can interleave.
func (c *Comm) CheckAliasing(call *coll.Call, sends, recvs int) error {
	if c.ownBlockAliased(call, sends, recvs) && call.Recv.At(min(c.rank, recvs-1)).Size > 0 {
		return errAliased
	}
	return nil
}

// inferInPlace marks a call of equal blocks whose whole buffers, dst and src, overlap. They
// must be the same, or one must be this rank's own block of the other.
func (c *Comm) inferInPlace(call *coll.Call, dst, src datatype.Buffer, sends, recvs int) error {
	const nested plan.KindSet = 1<<coll.Gather | 1<<coll.Allgather | 1<<coll.Scatter | 1<<coll.ReduceScatterBlock
	call.InPlace = dst.Base == src.Base && dst.Size == src.Size ||
		nested.Has(call.Kind) && call.Send.Stride == call.Recv.Stride && c.ownBlockAliased(call, sends, recvs)
	if !call.InPlace {
		return errOverlap
	}
	return nil
}

// inferInPlaceAtStart is inferInPlace for a reduce-scatter of any lengths.
func (c *Comm) inferInPlaceAtStart(call *coll.Call) error {
	if !datatype.Overlap(call.Recv.First, call.Send.First) {
		return nil
	}
	if !c.ownBlockAliased(call, 1, 1) {
		return errNotAtStart
	}
	call.InPlace, call.Recv.First = true, call.Send.First
	return nil
}

// inferInPlaceOfParts is inferInPlace for a v form. No part may be written over another,
// but for this rank's own, which then stays in place.
func (x *twoStage) inferInPlaceOfParts() error {
	call, sends := &x.data, x.send
	if call.Kind != coll.Alltoallv { // It is in place only if all parts are, which fit has seen to.
		call.InPlace = x.c.ownBlockAliased(call, len(x.send), len(x.recv))
	}
	if call.InPlace {
		sends = nil
	}
	return x.checkApart(x.recv, sends)
}

// A span is the memory of one part.
type span struct {
	start, end uintptr
	written    bool
}

// checkApart rejects a contiguous part of dst that overlaps any other. Parts with
// layouts may interleave, and are not looked at.
func (x *twoStage) checkApart(dst, src []datatype.Buffer) error {
	for side, list := range [][]datatype.Buffer{src, dst} {
		for _, b := range list {
			if b.Size > 0 && b.Type == nil {
				x.spans = append(x.spans, span{uintptr(b.Base), uintptr(b.Base) + uintptr(b.Size), side == 1})
			}
		}
	}
	slices.SortFunc(x.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var usedTo, writtenTo uintptr
	for _, s := range x.spans {
		if s.start < writtenTo || s.written && s.start < usedTo {
			return errPartOverlap
		}
		if usedTo = max(usedTo, s.end); s.written {
			writtenTo = s.end
		}
	}
	return nil
}
