package engine

import (
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// An Allowance accounts for the buffered sends that share an attached buffer.
// Their copies live in the engine's memory; the buffer only sets their limit.
type Allowance struct {
	// Limit is the size of the buffer, or negative for no limit.
	Limit int
	// Overhead is charged for each message beside its payload.
	Overhead int

	used, pending int
	tickets       uint64
	flushes       []flush
}

// A flush waits for the pending sends that are older than it.
type flush struct {
	request Request
	before  uint64
	pending int
}

func (a *Allowance) admits(size int) bool { return a.Limit < 0 || a.used+size+a.Overhead <= a.Limit }

// regain polls while a lacks room for size bytes. The program may know that a message
// has been received, as from a barrier, although the engine has not read the answer.
func (e *Engine) regain(a *Allowance, size int) {
	for !a.admits(size) {
		if !e.progress() {
			return
		}
	}
}

// buffer replaces r's data with a copy, so that r may be reported at once.
func (e *Engine) buffer(r *request, a *Allowance) error {
	x := r.extend()
	if a != nil {
		cost := r.data.Size + a.Overhead
		if !a.admits(r.data.Size) {
			return errclass.Buffer.Errorf("a buffered send needs %d bytes, and %d of the attached %d are free", cost, a.Limit-a.used, a.Limit)
		}
		a.used += cost
		a.pending++
		a.tickets++
		x.allowance, x.ticket = a, a.tickets
	}
	x.copied = e.parcels.get(max(r.data.Size, 1))
	copied := datatype.Bytes(x.copied.bytes[:r.data.Size])
	datatype.Copy(copied, r.data)
	copied.Kind = r.data.Kind
	r.data, r.early = copied, true
	return nil
}

func (e *Engine) releaseBuffered(r *request) {
	e.parcels.put(r.copied)
	r.copied = nil
	a := r.allowance
	if a == nil {
		return
	}
	a.used -= r.data.Size + a.Overhead
	a.pending--
	for i := range a.flushes {
		if r.ticket <= a.flushes[i].before {
			a.flushes[i].pending--
		}
	}
	a.flushes = slices.DeleteFunc(a.flushes, func(f flush) bool {
		if f.pending == 0 {
			Locked{e}.Complete(f.request, emptyStatus, nil)
		}
		return f.pending == 0
	})
}

// Flush returns a request that completes when the messages that are now in the
// allowance have left it.
func (c *Context) Flush(a *Allowance) Request {
	e := c.engine
	e.lock()
	defer e.unlock()
	if a.pending == 0 {
		return e.finishedRequest(c, Custom, &emptyStatus, nil).handle()
	}
	r := Locked{e}.Custom(c, nil)
	a.flushes = append(a.flushes, flush{r, a.tickets, a.pending})
	return r
}
