package observe

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/observe/trace"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A tracer records the program's own messages.
type tracer struct {
	protocol.NopObserver
	engine     protocol.Locked
	recorder   *trace.Recorder
	sent       uint64
	unreported map[*protocol.Transfer]bool // the receives that are yet to be recorded
}

func (tr *tracer) Starting(t *protocol.Transfer) {
	switch {
	case !t.Context.User():
	case t.Kind == core.Receiving:
		tr.unreported[t] = true
	default:
		tr.sent++
		t.Status.Stamp |= tr.sent << serialShift
		tr.record(trace.Sent, t, t.Peer.Proc, tr.engine.Engine().Self(), t.Data.Size)
	}
}

func (tr *tracer) Reporting(op *progress.Operation) {
	if t := tr.engine.Transfer(op); tr.unreported[t] && t.Err == nil && t.Peer != nil {
		tr.record(trace.Received, t, t.Peer.Proc, t.Peer.Proc, t.Status.Size)
		delete(tr.unreported, t)
	}
}

func (tr *tracer) Releasing(op *progress.Operation) { delete(tr.unreported, tr.engine.Transfer(op)) }

func (tr *tracer) record(kind trace.Kind, t *protocol.Transfer, peer, sender group.Proc, size int) {
	rank := int(peer)
	if rank >= tr.engine.Engine().Size() {
		rank = trace.OtherJob
	}
	tr.recorder.Message(kind, rank, t.Status.Tag, size, tr.flowOf(sender, t.Status.Stamp))
}

// flowOf names a message alike at both its ends.
func (tr *tracer) flowOf(sender group.Proc, stamp uint64) int64 {
	serial, id := stamp>>serialShift, tr.engine.Engine().Identify(sender)
	if serial == 0 {
		return 0
	}
	return int64((id.Job + uint64(id.Rank)<<(64-serialShift) + serial) << 1 >> 1)
}
