package rma

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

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

	missing *bool // as in update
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
	case err != nil || p.Rank == engine.ProcNull:
		return err
	case a.Fetch && p.Size > a.Result.Size:
		return tooLong("target", "result", p.Size, a.Result.Size)
	case !reads && a.Operand.Size > p.Size:
		return tooLong("origin", "target", a.Operand.Size, p.Size)
	case !reads && a.Operand.Size < p.Size && a.Fetch:
		return errclass.Count.Errorf("the origin has %d bytes, but the target has %d", a.Operand.Size, p.Size)
	case !reads && a.Operand.Size%a.Op.Unit != 0:
		return errclass.Type.Errorf("the origin's %d bytes are not a whole number of the target's elements of %d bytes", a.Operand.Size, a.Op.Unit)
	case t == nil:
		return nil
	}
	u := update{verb: accumulate, op: a.Op, result: a.Result, missing: a.missing}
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
	u.protectOperand()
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
	return w.compareAndSwap(p, value, compare, old, nil)
}

func (w *Window) compareAndSwap(p Place, value, compare, old []byte, missing *bool) error {
	if w.trace != nil {
		defer w.traced(p, false).Leave()
	}
	t, offset, err := w.locate(&p)
	if t == nil {
		return err
	}
	u := update{verb: swap, operand: datatype.Bytes(value), compare: compare, result: datatype.Bytes(old), missing: missing}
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

func (w *Window) exchangeCopies(p Place, value, compare []byte, op *reduce.Op) error {
	defer w.trace.Span().Leave()
	n, all := len(value), slices.Concat(value, value, compare)
	operand, old := all[:n], all[n:2*n]
	var missing bool
	var err error
	if op == nil {
		err = w.compareAndSwap(p, operand, all[2*n:], old, &missing)
	} else {
		err = w.Accumulate(p, &Accumulation{Op: op, Operand: datatype.Bytes(operand), Fetch: true, Result: datatype.Bytes(old), Element: n, missing: &missing})
	}
	if err != nil || p.Rank == engine.ProcNull {
		return err
	}
	w.Sync()
	t := &w.targets[p.Rank]
	if err = w.drain(t, locally); missing { // Otherwise any error is another access's.
		return cmp.Or(w.settle(t, locally), err, refusal(t.rank, n, p.Disp*t.unit))
	}
	copy(value, old)
	return nil
}
