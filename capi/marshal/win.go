package marshal

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/rma"
)

// A Win is a window as C sees it.
type Win struct {
	Object
	Core     *rma.Window
	Name     atomic.Pointer[string]
	Hints    *Info
	Shortcut Shortcut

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
		w.Shortcut.Reclaim(w.Core)
	}
	return w
}
