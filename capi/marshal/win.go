package marshal

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/core/window"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/rma"
)

// A Win is a window as C sees it.
type Win struct {
	Object
	Core  *rma.Window
	Fast  *window.Window // Core's fast paths
	Name  atomic.Pointer[string]
	Hints *Info

	// The predefined attributes, which C reads in place.
	Base                Address
	Size                int
	Unit, Flavor, Model int32
}

// Wins finds windows.
var Wins = Table[Win]{Kind: WinKind, Noun: "window", Class: errclass.Win, Null: abi.MPI_WIN_NULL}

// AsWin decodes a window.
func (c *Call) AsWin(p Param) *Win {
	w := Wins.Decode(c, p)
	if w != nil {
		c.SetErrorTarget(&w.Object)
	}
	return w
}

// LockTypeOf returns the lock type that C names, or 0 if there is none.
func LockTypeOf(lockType int) rma.LockType {
	switch lockType {
	case abi.MPI_LOCK_EXCLUSIVE:
		return rma.LockExclusive
	case abi.MPI_LOCK_SHARED:
		return rma.LockShared
	}
	return 0
}

// Swappable reports whether MPI_Compare_and_swap takes elements of t.
func (t *Datatype) Swappable() bool {
	return t.Predefined() && t.Category != FloatingPoint && t.Category != ComplexNumber && t.Category != ValueIndex
}
