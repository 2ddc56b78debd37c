package coll

import (
	"fmt"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// A message is a send or receive that has been started and not yet found complete.
type message struct {
	request   progress.Request
	step      *plan.Step
	cancelled bool
}

func (o *operation) contextOf(s *plan.Step) *protocol.Context {
	if s.Remote {
		return o.sequence.team.remote
	}
	return o.sequence.team.local
}

func (o *operation) startMessage(l progress.Locked, s *plan.Step) {
	c, tag := o.contextOf(s), o.sequence.tagOf(o.seq)
	var r progress.Request
	if s.Action == plan.Send {
		m := protocol.Outgoing{Data: o.payload(s, s.Left.Buffer()), Dest: s.Peer, Tag: tag, Stamp: uint64(s.Header)}
		if c.TrySend(l, &m) {
			return
		}
		r = c.StartSend(l, &m)
	} else {
		m := protocol.Incoming{Data: s.Dst.Buffer(), Source: s.Peer, Tag: tag, Grow: s.Check}
		if s.Action == plan.RecvReduce {
			m.Consumer = s
		}
		r = c.StartRecv(l, &m)
	}
	o.messages = append(o.messages, message{request: r, step: s})
}

// testMessages reports whether a wait is over: all messages are complete, or one has failed.
func (o *operation) testMessages(l progress.Locked) bool {
	var status progress.Status
	// A send may never complete if ranks disagree, and only a receive can tell.
	// So look past sends, but not past a receive: a poll must stay cheap.
	for i := o.completed; i < len(o.messages); i++ {
		m := o.messages[i]
		done, err := l.Test(m.request, &status)
		if !done {
			if m.step.Action != plan.Send {
				break
			}
			continue
		}
		o.messages[i] = o.messages[o.completed]
		o.completed++
		if o.verify(m.step, &status, err); o.err != nil {
			return true
		}
	}
	if o.completed < len(o.messages) {
		return false
	}
	o.messages, o.completed = o.messages[:0], 0
	return true
}

// Awaited implements [progress.Follower]. An exchange in shared memory has no request to wait for.
func (o *operation) Awaited() progress.Request {
	if o.first != nil {
		return o.first.Awaited()
	}
	if !o.active || o.plan.UsesSegment() || o.err != nil || o.plan.Steps[o.next].Action != plan.Wait {
		return progress.Request{}
	}
	pending := o.messages[o.completed:]
	// As in testMessages, a receive comes before any send.
	return pending[max(0, slices.IndexFunc(pending, func(m message) bool { return m.step.Action != plan.Send }))].request
}

// verify fails the operation unless a message was just what its step expected.
func (o *operation) verify(s *plan.Step, status *progress.Status, err error) {
	rank, theirs := o.sequence.team.ranks.Rank, plan.Header(status.Stamp)
	class := errclass.Of(err)
	if s.Check && s.Action != plan.Send && err == nil {
		o.compare(s, status)
		return
	}
	if s.Action != plan.Send && (err == nil || class == errclass.Truncate || class == errclass.Type) {
		if theirs != s.Header {
			if cause := plan.Mismatch(rank, s.Header, s.Peer, theirs); cause != nil {
				o.fail(inGroups(s, cause, theirs), s.Peer, theirs)
				return
			}
		}
		if class == errclass.Type {
			err = inGroups(s, plan.WrongType(o.call.Kind, rank, s.Dst.Buffer().Kind, s.Peer, status.Kind), theirs)
		} else if status.Sent != s.Dst.Size {
			err = inGroups(s, plan.WrongLength(o.call.Kind, rank, s.Dst.Size, s.Peer, status.Sent), theirs)
		}
	}
	if err != nil {
		o.fail(err, s.Peer, 0)
	}
}

// inGroups adds to an error that names this rank and then the step's peer, if the two are in different groups.
func inGroups(s *plan.Step, err error, received plan.Header) error {
	if s.Remote && !received.IsError() {
		return fmt.Errorf("%w (the latter is in the remote group)", err)
	}
	return err
}

// abort winds up a failed operation, and reports whether its buffers are free. Every
// message that has not happened is replaced, so that the other ranks fail too instead of waiting.
func (o *operation) abort(l progress.Locked) bool {
	for i := o.completed; i < len(o.messages); i++ {
		if m := &o.messages[i]; !m.cancelled {
			m.cancelled = true
			_ = l.Cancel(m.request) // Sends and receives can always be cancelled.
		}
	}
	for ; o.completed < len(o.messages); o.completed++ {
		m := o.messages[o.completed]
		done, err := l.Test(m.request, nil)
		if !done {
			return false
		}
		if errclass.Of(err) == errclass.Cancelled {
			o.replaceMessage(l, m.step)
		}
	}
	o.messages, o.completed = o.messages[:0], 0
	for ; o.next < len(o.plan.Steps); o.next++ {
		o.replaceMessage(l, &o.plan.Steps[o.next])
	}
	return true
}

// replaceMessage sends the error header in place of a step's data, or discards what it would receive.
func (o *operation) replaceMessage(l progress.Locked, s *plan.Step) {
	c, x := o.contextOf(s), o.sequence.declineKey(o.seq)
	if ulfm.FindDeclined(l, c, x).Has(s.Peer) {
		return
	}
	switch s.Action {
	case plan.Send:
		l.Forget(c.StartSend(l, &protocol.Outgoing{Data: o.payload(s, datatype.Buffer{}), Dest: s.Peer, Tag: x.Tag, Stamp: uint64(o.errorHeader)}))
	case plan.Recv, plan.RecvReduce:
		l.Forget(c.StartRecv(l, &protocol.Incoming{Source: s.Peer, Tag: x.Tag}))
	}
}

// discardUnplanned follows a ragged part that did not match. It discards the messages which that
// part and those after it announce, and for which the plan has no receive. Their senders would wait for ever.
func (o *operation) discardUnplanned(l progress.Locked) {
	for _, s := range o.plan.Steps[o.next:] {
		if s.Action != plan.UnpackRagged {
			return // Later parts have not arrived, and their senders fail before they send a message.
		}
		if s.Dst.ComesUnplanned(s.Left.Bytes()) {
			o.replaceMessage(l, &plan.Step{Action: plan.Recv, Peer: s.Peer})
		}
	}
}
