package rma

import (
	"cmp"
	"errors"
	"math"

	"github.com/covey-mpi/covey/internal/core/window"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory"
)

// A rank maps its neighbours' parts only if they take at most the address space that it
// has left divided by this, or the window must be shared.
const addressSpaceDivisor = 4

// totalSize adds up the parts that count. It stops short of math.MaxInt.
func totalSize(parts []descriptor, counts func(rank int) bool) (total int) {
	for rank := range parts {
		if counts(rank) {
			total += min(parts[rank].size, math.MaxInt-1-total)
		}
	}
	return total
}

func everyRank(int) bool { return true }

// allocateContiguous has rank 0 allocate all parts as one block, and divides that among
// the targets. It is collective, but its error may be this rank's alone.
func (w *Window) allocateContiguous(parts []descriptor) error {
	// The extra byte gives an empty last part an address.
	mine, length, align := parts[w.comm.Rank()], totalSize(parts, everyRank)+1, 0
	for _, part := range parts {
		align = max(align, part.align)
	}
	var block []byte
	var err error
	if w.comm.Rank() == 0 {
		block, err = w.allocateShared(length, align)
		mine.key = w.register(block)
	}
	if parts, err = w.gatherDescriptors(mine, err); err == nil && block == nil {
		block, err = w.attach(0, parts[0].key, length, align)
	}
	if err != nil {
		return err
	}
	for rank, part := range parts {
		w.targets[rank].Memory, block = block[:part.size], block[part.size:]
	}
	return nil
}

// mapTargets maps what it can of all parts. It returns the reason why it cannot map them all.
func (w *Window) mapTargets(parts []descriptor) (err error) {
	host, self := w.engine.Host(), w.comm.Rank()
	mustShare, all := parts[self].flavor.mustShare(), totalSize(parts, everyRank)
	nearby := totalSize(parts, func(rank int) bool { return rank != self && host.Shares(w.Group().Proc(rank)) })
	affordable := mustShare || nearby <= parts[self].addressSpace/addressSpaceDivisor
	for rank := range parts {
		t, theirs := &w.targets[rank], &parts[rank]
		t.rank, t.proc, t.size, t.Unit = rank, w.Group().Proc(rank), theirs.size, theirs.unit
		// All ranks come to the same answer, so they make the same kind of barrier.
		w.unmapped = w.unmapped || w.dynamic || !mustShare && (!theirs.key.Shared() && t.size > 0 || all-t.size > theirs.addressSpace/addressSpaceDivisor)
		if rank == self {
			t.mapped = !w.dynamic
			continue
		}
		err = cmp.Or(w.mapTarget(t, theirs, affordable), err)
		t.key, t.lockKey = theirs.key, theirs.lockKey
		// After a death, the target's Free could not wait for this rank's get or put.
		t.useDomain.Store(!t.mapped && !w.survive && (t.LockBlock != nil || t.lockKey.Token != 0))
	}
	return err
}

// mapTarget is mapTargets for another rank's part.
func (w *Window) mapTarget(t *target, theirs *descriptor, affordable bool) error {
	block, err := w.attach(t.rank, theirs.lockKey, window.LockBlockSize, 0)
	if err != nil {
		t.Memory = nil
		return err
	}
	t.LockBlock = window.LockBlockIn(block)
	switch {
	case w.dynamic:
	case theirs.flavor == SharedContiguous || t.size == 0:
		t.mapped = true
	case theirs.key.Shared() && affordable:
		t.Memory, err = w.attach(t.rank, theirs.key, t.size, theirs.align)
		t.mapped = err == nil
	}
	return err
}

// attach maps a block of another rank's, until the window is released.
func (w *Window) attach(rank int, key memory.Key, size, align int) ([]byte, error) {
	block, mapping, err := w.domain.Attach(w.Group().Proc(rank), key, size, align)
	if errors.Is(err, memory.ErrUnreachable) {
		return nil, errclass.RMAShared.Errorf("rank %d shares no memory with rank %d", w.comm.Rank(), rank)
	} else if err != nil {
		return nil, err
	}
	w.mappings = append(w.mappings, mapping)
	return block, nil
}
