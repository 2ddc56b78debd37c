package marshal

import (
	"math"
	"runtime"
	"sync"

	"github.com/covey-mpi/covey/capi/loader"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

const (
	// StageSize is how much data is unpacked at a time, so that it stays in cache.
	StageSize = 32 << 10
	// maxSpread bounds the gaps in one element, which a datatype of absolute
	// addresses can make as wide as the address space.
	maxSpread = 4 << 30
	// maxMargin bounds the room around the data, since bounds too can be absolute addresses.
	maxMargin = 1 << 20
	// maxAlignment is the most that a C type asks for.
	maxAlignment = 16
)

// A userOp is a user's function on one datatype. Reductions work on packed
// bytes at any alignment, but the function sees the datatype's own layout.
type userOp struct {
	reduce.Op
	source   *Op
	datatype *Datatype
}

// A workspace is the memory of one call of a user's function.
type workspace struct {
	length    [1]int // an int reads its low half
	datatype  [1]Handle
	in, inout []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// bind returns the user's operation o on t.
func (o *Op) bind(t *Datatype) (*reduce.Op, error) {
	if u := o.last.Load(); u != nil && u.datatype == t {
		return &u.Op, nil
	}
	if _, reach := t.Layout.TrueBounds(); reach-t.Layout.Size() > maxSpread {
		return nil, errclass.Type.Errorf("one element spreads over %d bytes, too many to lay out a copy for the operation", reach)
	}
	u := &userOp{source: o, datatype: t}
	// On the engine's own thread, a function in Python or Julia would wait for its interpreter or collector
	// with the engine locked, while those wait for a thread that is in a call.
	u.Op = reduce.Op{Code: reduce.User, Unit: max(t.Layout.Size(), 1), CallerOnly: true, Apply: u.apply}
	o.last.Store(u)
	return &u.Op, nil
}

// Invoke calls the user's function on count elements of t.
func (o *Op) Invoke(t *Datatype, in, inout Address, count int) {
	handle := t.Handle
	if Datatypes.Find(handle) != t { // It was freed while a reduction was under way.
		handle = Datatypes.Add(t)
		defer Datatypes.Remove(handle)
	}
	w := workspaces.Get().(*workspace)
	for count > 0 {
		n := count
		if !o.Large {
			n = min(n, math.MaxInt32)
		}
		w.length[0], w.datatype[0] = n, handle
		loader.Libc.Call(uintptr(o.Function), [6]uintptr{
			uintptr(in), uintptr(inout), uintptr(AddressOf(w.length[:])), uintptr(AddressOf(w.datatype[:])),
		})
		advance := Address(n * t.Layout.Extent())
		in, inout, count = in+advance, inout+advance, count-n
	}
	workspaces.Put(w)
}

func (u *userOp) apply(dst, left, right []byte) {
	if len(dst) == 0 {
		return
	}
	layout := u.datatype.Layout
	low, _ := layout.TrueBounds()
	in, inout := AddressOf(left)-Address(low), AddressOf(dst)-Address(low)
	if alignment := Address(min(u.Unit&-u.Unit, maxAlignment)); !layout.Dense() || in == inout || (in|inout)%alignment != 0 {
		u.applyInStages(dst, left, right)
		return
	}
	if &dst[0] != &right[0] {
		copy(dst, right)
	}
	u.source.Invoke(u.datatype, in, inout, len(dst)/u.Unit)
	runtime.KeepAlive(left)
	runtime.KeepAlive(dst)
}

// margins returns the room to leave around a copy of elements of t. A function that
// assigns whole structs also touches the members that t leaves out.
func margins(t *datatype.Type) (before, after int) {
	lower, extent := t.Bounds()
	first, reach := t.TrueBounds()
	before = first - min(0, lower, lower+extent)
	after = max(lower, lower+extent) - (first + reach)
	return min(max(before, 0), maxMargin), min(max(after, 0), maxMargin)
}

func (u *userOp) applyInStages(dst, left, right []byte) {
	layout := u.datatype.Layout
	step := u.Unit * max(1, StageSize/max(u.Unit, layout.Extent(), -layout.Extent()))
	before, after := margins(layout)
	w := workspaces.Get().(*workspace)
	for done := 0; done < len(dst); done += step {
		n := min(step, len(dst)-done)
		low, high, _ := layout.Span(n / u.Unit) // The caller's own buffer spans as much.
		low, high = (low-before)&^(maxAlignment-1), high+after
		if size := high - low; size > len(w.in) {
			// Go aligns an allocation whose size is a multiple of 64 well enough for C.
			w.in, w.inout = make([]byte, (size+63)&^63), make([]byte, (size+63)&^63)
		}
		layout.ScatterAt(left[done:][:n], w.in, low, 0)
		layout.ScatterAt(right[done:][:n], w.inout, low, 0)
		u.source.Invoke(u.datatype, AddressOf(w.in)-Address(low), AddressOf(w.inout)-Address(low), n/u.Unit)
		layout.GatherAt(dst[done:][:n], w.inout, low, 0)
	}
	workspaces.Put(w)
}
