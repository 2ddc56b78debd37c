package progress

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/progress/race"
)

// The engine's own writes to a buffer must not race with those that are shown to the detector. So
// it follows them when it matches a receive, and at each poll for a task. That may order the program
// after them too, so they are shown again once the operation is done.

// shown is what the race detector has been shown of an operation.
type shown struct {
	race.Buffers
	reads, writes race.Point
}

// ShowBuffers makes it a race to touch the buffers of r until it is reported. For a persistent
// request that holds from each start.
func (r Request) ShowBuffers(b race.Buffers) {
	if race.Enabled && r.op != nil {
		r.op.worker.Do(func(l Locked) { l.showBuffers(r, b) })
	}
}

func (l Locked) showBuffers(r Request, b race.Buffers) {
	if !r.live() {
		return
	}
	op, s := r.op, &shown{Buffers: b}
	if op.extend().shown = s; op.Kind == core.Persistent {
		return
	}
	if b.MayBeInPlace {
		l.w.tasksWrites.ShowReads(s.Read)
	} else {
		s.reads.ShowReads(s.Read)
	}
	switch {
	case op.Awaits == 0 || op.Entry != 0:
		s.writes.ShowWrites(s.Written)
	case op.Kind == core.Running:
		l.w.tasksWrites.ShowWrites(s.Written)
	}
}

// showStart follows the start of a persistent request.
func (r Request) showStart() {
	r.op.worker.Do(func(l Locked) {
		if r.op.isShown() {
			l.showBuffers(r.op.active(), r.op.shown.Buffers)
		}
	})
}

func (op *Operation) isShown() bool { return race.Enabled && op.extras != nil && op.shown != nil }

// WillWrite precedes the engine's first write to the buffer of a receive.
func (op *Operation) WillWrite() {
	if op.isShown() {
		op.shown.writes.Follow()
	}
}

// showAgain follows the engine's last write.
func (op *Operation) showAgain() {
	if op.isShown() {
		op.shown.writes.Follow()
		op.shown.writes.ShowWrites(op.shown.Written)
	}
}

// endShowing gives the buffers back to the program.
func (op *Operation) endShowing() {
	if op.isShown() {
		op.shown.reads.Follow()
		op.shown.writes.Follow()
		op.worker.tasksWrites.Follow()
		op.shown = nil
	}
}
