package rma

import (
	"bytes"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A Place is data in a rank's part of a window.
//
// Every access has finished with the data that it sends when it returns. What it
// fetches has arrived after a flush, the end of the epoch, or [Window.Request].
type Place struct {
	Rank int // may be engine.ProcNull
	Disp int
	Type *datatype.Type // nil: contiguous. Otherwise it repeats, an extent apart.
	Size int            // packed bytes
}

// at returns the data of p at an offset in a target that is mapped here.
func (t *target) at(offset int, p Place) datatype.Buffer {
	return datatype.Buffer{Base: unsafe.Add(t.base, offset), Type: p.Type, Size: p.Size}
}

// near returns the memory of the commonest access: contiguous, mapped, in range
// and in an open epoch. It returns nil for any other, which [Window.locate] judges.
func (w *Window) near(p Place) (*target, []byte) {
	if uint(p.Rank) >= uint(len(w.targets)) || p.Type != nil || w.trace != nil {
		return nil, nil
	}
	t := &w.targets[p.Rank]
	overflow, offset := bits.Mul(uint(p.Disp), uint(t.unit))
	if !t.direct || overflow != 0 || offset >= uint(t.size) || uint(p.Size) > uint(t.size)-offset ||
		!w.open.Load() && !t.admitted.Load() {
		return nil, nil
	}
	return t, unsafe.Slice((*byte)(unsafe.Add(t.base, offset)), p.Size)
}

// locate checks an access, and returns its target and byte offset, or no target if
// there is nothing to do. It drops p's Type if the data is contiguous.
func (w *Window) locate(p *Place) (*target, int, error) {
	if p.Rank == engine.ProcNull {
		return nil, 0, nil
	}
	t, err := w.target(p.Rank)
	if err != nil {
		return nil, 0, err
	}
	if err := w.admit(t); err != nil || p.Size == 0 {
		return nil, 0, err
	}
	low, high, err := span(p.Type, p.Size)
	if err != nil {
		return nil, 0, err
	}
	offset := p.Disp * t.unit
	if offset/t.unit != p.Disp || !w.dynamic && !within(offset, low, high, t.size) {
		return nil, 0, errclass.RMARange.Errorf("an access that spans %d bytes at displacement %d reaches outside the window of rank %d, which has %d bytes in units of %d",
			high-low, p.Disp, p.Rank, t.size, t.unit)
	}
	if p.Type != nil && p.Type.Dense() {
		p.Type, offset = nil, offset+low
	}
	return t, offset, nil
}

// span returns the displacements between which size bytes of a layout lie.
func span(layout *datatype.Type, size int) (low, high int, err error) {
	switch {
	case layout == nil:
		return 0, size, nil
	case layout.Size() == 0:
		return 0, 0, errclass.Type.Errorf("an empty datatype cannot hold %d bytes", size)
	}
	return layout.Span((size-1)/layout.Size() + 1)
}

// within reports whether the span from low to high, moved by offset, lies between 0 and size.
func within(offset, low, high, size int) bool { return offset >= -low && offset <= size-high }

func tooLong(from, to string, size, room int) error {
	return errclass.Truncate.Errorf("the %s has %d bytes, but the %s has room for %d", from, size, to, room)
}

// Put writes src to a place.
func (w *Window) Put(p Place, src datatype.Buffer) error {
	if _, memory := w.near(p); memory != nil && src.Size == p.Size && src.Type == nil {
		move(memory, src.Bytes())
		return nil
	}
	if w.trace != nil {
		defer w.traced(p, false).Leave()
	}
	t, offset, err := w.locate(&p)
	switch {
	case t == nil:
		return err
	case src.Size > p.Size:
		return tooLong("origin", "target", src.Size, p.Size)
	case t.direct:
		datatype.Copy(t.at(offset, p), src)
		return nil
	}
	p.Size = src.Size
	return w.send(t, offset, p, &update{verb: put, operand: src}, 1)
}

// Get reads a place into dst.
func (w *Window) Get(p Place, dst datatype.Buffer) error {
	if _, memory := w.near(p); memory != nil && dst.Size == p.Size && dst.Type == nil {
		move(dst.Bytes(), memory)
		return nil
	}
	if w.trace != nil {
		defer w.traced(p, true).Leave()
	}
	t, offset, err := w.locate(&p)
	switch {
	case t == nil:
		return err
	case p.Size > dst.Size:
		return tooLong("target", "origin", p.Size, dst.Size)
	case t.direct:
		datatype.Copy(dst, t.at(offset, p))
		return nil
	}
	return w.send(t, offset, p, &update{verb: get, result: dst}, 1)
}

// An Accumulation combines an operand with a place. Each element changes atomically,
// and the accumulations of one origin take effect in order.
type Accumulation struct {
	Op      *reduce.Op // a predefined one
	Operand datatype.Buffer
	// Fetch asks for the previous values, in Result.
	Fetch  bool
	Result datatype.Buffer
	// Element is the size of what must change atomically, if that is more than Op.Unit.
	Element int
}

// ErrUserOp refuses an operation that is not predefined.
var ErrUserOp = errclass.Op.Errorf("one-sided accesses take only predefined operations, since the target must know them too")

// Accumulate applies a to a place.
func (w *Window) Accumulate(p Place, a *Accumulation) error {
	if w.trace != nil {
		defer w.traced(p, a.Op.Code == reduce.NoOp).Leave()
	}
	t, offset, err := w.locate(&p)
	reads := a.Op.Code == reduce.NoOp
	switch {
	case a.Op.Code == reduce.User:
		return ErrUserOp
	case t == nil:
		return err
	case a.Fetch && p.Size > a.Result.Size:
		return tooLong("target", "result", p.Size, a.Result.Size)
	case !reads && a.Operand.Size > p.Size:
		return tooLong("origin", "target", a.Operand.Size, p.Size)
	case !reads && a.Operand.Size < p.Size && a.Fetch:
		return errclass.Count.Errorf("the origin has %d bytes, but the target has %d", a.Operand.Size, p.Size)
	}
	u := update{verb: accumulate, op: a.Op, result: a.Result}
	if a.Fetch {
		u.verb = getAccumulate
	}
	if !reads {
		u.operand, p.Size = a.Operand, a.Operand.Size
	}
	return w.update(t, offset, p, &u, max(a.Element, a.Op.Unit))
}

// update does an atomic access, which may be split at multiples of element.
func (w *Window) update(t *target, offset int, p Place, u *update, element int) error {
	if !t.direct {
		return w.send(t, offset, p, u, element)
	}
	u.target = t.at(offset, p)
	step := p.Size
	if step > batchSize {
		step = wholeElements(batchSize, element)
	}
	for done := 0; done < p.Size; done += step {
		u.atomically(w, t.control, done, done, min(step, p.Size-done))
	}
	return nil
}

// wholeElements returns the bytes of as many elements as fit in limit, or of one.
func wholeElements(limit, element int) int { return max(limit-limit%element, element) }

// CompareAndSwap fetches one contiguous element into old, and replaces it with
// value if it has the bytes of compare.
func (w *Window) CompareAndSwap(p Place, value, compare, old []byte) error {
	if w.trace != nil {
		defer w.traced(p, false).Leave()
	}
	t, offset, err := w.locate(&p)
	if t == nil {
		return err
	}
	u := update{verb: swap, operand: datatype.Bytes(value), compare: compare, result: datatype.Bytes(old)}
	return w.update(t, offset, p, &u, p.Size)
}

// Exchange accumulates value into one contiguous element, or if op is nil swaps it
// for compare, and replaces value with what the element held. It waits for that, so
// its arguments need not be on the heap.
func (w *Window) Exchange(p Place, value, compare []byte, op *reduce.Op) error {
	t, memory := w.near(p)
	if memory == nil || len(memory) > len(t.control.operand) || op != nil && op.Code == reduce.User {
		return w.exchangeCopies(p, value, compare, op)
	}
	w.enter(t.control)
	operand := t.control.operand[:len(memory)]
	move(operand, value)
	move(value, memory)
	if op != nil {
		op.Apply(memory, memory, operand)
	} else if bytes.Equal(memory, compare) {
		move(memory, operand)
	}
	w.leave(t.control)
	return nil
}

// move is copy, without a call for the commonest size.
func move(dst, src []byte) {
	if len(src) == 8 {
		*(*[8]byte)(dst) = [8]byte(src)
	} else {
		cpu.Copy(dst, src)
	}
}

func (w *Window) exchangeCopies(p Place, value, compare []byte, op *reduce.Op) error {
	defer w.trace.Span().Leave()
	n, all := len(value), slices.Concat(value, value, compare)
	operand, old := all[:n], all[n:2*n]
	var err error
	if op == nil {
		err = w.CompareAndSwap(p, operand, all[2*n:], old)
	} else {
		err = w.Accumulate(p, &Accumulation{Op: op, Operand: datatype.Bytes(operand), Fetch: true, Result: datatype.Bytes(old), Element: n})
	}
	if err == nil {
		err = w.FlushLocal(p.Rank)
	}
	copy(value, old)
	return err
}

// Request returns a request that completes when the accesses to a rank so far
// have fetched their data.
func (w *Window) Request(rank int) engine.Request {
	var r engine.Request
	if t, _ := w.target(rank); t != nil && w.unsettled.Load() != 0 {
		w.engine.Do(func(l engine.Locked) { r = t.channel.await(l, locally) })
	}
	if r == (engine.Request{}) {
		return w.comm.P2P.Finished(noStatus, nil)
	}
	return r
}

var noStatus = engine.Status{Source: engine.AnySource, Tag: engine.AnyTag}
