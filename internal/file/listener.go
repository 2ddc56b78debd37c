package file

import (
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// The tags of a file's messages.
const (
	dataTag = iota
	requestTag
	replyTag
)

// A listener receives the requests of any rank, also while the program computes.
type listener struct {
	context *protocol.Context
	handle  func(l progress.Locked, source int, message []byte)

	// Under the engine's lock:
	pending progress.Request
	stopped bool
}

// start has handle called for each request, with the engine locked. No request is empty.
func (r *listener) start(context *protocol.Context, handle func(l progress.Locked, source int, message []byte)) {
	r.context, r.handle = context, handle
	context.Engine().Do(r.listen)
}

func (r *listener) listen(l progress.Locked) {
	r.pending = r.context.StartRecv(l, &protocol.Incoming{Source: protocol.AnySource, Tag: requestTag, Grow: true})
	l.Then(r.pending, r.receive)
}

func (r *listener) receive(l progress.Locked, status *progress.Status, err error) {
	r.pending = progress.Request{}
	switch {
	case r.stopped:
	case err == nil:
		r.handle(l, status.Source, status.Grown)
		r.listen(l)
	case status.Source >= 0 && r.context.Closed(l) == nil && r.context.Engine().Lost(l, r.context.Peers().Proc(status.Source)) != nil:
		r.listen(l) // the sender died in the middle of its request
	}
}

// stop ends the service, if it was started.
func (r *listener) stop() {
	if r.context == nil {
		return
	}
	r.context.Engine().Do(func(l progress.Locked) {
		if r.stopped = true; r.pending != (progress.Request{}) {
			_ = l.Cancel(r.pending) // a receive can always be cancelled
		}
	})
}
