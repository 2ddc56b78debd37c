package protocol

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
)

// device is the engine as its worker sees it. It implements [progress.Device].
type device Engine

func (d *device) Poll() (moved bool) {
	e := (*Engine)(d)
	for _, t := range e.transports {
		if t.Poll() {
			moved = true
		}
	}
	if len(e.copying) > 0 && e.pollCopies() {
		moved = true
	}
	if len(e.backlog) > 0 && e.sendBacklog() {
		moved = true
	}
	e.core.Trim()
	return moved
}

func (d *device) Backlog() bool { return len(d.backlog)|len(d.copying) != 0 }

func (d *device) Arm() bool {
	if len(d.copying) > 0 {
		return false // Nothing signals the end of a get or put.
	}
	for _, t := range d.transports {
		t.Arm()
	}
	return true
}

func (d *device) Disarm() {
	for _, t := range d.transports {
		t.Disarm()
	}
}

func (d *device) WakePeers() {
	for _, t := range d.transports {
		t.WakePeers()
	}
}

func (d *device) WakePeer(proc group.Proc) { d.config.Host.Wake(proc) }

func (d *device) Adopt(op *progress.Operation) {
	e := (*Engine)(d)
	t := e.transferIn(op, op.Context().Protocol.(*Context))
	if op.Kind == core.Sending {
		t.Peer = t.Context.peer(op.Status.Source)
	} else {
		t.Data = op.Buffer()
	}
}

func (d *device) Cancel(op *progress.Operation, cause error) { d.transfers[op.Index].cancel(cause) }

// GiveUp cancels a message of the program's. Any other operation is a step in something that
// involves other ranks, which must all give it up.
func (d *device) GiveUp(op *progress.Operation, cause error) {
	c := ContextOf(op.Context())
	if t := (*Engine)(d).transferOf(op); t != nil && c.user {
		t.cancel(CancelledFor(cause))
	} else if c != nil {
		for _, o := range d.observers {
			o.GivenUp(c, cause)
		}
	}
}

func (d *device) Abort(op *progress.Operation) progress.Events {
	switch {
	case op.Entry == 0:
	case op.Kind == core.Probing:
		d.probes.Remove(op.Entry)
	default:
		d.core.Posted.Remove(op.Entry)
	}
	op.Entry = 0
	return eventCopy // It cannot be called off.
}

func (d *device) Finish(op *progress.Operation) {
	t := d.transfers[op.Index]
	if t.deregister(); t.Mode == Buffered {
		t.releaseCopy()
	}
}

func (d *device) Report(op *progress.Operation) {
	for _, o := range d.active {
		o.Reporting(op)
	}
}

func (d *device) Release(op *progress.Operation) {
	for _, o := range d.active {
		o.Releasing(op)
	}
	if t := (*Engine)(d).transferOf(op); t != nil {
		*t = Transfer{Operation: op}
	}
}
