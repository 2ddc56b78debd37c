package rma

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory"
)

// A rank maps its neighbours' parts only if they take at most this share of the address
// space that it has left, or the window must be shared.
const partsPerRoom = 4

// totalSize adds up the parts that count. It leaves room to add one.
func totalSize(cards []card, counts func(rank int) bool) (total int) {
	for rank := range cards {
		if counts(rank) {
			total += min(cards[rank].size, math.MaxInt-1-total)
		}
	}
	return total
}

func everyRank(int) bool { return true }

// adjoin has rank 0 allocate all parts as one row, and gives each target its place
// there. An empty part has one too, even at the end.
// It is collective, but its error may be this rank's alone.
func (w *Window) adjoin(cards []card) error {
	mine, length, align := cards[w.comm.Rank()], totalSize(cards, everyRank)+1, 0
	for _, c := range cards {
		align = max(align, c.align)
	}
	var row []byte
	var err error
	if w.comm.Rank() == 0 {
		row, mine.memory, err = w.allocateShared(length, align)
	}
	if cards, err = w.agree(mine, err); err == nil && row == nil {
		row, err = w.keep(0, cards[0].memory, length, align)
	}
	if err != nil {
		return err
	}
	for rank := range cards {
		w.targets[rank].base, row = unsafe.Pointer(&row[0]), row[cards[rank].size:]
	}
	return nil
}

// reachAll maps what it can of all parts. It returns the reason why it cannot map them all.
func (w *Window) reachAll(cards []card) (err error) {
	host, self := w.engine.Host(), w.comm.Rank()
	mustShare, all := cards[self].flavor.mustShare(), totalSize(cards, everyRank)
	nearby := totalSize(cards, func(rank int) bool { return rank != self && host.Shares(w.Group().Proc(rank)) })
	affordable := mustShare || nearby <= cards[self].room/partsPerRoom
	for rank := range cards {
		t, theirs := &w.targets[rank], &cards[rank]
		t.rank, t.proc, t.size, t.unit = rank, w.Group().Proc(rank), theirs.size, theirs.unit
		// All ranks come to the same answer, so they make the same kind of barrier.
		w.private = w.private || w.dynamic || !mustShare && (theirs.memory == 0 && t.size > 0 || all-t.size > theirs.room/partsPerRoom)
		if rank == self {
			t.direct = !w.dynamic
		} else {
			err = cmp.Or(w.reach(t, theirs, affordable), err)
		}
	}
	return err
}

// reach maps what it can of another rank's part, and returns the reason why it cannot map it all.
func (w *Window) reach(t *target, theirs *card, affordable bool) error {
	block, err := w.keep(t.rank, theirs.control, controlSize, 0)
	if err != nil {
		return err
	}
	t.control = controlAt(block)
	switch {
	case w.dynamic:
	case theirs.flavor == Adjoining || t.size == 0:
		t.direct = true
	case theirs.memory != 0 && affordable:
		if block, err = w.keep(t.rank, theirs.memory, t.size, theirs.align); err == nil {
			t.base, t.direct = unsafe.Pointer(&block[0]), true
		}
	}
	if !t.direct {
		t.address = theirs.address
		// After a death, the target's Free could not wait for this rank's copy.
		t.copyable.Store(w.engine.Settings().KernelCopy && w.holder == immortal)
	}
	return err
}

// keep maps a block of another rank's, until the window is released.
func (w *Window) keep(rank int, ref memory.Ref, size, align int) ([]byte, error) {
	host := w.engine.Host()
	if ref == 0 || !host.Shares(w.Group().Proc(rank)) {
		return nil, errclass.RMAShared.Errorf("rank %d shares no memory with rank %d", w.comm.Rank(), rank)
	}
	block, mapping, err := w.engine.Domain().Attach(w.Group().Proc(rank), memory.Key{Ref: ref}, size, align)
	if err == nil {
		w.mappings = append(w.mappings, mapping)
	}
	return block, err
}
