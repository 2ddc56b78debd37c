package engine

import (
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Message is one that a matched probe has taken out of the queue. No other
// receive can get it, and its sender can no longer cancel it.
type Message struct {
	context  *Context
	envelope match.Key
	message  message
	relief   Request // receives the payload early, for a sender that tried to cancel
	received bool
}

// Probe waits for a message that source and tag cover, and describes it.
func (c *Context) Probe(source, tag int, status *Status) error {
	return c.probe(source, tag, status, nil)
}

// Mprobe is Probe, but also claims the message.
func (c *Context) Mprobe(source, tag int, status *Status) (*Message, error) {
	claimed := new(*Message)
	err := c.probe(source, tag, status, claimed)
	return *claimed, err
}

// Iprobe describes a message that source and tag cover, if there is one.
func (c *Context) Iprobe(source, tag int, status *Status) (bool, error) {
	_, found, err := c.iprobe(source, tag, status, false)
	return found, err
}

// Improbe is Iprobe, but also claims the message. It returns nil if there is none.
func (c *Context) Improbe(source, tag int, status *Status) (*Message, error) {
	m, _, err := c.iprobe(source, tag, status, true)
	return m, err
}

func (c *Context) probe(source, tag int, status *Status, claim **Message) error {
	e := c.engine
	if e.Trace().Enter() {
		defer e.Trace().Leave()
	}
	e.lock()
	defer e.leave()
	r := e.newProbe(c, source, tag)
	r.extend().claim = claim
	if !e.tryProbe(r) {
		r.entry = e.probing.Add(r.pattern(), r)
	}
	return e.finish(r.handle(), status)
}

func (c *Context) iprobe(source, tag int, status *Status, claim bool) (m *Message, found bool, err error) {
	e := c.engine
	if e.Trace().Enter() {
		defer e.Trace().Leave()
	}
	e.lock()
	defer e.leave()
	r := e.newProbe(c, source, tag)
	if found = e.glance(func() bool { return e.tryProbe(r) }); !found {
		r.awaits = 0
		e.release(r)
		return nil, false, nil
	}
	if claim && r.err == nil {
		m = e.claimFound(r)
	}
	err = e.take(r, status)
	return m, err == nil, err
}

func (e *Engine) newProbe(c *Context, source, tag int) *request {
	r := e.newRequest(c, Probing, eventMatch)
	r.status.Source, r.status.Tag = source, tag
	return r
}

// tryProbe completes r if it can, and reports whether it did.
func (e *Engine) tryProbe(r *request) bool {
	if r.awaits == 0 {
		return true
	}
	if !e.settleSpecial(r) {
		pattern := r.pattern()
		entry := e.unexpected.Find(pattern)
		if entry == 0 {
			return e.anyLost && e.settleLost(r)
		}
		e.unexpected.Value(entry).describe(&r.status, e.unexpected.Key(entry))
	}
	if r.err == nil && r.extras != nil && r.claim != nil {
		*r.claim = e.claimFound(r)
	}
	e.occur(r, eventMatch)
	return true
}

// claimFound takes the message that the probe r has just found.
func (e *Engine) claimFound(r *request) *Message {
	m := &Message{context: r.context}
	if r.status.Source == ProcNull {
		m.envelope.Source = ProcNull
		return m
	}
	pattern := r.pattern()
	m.envelope, m.message = e.removeUnexpected(e.unexpected.Find(pattern))
	if m.message.op == opRTS || m.message.flags&flagSynchronous != 0 {
		if e.claimed == nil {
			e.claimed = map[match.Key]*Message{}
		}
		e.claimed[m.envelope] = m
	}
	return m
}

// answerProbes shows the newest message to the probes that cover it, until one claims it.
func (e *Engine) answerProbes(envelope match.Key) {
	for held := e.unexpected.Len(); e.unexpected.Len() == held; {
		r := e.probing.Take(envelope)
		if r == nil {
			return
		}
		r.entry = 0
		e.tryProbe(r)
	}
}

// relieveClaimed receives a claimed message into new memory, so that its sender,
// whose cancel came too late, need not wait for this rank's program.
func (e *Engine) relieveClaimed(envelope match.Key) {
	if m := e.claimed[envelope]; m != nil {
		delete(e.claimed, envelope)
		r := e.newRecv(m.context, &Incoming{Grow: true})
		m.relief = r.handle()
		e.receiveHeld(r, m.envelope, &m.message)
	}
}

// Context returns the context in which m was claimed.
func (m *Message) Context() *Context { return m.context }

// Recv receives the message into in, whose source and tag are ignored.
func (m *Message) Recv(in *Incoming, status *Status) error { return m.Irecv(in).Wait(status) }

// Irecv starts Recv.
func (m *Message) Irecv(in *Incoming) Request {
	e := m.context.engine
	e.lock()
	defer e.leave()
	r := e.newRecv(m.context, in)
	handle := r.handle()
	switch {
	case m.received:
		e.fail(r, errclass.Arg.Errorf("the message has been received already"))
	case m.envelope.Source == ProcNull:
		r.status = procNullStatus
		e.occur(r, eventMatch)
	case m.relief.live():
		Locked{e}.Then(m.relief, func(_ Locked, status *Status, err error) { e.receiveRelieved(r, m, status.Grown, err) })
	default:
		delete(e.claimed, m.envelope)
		e.receiveHeld(r, m.envelope, &m.message)
	}
	m.received = true
	return handle
}

func (e *Engine) receiveRelieved(r *request, m *Message, payload []byte, err error) {
	if err != nil {
		e.fail(r, err)
		return
	}
	whole := message{size: len(payload), stamp: m.message.stamp, kind: m.message.kind, op: opEager}
	e.accept(r, nil, m.envelope, &whole)
	r.absorb(payload)
	e.occur(r, eventMatch)
}
