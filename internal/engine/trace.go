package engine

import (
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// This file shows the program's own messages to check mode and to the trace. With
// either on, they keep off the fast paths, which so need not know of them.

// serialShift puts a traced message's number above check mode's part of its stamp.
const serialShift = signatureBits + siteBits

// Trace returns the rank's recorder, which is nil unless the job is traced.
func (e *Engine) Trace() *trace.Recorder { return e.config.Trace }

func (e *Engine) observeSend(r *request, p *peer, m *Outgoing) {
	if e.config.Settings.Check {
		e.auditSend(r, p, m)
	}
	if e.Trace() != nil {
		r.status.Stamp |= uint64(e.sent.Messages+1) << serialShift
		e.Trace().Message(trace.Sent, e.tracedPeer(p.proc), m.Tag, m.Data.Size, e.flowOf(e.Self(), r.status.Stamp))
	}
}

func (e *Engine) observeRecv(r *request) {
	if e.config.Settings.Check {
		e.auditRecv(r)
	}
	r.extend().traced = e.Trace() != nil
}

// observeResult sees a request with extras whose result the program is about to get.
func (e *Engine) observeResult(r *request) {
	e.closeAudit(r)
	if s := &r.status; r.traced && r.err == nil && s.Source >= 0 {
		from := r.context.peers.Proc(s.Source)
		e.Trace().Message(trace.Received, e.tracedPeer(from), s.Tag, s.Size, e.flowOf(from, s.Stamp))
	}
	r.traced = false
}

func (e *Engine) tracedPeer(p group.Proc) int {
	if int(p) >= e.Size() {
		return trace.Stranger
	}
	return int(p)
}

// flowOf names a message alike at both its ends.
func (e *Engine) flowOf(sender group.Proc, stamp uint64) int64 {
	serial, id := stamp>>serialShift, e.Identify(sender)
	if serial == 0 {
		return 0
	}
	return int64((id.Job + uint64(id.Rank)<<(64-serialShift) + serial) << 1 >> 1)
}
