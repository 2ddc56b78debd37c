package protocol

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/race"
)

// A Message is one that a matched probe has taken out of the queue. No other
// receive can get it, and its sender can no longer cancel it.
type Message struct {
	context   *Context
	envelope  match.Key
	message   match.Message
	temporary progress.Request // see receiveToTemporary
	received  bool
}

// Probe waits for a message that source and tag cover, and describes it.
func (c *Context) Probe(source, tag int, status *progress.Status) error {
	if found, _ := c.probeInCore(source, tag, true, status); found {
		return nil
	}
	return c.probe(source, tag, status, nil)
}

// Iprobe describes a message that source and tag cover, if there is one.
func (c *Context) Iprobe(source, tag int, status *progress.Status) (bool, error) {
	if found, ok := c.probeInCore(source, tag, false, status); ok {
		return found, nil
	}
	return c.iprobe(source, tag, status, nil)
}

func (c *Context) probeInCore(source, tag int, block bool, status *progress.Status) (found, ok bool) {
	e := c.engine
	if !e.core.TryEnter() {
		return false, false
	}
	s, ok := e.core.Probe(&c.core, source, tag, block)
	if s != nil {
		status.Set(s)
	}
	e.LeaveCore()
	return s != nil, ok
}

// Mprobe is Probe, but also takes the message.
func (c *Context) Mprobe(source, tag int, status *progress.Status) (m *Message, err error) {
	err = c.probe(source, tag, status, &m)
	return m, err
}

// Improbe is Iprobe, but also takes the message. It returns nil if there is none.
func (c *Context) Improbe(source, tag int, status *progress.Status) (m *Message, err error) {
	_, err = c.iprobe(source, tag, status, &m)
	return m, err
}

func (c *Context) probe(source, tag int, status *progress.Status, matched **Message) error {
	call := c.engine.Enter()
	defer call.Leave()
	t := c.newTransfer(core.Probing, source, tag, eventMatch)
	if t.take = matched != nil; !t.tryProbe() {
		t.post(&c.engine.probes)
	}
	call.Await(t.Request())
	return t.endProbe(call, status, matched)
}

func (c *Context) iprobe(source, tag int, status *progress.Status, matched **Message) (found bool, err error) {
	call := c.engine.Enter()
	defer call.Leave()
	t := c.newTransfer(core.Probing, source, tag, eventMatch)
	t.take = matched != nil
	if !call.PollOnce(func() bool { return t.tryProbe() || t.failsUnmatched() }) {
		t.Awaits = 0
		call.Free(t.Request())
		return false, nil
	}
	err = t.endProbe(call, status, matched)
	return err == nil, err
}

func (t *Transfer) failsUnmatched() bool {
	t.checkUnmatched()
	return t.Err != nil
}

// endProbe reports a probe that is complete.
func (t *Transfer) endProbe(call progress.Call, status *progress.Status, matched **Message) error {
	if matched != nil {
		*matched = t.taken
	}
	return call.Wait(t.Request(), status)
}

// tryProbe completes t if it can, and reports whether it did.
func (t *Transfer) tryProbe() bool {
	e := t.engine()
	if t.Awaits == 0 {
		return true
	}
	if t.endIfSpecial() {
		if t.take && t.Err == nil {
			t.taken = &Message{context: t.Context, envelope: match.Key{Source: ProcNull}}
		}
		return true
	}
	entry := e.core.Unexpected.Find(t.pattern())
	if entry == 0 {
		return false
	}
	if describe(&t.Status, e.core.Unexpected.Key(entry), e.core.Unexpected.Message(entry)); t.take {
		t.taken = t.Context.takeMessage(entry)
	}
	t.Signal(eventMatch)
	return true
}

func (c *Context) takeMessage(entry match.Entry) *Message {
	e, m := c.engine, &Message{context: c}
	if m.envelope, m.message = e.removeUnexpected(entry); senderWaits(&m.message) {
		if e.probed == nil {
			e.probed = map[match.Key]*Message{}
		}
		e.probed[m.envelope] = m
	}
	return m
}

// answerProbes shows the newest message to the probes that cover it, until one takes it.
func (e *Engine) answerProbes(envelope match.Key) {
	for queued := e.core.Unexpected.Len(); e.probes.Len() > 0 && e.core.Unexpected.Len() == queued; {
		index := e.probes.Take(envelope)
		if index == 0 {
			return
		}
		t := e.transferAt(index)
		t.Entry = 0
		t.tryProbe()
	}
}

// receiveToTemporary receives m into new memory, so that its sender, whose cancel came too
// late, need not wait for this rank's program.
func (m *Message) receiveToTemporary() {
	t := m.context.newRecv(&Incoming{Grow: true})
	m.temporary = t.Request()
	m.receiveInto(t)
}

func (m *Message) receiveInto(t *Transfer) {
	delete(m.context.engine.probed, m.envelope)
	t.receiveUnexpected(m.envelope, &m.message)
}

// Context returns the context in which m was probed.
func (m *Message) Context() *Context { return m.context }

// Recv receives the message into in, whose source and tag are ignored.
func (m *Message) Recv(in *Incoming, status *progress.Status) error { return m.Irecv(in).Wait(status) }

// Irecv starts Recv.
func (m *Message) Irecv(in *Incoming) (r progress.Request) {
	if race.Enabled {
		defer func() { m.context.showRecv(in, r) }()
	}
	call := m.context.engine.Enter()
	defer call.Leave()
	t := m.context.newRecv(in)
	r = t.Request()
	switch {
	case m.received:
		t.Fail(errclass.Arg.Errorf("the message has been received already"))
	case m.envelope.Source == ProcNull:
		t.Status.Source, t.Status.Tag = ProcNull, AnyTag
		t.Signal(eventMatch)
	case m.temporary.Active():
		call.Then(m.temporary, func(_ progress.Locked, status *progress.Status, err error) { m.copyTemporary(t, status.Grown, err) })
	default:
		m.receiveInto(t)
	}
	m.received = true
	return r
}

// copyTemporary completes t from what receiveToTemporary got.
func (m *Message) copyTemporary(t *Transfer, payload []byte, err error) {
	if err != nil {
		t.Fail(err)
		return
	}
	whole := m.message
	whole.Op, whole.Flags = opEager, 0 // The sender has had its answer.
	t.match(m.envelope, &whole)
	t.receiveWhole(payload)
}
