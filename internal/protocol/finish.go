package protocol

import (
	"fmt"
	"slices"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/transport"
)

// A process has finished when its program will make no more calls. Its engine still serves.
// Telling every peer would open a connection to each. So a rank that has waited a while for
// a peer asks it once, and the answer comes when the peer finishes, behind its last envelope.

// A stage is how much a process has finished.
type stage uint8

const (
	running       stage = iota
	finishedCalls       // but collectives that it has started may yet send
	finishedAll
)

// A finish is what a process says of its end.
type finish struct {
	stage stage
	// meets says that it has yet to send its messages in the context JobID.
	meets bool
}

// finishing is what two processes have said to each other about their ends.
type finishing struct {
	theirs       finish
	asked, asker bool  // this rank has asked the peer; the peer has asked this rank
	told         stage // of this rank's own
}

// Finish says that the program will make no more calls. With meets, the rank goes on to use
// the context JobID. Only the first call counts.
func (e *Engine) Finish(meets bool) {
	e.Do(func(l progress.Locked) {
		if e.finish.stage != running {
			return
		}
		e.finish.meets = meets
		l.Forget(l.Launch(nil, &finisher{e, l.PendingTasks()}))
	})
}

// A finisher is the task that waits for the rank's other tasks.
type finisher struct {
	*Engine
	pending []progress.Request
}

func (f *finisher) Advance(l progress.Locked) (moved, done bool, err error) {
	f.pending = slices.DeleteFunc(f.pending, func(r progress.Request) bool { return !l.Pending(r) })
	reached := finishedCalls
	if done = len(f.pending) == 0; done {
		reached = finishedAll
	}
	if moved = f.finish.stage != reached; moved {
		f.finish.stage = reached
		for p := range f.Locked(l).Peers() {
			p.answerFinish()
		}
		l.WakePeers()
	}
	return moved, done, nil
}

// answerFinish tells a peer that has asked how much this rank has finished, if that is news.
func (p *Peer) answerFinish() {
	if own := p.engine.finish; p.asker && p.told != own.stage && p.envelopes.Empty() {
		h := transport.Header{Op: opFinished, Flags: transport.Urgent, Tag: int32(own.stage)}
		if p.told = own.stage; own.meets {
			h.Flags |= flagMeets
		}
		p.SendControl(h)
	}
}

func (p *Peer) onFinished(h *transport.Header) {
	p.theirs = finish{stage(h.Tag), h.Flags&flagMeets != 0}
	p.engine.locked.Reexamine()
}

// finished returns an error if the process is known to have reached a stage. Otherwise it asks.
func (p *Peer) finished(needed stage) error {
	e := p.engine
	if p.theirs.stage < needed {
		if !p.asked && p.Proc != e.Self() {
			p.asked = true
			p.SendControl(transport.Header{Op: opAskFinished, Flags: transport.Urgent})
			e.locked.NoteChange()
		}
		return nil
	}
	id, job := e.Identify(p.Proc), "the job"
	if id.Job != e.config.Job {
		job = "another job"
	}
	return errclass.ProcFinished.Errorf("the call needs rank %d of %s, which has finished", id.Rank, job)
}

// Finished is for a task that a process holds up. It returns an error if that has finished.
func (e *Engine) Finished(l progress.Locked, proc group.Proc) error {
	if !l.Stalled() {
		return nil
	}
	return e.peer(proc).finished(finishedAll)
}

func (d *device) Programs(op *progress.Operation) bool {
	return op.Kind > core.Probing || ContextOf(op.Context()).user
}

func (d *device) Hopeless(op *progress.Operation) error {
	t := (*Engine)(d).transferOf(op)
	if t == nil || t.Status.Source < 0 || t.served || t.Awaits&(eventMatch|eventEnvelope|eventReply) == 0 {
		return nil
	}
	c, p := t.Context, t.Context.peer(t.Status.Source)
	switch {
	case t.Kind != core.Sending && !t.Unmatched():
	case c.user:
		if err := p.finished(finishedCalls); err != nil {
			return fmt.Errorf("%w%s", err, t.hint(p))
		}
	case c.ID() == c.ID().Base(): // It is that of a window or a file, which the engine serves.
	case c.ID().Base() != JobID:
		return p.finished(finishedAll)
	case !p.theirs.meets:
		return p.finished(finishedCalls)
	}
	return nil
}

// hint describes a message from p that the receive t has passed over, which may reveal a wrong tag
// or communicator. It prefers one that differs in only one of those.
func (t *Transfer) hint(p *Peer) (text string) {
	const mostSearched = 4096
	e, queue := t.engine(), &t.engine().core.Unexpected
	for entry, n := queue.First(), 0; t.Kind != core.Sending && entry != 0 && n < mostSearched; entry, n = queue.Next(entry), n+1 {
		envelope := queue.Key(entry)
		c := e.contexts[ContextID(envelope.Context)]
		if c == nil || !c.user || queue.Message(entry).From != p.Proc {
			continue
		}
		if text = fmt.Sprintf(", and has left a message with tag %d", envelope.Tag); c == t.Context {
			break
		}
		if text += " on another communicator"; int(envelope.Tag) == t.Status.Tag {
			break
		}
	}
	return text
}
