package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
	"github.com/covey-mpi/covey/internal/rma"
)

// A Target is the data that a rank, a displacement, a count and a datatype describe.
type Target struct {
	place    rma.Place
	datatype *Datatype
}

// AsTarget decodes the target of a one-sided access.
func (c *Call) AsTarget(rank, disp, count, handle Param) Target {
	n, t := c.AsCount(count), c.AsDatatype(handle)
	if c.Err != nil {
		return Target{}
	}
	if err := t.usable(); err != nil {
		c.reject(handle, err)
	} else if _, _, err := t.layout.Span(n); err != nil {
		c.reject(count, err)
	}
	return targetOf(c.AsInt(rank), c.AsInt(disp), n, t)
}

func targetOf(rank, disp, count int, t *Datatype) Target {
	place := rma.Place{Rank: rank, Disp: disp, Type: t.layout, Size: count * t.layout.Size()}
	if t.permanent() && t.layout.Dense() {
		place.Type = nil
	}
	return Target{place, t}
}

// accessed notes the outcome of an access.
func (w *Win) accessed(t Target, err error) error { return w.shortcut.openUnless(err, t.place.Rank) }

// request gives the program a request for an access, unless that failed.
func (w *Win) request(t Target, out OutRequest, err error) error {
	if err == nil {
		out.SetWith(w.core.Request(t.place.Rank), &Hooks{Target: &w.Object})
	}
	return err
}

// Put is MPI_Put.
func Put(origin Buffer, t Target, w *Win) error { return w.accessed(t, w.core.Put(t.place, origin)) }

// Rput is MPI_Rput.
func Rput(origin Buffer, t Target, w *Win, out OutRequest) error {
	return w.request(t, out, Put(origin, t, w))
}

// Get is MPI_Get.
func Get(origin Buffer, t Target, w *Win) error { return w.accessed(t, w.core.Get(t.place, origin)) }

// Rget is MPI_Rget.
func Rget(origin Buffer, t Target, w *Win, out OutRequest) error {
	return w.request(t, out, Get(origin, t, w))
}

func (w *Win) accumulate(t Target, o *Op, a *rma.Accumulation) (err error) {
	if o.code == reduce.User {
		return rma.ErrUserOp
	}
	if a.Op, err = o.predefined(t.datatype); err != nil {
		return err
	}
	return w.accessed(t, w.core.Accumulate(t.place, a))
}

// Accumulate is MPI_Accumulate.
func Accumulate(origin Buffer, t Target, o *Op, w *Win) error {
	if o.code == reduce.NoOp {
		return errclass.Op.Errorf("MPI_NO_OP is only for accesses that fetch")
	}
	return w.accumulate(t, o, &rma.Accumulation{Operand: origin})
}

// Raccumulate is MPI_Raccumulate.
func Raccumulate(origin Buffer, t Target, o *Op, w *Win, out OutRequest) error {
	return w.request(t, out, Accumulate(origin, t, o, w))
}

// GetAccumulate is MPI_Get_accumulate. With MPI_NO_OP the origin may be anything.
func GetAccumulate(origin Address, count int, handle Handle, result Buffer, t Target, o *Op, w *Win) error {
	a := rma.Accumulation{Fetch: true, Result: result}
	if o.code != reduce.NoOp {
		elements, err := datatypes.lookup(handle)
		if err == nil {
			a.Operand, err = elements.buffer(origin, 0, count)
		}
		if err != nil {
			return err
		}
	}
	return w.accumulate(t, o, &a)
}

// RgetAccumulate is MPI_Rget_accumulate.
func RgetAccumulate(origin Address, count int, handle Handle, result Buffer, t Target, o *Op, w *Win, out OutRequest) error {
	return w.request(t, out, GetAccumulate(origin, count, handle, result, t, o, w))
}

// FetchAndOp is MPI_Fetch_and_op.
func FetchAndOp(origin, result Address, t *Datatype, rank, disp int, o *Op, w *Win) error {
	if !t.permanent() {
		return errclass.Type.Errorf("the datatype must be a predefined one")
	}
	old, err := t.buffer(result, 0, 1)
	if err != nil && rank != abi.MPI_PROC_NULL {
		return err
	}
	return GetAccumulate(origin, 1, t.handle, old, targetOf(rank, disp, 1, t), o, w)
}

// CompareAndSwap is MPI_Compare_and_swap.
func CompareAndSwap(origin, compare, result Address, t *Datatype, rank, disp int, w *Win) error {
	switch {
	case !t.permanent() || t.category == floatingPoint || t.category == complexNumber || t.category == valueIndex:
		return errclass.Type.Errorf("the datatype must be a predefined integer, logical or byte type")
	case rank == abi.MPI_PROC_NULL:
		return nil
	case !origin.real() || !compare.real() || !result.real():
		return errclass.Arg.Errorf("an address is null")
	}
	n, target := t.layout.Size(), targetOf(rank, disp, 1, t)
	return w.accessed(target, w.core.CompareAndSwap(target.place, sliceAt[byte](origin, n), sliceAt[byte](compare, n), sliceAt[byte](result, n)))
}
