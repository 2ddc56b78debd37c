package marshal

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/capi/loader"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/rma"
)

// Crossing into Go costs several times as much as a load or store in a neighbour's
// window. So once Go has found an access to a rank to be in order, it opens a route,
// by which front/standard/windows.h does the simplest accesses itself until the epoch ends.
// Between epochs it may also take one lock, which Go adopts if it is called meanwhile.

const (
	shortcutWindows = 64    // the first so many handles have shortcuts
	firstDatatype   = 0x200 // the handle MPI_DATATYPE_NULL
)

// shortcuts mirrors struct covey_shortcuts.
var shortcuts struct {
	windows [shortcutWindows]windowEntry
	sizes   [256]uint8 // of the dense predefined datatypes, by handle
	numbers [256]uint8 // which of the shell's numbers they are, or 0
}

// A windowEntry mirrors struct covey_window.
type windowEntry struct {
	handle  atomic.Uintptr
	routes  Address
	epoch   atomic.Uint64 // never repeats, also for the slot's next window
	ranks   int32
	holder  uint32
	crowded bool

	// These stay zero if several threads may call at once.
	mayLock  bool
	heldMode rma.Mode
	heldRank int32
}

// A route mirrors struct covey_route. It is open while its epoch is its window's.
type route struct {
	epoch         atomic.Uint64
	base, control Address
	size, unit    int
}

// A Shortcut is a window's part in all this. It has no routes if it has no entry.
type Shortcut struct {
	entry  *windowEntry
	routes []route
}

var publishShortcuts = sync.OnceFunc(func() {
	numbers := [datatype.NumKinds]uint8{
		datatype.Int32: 1, datatype.Uint32: 2, datatype.Int64: 3, datatype.Uint64: 4, datatype.Float32: 5, datatype.Float64: 6,
	}
	for i := range shortcuts.sizes {
		if t := Datatypes.Find(firstDatatype + Handle(i)); t != nil && t.Layout.Dense() {
			shortcuts.sizes[i] = uint8(t.Layout.Size())
			shortcuts.numbers[i] = numbers[t.Layout.Kind()]
		}
	}
	loader.Shared.Shortcuts.Store(uintptr(unsafe.Pointer(&shortcuts)))
})

// Publish lets the shell find w.
func (s *Shortcut) Publish(w *Win) {
	slot := int(w.Handle&indexMask) - firstIndex
	if settings := process.Engine.Settings(); slot >= shortcutWindows || settings.Check || settings.Trace != "" || settings.Report != "" {
		return
	}
	publishShortcuts()
	s.entry, s.routes = &shortcuts.windows[slot], make([]route, w.Core.Group().Size())
	for rank := range s.routes {
		if memory, unit, _ := w.Core.Memory(rank); len(memory) > 0 {
			r := &s.routes[rank]
			r.base, r.size, r.unit = AddressOf(memory), len(memory), unit
			control, holder := w.Core.Control(rank)
			r.control, s.entry.holder = Address(control), holder
		}
	}
	s.entry.routes, s.entry.ranks, s.entry.crowded = AddressOf(s.routes), int32(len(s.routes)), process.Engine.Host().Oversubscribed()
	s.Close()
	s.entry.handle.Store(uintptr(w.Handle))
}

// Withdraw undoes Publish.
func (s *Shortcut) Withdraw() {
	if s.entry != nil {
		s.entry.handle.Store(0)
	}
}

// OpenUnless opens the route to a rank, unless the access to it failed. It returns err.
func (s *Shortcut) OpenUnless(err error, rank int) error {
	if err == nil && uint(rank) < uint(len(s.routes)) && s.routes[rank].size > 0 {
		if r, epoch := &s.routes[rank], s.entry.epoch.Load(); r.epoch.Load() != epoch {
			r.epoch.Store(epoch)
		}
	}
	return err
}

// Close closes all routes, before an epoch ends.
func (s *Shortcut) Close() {
	if s.entry != nil {
		s.entry.epoch.Add(1)
	}
}

// AllowLock lets the shell take the next lock, once the last has been released.
func (s *Shortcut) AllowLock(core *rma.Window) {
	if s.entry != nil && !process.ThreadMultiple() && core.Idle() == nil {
		s.entry.mayLock = true
	}
}

// Reclaim takes back what allowLock gave, with any lock that the shell holds.
func (s *Shortcut) Reclaim(core *rma.Window) {
	switch e := s.entry; {
	case e == nil:
	case e.mayLock:
		e.mayLock = false
	case e.heldMode != 0:
		_ = core.Adopt(int(e.heldRank), e.heldMode) // No epoch is in the way.
		e.heldMode = 0
	}
}
