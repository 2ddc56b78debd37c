package rma

import (
	"cmp"
	"math"
	"os"
	"unsafe"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/transport"
)

// A Flavor says where a window's memory comes from.
type Flavor uint8

// The flavours.
const (
	Created   Flavor = iota // the caller's memory
	Allocated               // the shared heap
	Shared                  // as Allocated, but every rank must be able to map every part
	Adjoining               // as Shared, with the parts one after another
	Dynamic                 // what each rank attaches later
)

// A Part describes what one rank brings to a window.
type Part struct {
	Flavor Flavor
	Base   unsafe.Pointer // if Created
	Size   int            // in bytes
	Unit   int            // the bytes in a displacement of one
	// Kind must match on all ranks.
	Kind datatype.Kind
	// Err is a fault that the caller found in its own arguments. It fails all ranks.
	Err error
}

// A card tells the other ranks of a part.
type card struct {
	memory, control transport.Ref
	address         uint64
	size, unit      int64
	flavor          Flavor
	kind            datatype.Kind
	failure         int32 // an error class
}

// New makes a window. It is collective, and fails on all ranks if it fails on one.
func New(parent *comm.Comm, part Part) (*Window, error) {
	defer parent.P2P.Engine().Trace().Span().Leave()
	if err := parent.NeedIntra(); err != nil {
		return nil, err
	}
	c, err := parent.Dup()
	if err != nil {
		return nil, err
	}
	e := c.Engine()
	w := &Window{
		targets: make([]target, c.Size()), comm: c, signals: c.P2P.Plane(signalPlane), engine: e, trace: e.Trace(),
		holder: immortal, crowded: e.Host().Crowded(), dynamic: part.Flavor == Dynamic,
	}
	if e.Settings().Survive {
		w.holder = uint32(os.Getpid())
		w.signals.NeedAll() // The dead may hold a lock, or keep the living from their epochs.
	}
	if err := w.assemble(part); err != nil {
		_ = w.release() // err is the cause
		return nil, err
	}
	w.outbound.init()
	w.server.start(w)
	return w, nil
}

func (w *Window) assemble(part Part) error {
	own := &w.targets[w.comm.Rank()]
	mine, err := w.provide(part, own)
	cards, err := w.agree(mine, err)
	if err != nil {
		return err
	}
	if part.Flavor == Adjoining {
		if cards, err = w.adjoin(cards); err != nil {
			return err
		}
	}
	for rank, theirs := range cards {
		err = w.reach(rank, &theirs, err)
	}
	if part.Flavor != Shared && part.Flavor != Adjoining {
		return nil
	}
	_, err = w.agree(mine, err)
	return err
}

// provide checks this rank's part, and finds memory for it.
func (w *Window) provide(part Part, own *target) (card, error) {
	mine := card{size: int64(part.Size), unit: int64(part.Unit), flavor: part.Flavor, kind: part.Kind}
	switch {
	case part.Err != nil:
		return mine, part.Err
	case part.Size < 0:
		return mine, errclass.Size.Errorf("the size %d is negative", part.Size)
	case part.Unit <= 0:
		return mine, errclass.Disp.Errorf("the displacement unit %d is not positive", part.Unit)
	}
	host := w.engine.Host()
	block, err := w.allocate(int(unsafe.Sizeof(control{})))
	if err != nil {
		return mine, err
	}
	own.control, mine.control = controlAt(block), host.Locate(block)
	var memory []byte
	switch part.Flavor {
	case Created:
		memory = unsafe.Slice((*byte)(part.Base), part.Size)
	case Allocated, Shared:
		memory, err = w.allocate(part.Size)
	}
	own.base = unsafe.Pointer(unsafe.SliceData(memory))
	if mine.address = uint64(uintptr(own.base)); len(memory) > 0 {
		mine.memory = host.Locate(memory)
	}
	return mine, err
}

func (w *Window) allocate(size int) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	block, err := w.engine.Host().Alloc(size)
	if err == nil {
		w.owned = append(w.owned, &block[0])
	}
	return block, err
}

// agree gathers all ranks' cards. Its error is err, or else that of another rank.
func (w *Window) agree(mine card, err error) ([]card, error) {
	mine.failure = int32(errclass.Of(err))
	cards, lost := comm.AllgatherValue(w.comm, mine)
	err = cmp.Or(err, lost)
	for rank := 0; rank < len(cards) && err == nil; rank++ {
		if class := errclass.Class(cards[rank].failure); class != errclass.Success {
			err = class.Errorf("rank %d could not make its part of the window: %v", rank, class.Error())
		}
	}
	for rank := 1; rank < len(cards) && err == nil; rank++ {
		switch first, other := &cards[0], &cards[rank]; {
		case first.kind != other.kind || first.kind != datatype.Untyped && first.unit != other.unit:
			err = errclass.Type.Errorf("rank 0 makes a window of %v in %d bytes, but rank %d of %v in %d",
				first.kind, first.unit, rank, other.kind, other.unit)
		case first.flavor != other.flavor:
			err = errclass.NotSame.Errorf("ranks 0 and %d make different kinds of window", rank)
		}
	}
	return cards, err
}

// adjoin has rank 0 allocate all parts as one block.
func (w *Window) adjoin(cards []card) ([]card, error) {
	mine := cards[w.comm.Rank()]
	var err error
	if w.comm.Rank() == 0 {
		total := 0
		for _, c := range cards {
			total += min(int(c.size), math.MaxInt-total)
		}
		var block []byte
		if block, err = w.allocate(total); len(block) > 0 {
			mine.memory = w.engine.Host().Locate(block)
		}
	}
	cards, err = w.agree(mine, err)
	for rank := 1; rank < len(cards); rank++ {
		cards[rank].memory = cards[rank-1].memory + transport.Ref(cards[rank-1].size)
	}
	return cards, err
}

// reach maps what it can of a rank's part. It returns the reason why it cannot
// map it all, or else earlier.
func (w *Window) reach(rank int, theirs *card, earlier error) error {
	t, host := &w.targets[rank], w.engine.Host()
	t.rank, t.proc, t.size, t.unit = rank, w.Group().Proc(rank), int(theirs.size), int(theirs.unit)
	// All ranks come to the same answer, so they make the same kind of barrier.
	w.private = w.private || w.dynamic || theirs.memory == 0 && t.size > 0
	if rank == w.comm.Rank() && theirs.flavor != Adjoining {
		t.direct = !w.dynamic
		return earlier
	}
	if !host.Shares(t.proc) {
		return errclass.RMAShared.Errorf("rank %d shares no memory with rank %d", w.comm.Rank(), rank)
	}
	block, err := host.Map(theirs.control, int(unsafe.Sizeof(control{})))
	if err != nil {
		return err
	}
	t.control = controlAt(block)
	switch {
	case theirs.memory != 0 && t.size > 0:
		memory, err := host.Map(theirs.memory, t.size)
		if err != nil {
			return err
		}
		t.base, t.direct = unsafe.Pointer(&memory[0]), true
	case t.size == 0 && !w.dynamic:
		t.direct = true
	default:
		t.address = theirs.address
		// After a death, the target's Free could not wait for this rank's copy.
		t.copyable.Store(w.engine.Settings().KernelCopy && w.holder == immortal)
	}
	return earlier
}
