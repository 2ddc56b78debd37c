package rma

import (
	"cmp"
	"os"
	"unsafe"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory"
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

func (f Flavor) mustShare() bool { return f == Shared || f == Adjoining }

// A Part describes what one rank brings to a window.
type Part struct {
	Flavor Flavor
	Base   unsafe.Pointer // if Created
	Size   int            // in bytes
	Unit   int            // the bytes in a displacement of one
	Align  int            // of new memory: zero, or a power of two
	// Kind must match on all ranks.
	Kind datatype.Kind
	// Err is a fault that the caller found in its own arguments. It fails all ranks.
	Err error
}

// A card tells the other ranks of a part.
type card struct {
	memory, control   memory.Ref
	address           uint64
	size, unit, align int
	room              int // the address space that the rank has left
	flavor            Flavor
	kind              datatype.Kind
	failure           int32 // an error class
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
		holder: immortal, crowded: e.Host().Oversubscribed(), dynamic: part.Flavor == Dynamic,
	}
	if e.Settings().Survive {
		w.holder = uint32(os.Getpid())
		w.signals.NeedAll() // The dead may hold a lock, or keep the living from their epochs.
	}
	if err := w.assemble(part); err != nil {
		_ = w.release(errclass.Of(err) != errclass.ProcFailed) // err is the cause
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
		err = w.adjoin(cards)
	}
	if err = cmp.Or(err, w.reachAll(cards)); !part.Flavor.mustShare() {
		return nil
	}
	_, err = w.agree(mine, err)
	return err
}

// provide checks this rank's part, and finds memory for it.
func (w *Window) provide(part Part, own *target) (mine card, err error) {
	mine = card{size: part.Size, unit: part.Unit, align: part.Align, flavor: part.Flavor, kind: part.Kind}
	switch {
	case part.Err != nil:
		return mine, part.Err
	case part.Size < 0:
		return mine, errclass.Size.Errorf("the size %d is negative", part.Size)
	case part.Unit <= 0:
		return mine, errclass.Disp.Errorf("the displacement unit %d is not positive", part.Unit)
	}
	if block, ref, err := w.allocateShared(controlSize, 0); err == nil {
		own.control, mine.control = controlAt(block), ref
	} else if part.Flavor.mustShare() {
		return mine, err
	} else {
		own.control = new(control) // The neighbours send messages, as other hosts do.
	}
	host := w.engine.Host()
	var memory []byte
	switch {
	case part.Flavor == Created:
		// After a death, Free could not wait for a neighbour's stores to memory that the caller goes on to use.
		if memory = unsafe.Slice((*byte)(part.Base), part.Size); part.Size > 0 && w.holder == immortal {
			mine.memory = host.Locate(memory)
		}
	case part.Size == 0:
	case part.Flavor == Allocated:
		if memory, err = host.Alloc(part.Size, part.Align); err == nil {
			w.owned, mine.memory = append(w.owned, &memory[0]), host.Locate(memory)
		}
	case part.Flavor == Shared:
		memory, mine.memory, err = w.allocateShared(part.Size, part.Align)
	}
	own.base = unsafe.Pointer(unsafe.SliceData(memory))
	mine.address, mine.room = uint64(uintptr(own.base)), host.Room()
	return mine, err
}

func (w *Window) allocateShared(size, align int) ([]byte, memory.Ref, error) {
	block, ref, err := w.engine.Host().AllocShared(size, align)
	if err == nil {
		w.owned = append(w.owned, &block[0])
	}
	return block, ref, err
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
