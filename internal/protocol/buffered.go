package protocol

import (
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
)

// An AttachedBuffer accounts for the buffered sends that share it.
// Their copies live in the engine's memory; the buffer only sets their limit.
type AttachedBuffer struct {
	// Limit is the size of the buffer, or negative for no limit.
	Limit int
	// Overhead is charged for each message beside its payload.
	Overhead int

	used, pending int
	sends         uint64 // how many there have been
	flushes       []flush
}

// A flush waits for the pending sends that are older than it.
type flush struct {
	request progress.Request
	sends   uint64
	pending int
}

// buffered is the state of a buffered send.
type buffered struct {
	copy     uint32 // among the core's buffers
	attached *AttachedBuffer
	number   uint64 // among those of the attached buffer
}

func (a *AttachedBuffer) admits(size int) bool {
	return a == nil || a.Limit < 0 || a.used+size+a.Overhead <= a.Limit
}

// reclaim polls while a lacks room for size bytes. The program may know that a message
// has been received, as from a barrier, although the engine has not read the answer.
func (a *AttachedBuffer) reclaim(e *Engine, size int) {
	for moved := true; moved && !a.admits(size); {
		moved = e.locked.Poll()
	}
}

func (m *Outgoing) checkAttachedBuffer() error {
	if a := m.AttachedBuffer; m.Mode == Buffered && !a.admits(m.Data.Size) {
		return errclass.Buffer.Errorf("a buffered send needs %d bytes, and %d of the attached %d are free", m.Data.Size+a.Overhead, a.Limit-a.used, a.Limit)
	}
	return nil
}

// makeCopy replaces t's data with a copy, so that t may be reported at once.
func (t *Transfer) makeCopy(a *AttachedBuffer) {
	if a != nil {
		a.used += t.Data.Size + a.Overhead
		a.pending++
		a.sends++
		t.attached, t.number = a, a.sends
	}
	buffers := &t.engine().core.Buffers
	t.copy = buffers.Get(t.Data.Size)
	copied := datatype.Bytes(buffers.Bytes(t.copy)[:t.Data.Size])
	datatype.Copy(copied, t.Data)
	copied.Kind = t.Data.Kind
	t.Data, t.ReadyEarly = copied, true
}

// releaseCopy may be called again, if a cancel has made t pending again.
func (t *Transfer) releaseCopy() {
	e, a, number := t.engine(), t.attached, t.number
	e.core.Buffers.Put(t.copy)
	if t.buffered = (buffered{}); a == nil {
		return
	}
	a.used -= t.Data.Size + a.Overhead
	a.pending--
	for i := range a.flushes {
		if number <= a.flushes[i].sends {
			a.flushes[i].pending--
		}
	}
	a.flushes = slices.DeleteFunc(a.flushes, func(f flush) bool {
		if f.pending == 0 {
			e.locked.Complete(f.request, progress.EmptyStatus(), nil)
		}
		return f.pending == 0
	})
}

// FlushBuffer returns a request that completes when the messages that are now in the
// attached buffer have left it.
func (c *Context) FlushBuffer(a *AttachedBuffer) (r progress.Request) {
	c.engine.Do(func(l progress.Locked) {
		if r = l.Custom(&c.core, nil); a.pending == 0 {
			l.Complete(r, progress.EmptyStatus(), nil)
		} else {
			a.flushes = append(a.flushes, flush{r, a.sends, a.pending})
		}
	})
	return r
}
