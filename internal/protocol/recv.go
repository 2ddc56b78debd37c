package protocol

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/race"
	"github.com/covey-mpi/covey/internal/transport"
)

// Incoming describes a receive.
type Incoming struct {
	Data        datatype.Buffer
	Source, Tag int
	// Consumer, if set, gets the payload instead of Data, whose Size and Kind still apply.
	Consumer Consumer
	// Grow puts a message that is too long for Data into [progress.Status.Grown].
	Grow bool
	// Served says that the source's engine sends the message, even after its program has finished.
	Served bool
}

// plain reports whether m asks for nothing that the core lacks.
func (m *Incoming) plain() bool { return m.Consumer == nil && !m.Grow && !m.Served }

// A Consumer works on a payload where it lies, which saves a copy.
type Consumer interface {
	// Consume gets the fragments in order, with the engine locked. The length of
	// each but the last is a multiple of [transport.Grain].
	Consume(offset int, fragment []byte)
}

// Recv receives a message.
func (c *Context) Recv(m *Incoming, status *progress.Status) error {
	if c.engine.core.TryEnter() {
		return c.recvInCore(m, status)
	}
	return c.recv(m, status)
}

// recvInCore is Recv for a caller that has entered the core.
func (c *Context) recvInCore(m *Incoming, status *progress.Status) error {
	if m.Consumer == nil {
		if s := c.engine.core.Recv(&c.core, m.Data, m.Source, m.Tag); s != nil {
			status.Set(s)
			c.engine.LeaveCore()
			return nil
		}
	}
	c.engine.LeaveCore()
	return c.recv(m, status)
}

func (c *Context) recv(m *Incoming, status *progress.Status) error {
	call := c.engine.Enter()
	defer call.Leave()
	return call.Wait(c.startRecv(m).Request(), status)
}

// Irecv starts a receive. Errors surface when it is reported.
func (c *Context) Irecv(m *Incoming) (r progress.Request) {
	if race.Enabled {
		defer func() { c.showRecv(m, r) }()
	}
	e := c.engine
	if e.core.TryEnter() {
		r, started := c.irecvInCore(m)
		if e.LeaveCore(); started {
			return r
		}
	}
	defer e.Enter().Leave()
	return c.startRecv(m).Request()
}

func (c *Context) irecvInCore(m *Incoming) (r progress.Request, started bool) {
	if !m.plain() {
		return r, false
	}
	s := c.engine.core.Irecv(&c.core, m.Data, m.Source, m.Tag)
	if s == nil {
		return r, false
	}
	return c.engine.locked.KeepAlive(s, m.Data.Base), true
}

// StartRecv is Irecv for a caller that has locked the engine.
func (c *Context) StartRecv(_ progress.Locked, m *Incoming) progress.Request {
	if !c.engine.core.Disabled {
		if r, started := c.irecvInCore(m); started {
			return r
		}
	}
	return c.startRecv(m).Request()
}

// RecvInit returns a persistent request for a receive.
func (c *Context) RecvInit(m *Incoming) (r progress.Request) {
	kept := *m
	c.engine.Do(func(l progress.Locked) {
		if r = l.Persistent(&c.core, func(l progress.Locked) progress.Request { return c.StartRecv(l, &kept) }, nil); m.plain() {
			l.Prepare(r, core.Receiving, m.Data, m.Source, m.Tag)
		}
	})
	c.showRecv(m, r)
	return r
}

func (c *Context) showRecv(m *Incoming, r progress.Request) {
	if race.Enabled && c.user && m.Source != ProcNull {
		r.ShowBuffers(race.Buffers{Written: []datatype.Buffer{m.Data}})
	}
}

func (c *Context) newRecv(m *Incoming) *Transfer {
	t := c.newTransfer(core.Receiving, m.Source, m.Tag, eventMatch)
	t.Data, t.grow, t.served, t.consumer = m.Data, m.Grow, m.Served, m.Consumer
	c.engine.starting(t)
	return t
}

func (c *Context) startRecv(m *Incoming) *Transfer {
	e, t := c.engine, c.newRecv(m)
	if t.endIfSpecial() {
		return t
	}
	if entry := e.core.Unexpected.Find(t.pattern()); entry != 0 {
		envelope, found := e.removeUnexpected(entry)
		t.receiveUnexpected(envelope, &found)
		return t
	}
	t.post(&e.core.Posted)
	return t
}

// post queues a receive or probe that has found no message.
func (t *Transfer) post(queue *match.Receives) {
	queue.Reserve()
	t.Entry = queue.Add(t.pattern(), t.Index)
	t.checkUnmatched()
}

// endIfSpecial ends a new receive or probe that is wrong or names ProcNull, and
// reports whether it did.
func (t *Transfer) endIfSpecial() bool {
	if t.Err = t.Context.CheckSource(t.Status.Source, t.Status.Tag); t.Err == nil {
		if t.Status.Source != ProcNull {
			return false
		}
		t.Status.Tag, t.Err = AnyTag, t.Context.Closed(t.engine().locked)
	}
	t.Awaits = 0
	return true
}

func describe(status *progress.Status, envelope match.Key, m *match.Message) {
	status.Source, status.Tag = int(envelope.Source), int(envelope.Tag)
	status.Size, status.Sent, status.Stamp, status.Kind = m.Size, m.Size, m.Stamp, m.Kind
}

// match pairs t with a message, and decides how many of its bytes t takes.
func (t *Transfer) match(envelope match.Key, m *match.Message) {
	e := t.engine()
	t.Resume()
	t.WillWrite()
	t.Peer, t.Entry = e.peer(m.From), 0
	e.core.Received.Count(m.Size)
	describe(&t.Status, envelope, m)
	switch {
	case m.Size > 0 && !datatype.Matches(m.Kind, t.Data.Kind):
		t.Err = errclass.Type.Errorf("the message holds %v, but the buffer holds %v", m.Kind, t.Data.Kind)
		t.Status.Size = 0
	case m.Size <= t.Data.Size:
	case t.grow:
		// Rounded up so that the allocator aligns it for any element.
		t.Status.Grown = make([]byte, m.Size, (m.Size+15)&^15)
		t.Data = datatype.Bytes(t.Status.Grown)
	default:
		t.Err = errclass.Truncate.Lengthf("a message of %v does not fit a buffer of %d", errclass.Bytes(m.Size), errclass.Bytes(t.Data.Size))
		t.Status.Size = t.Data.Size
	}
	if m.Flags&flagSynchronous != 0 && m.Op != opRTS {
		t.Peer.SendControl(transport.Header{Op: opFIN, ID: envelope.SendID})
	}
}

// receiveWhole ends a matched receive with its whole payload.
func (t *Transfer) receiveWhole(payload []byte) {
	t.append(payload)
	t.Signal(t.Awaits)
}

// append takes the next fragment of t's payload, and drops what t has no room for.
func (t *Transfer) append(fragment []byte) {
	offset := t.moved
	if t.moved += len(fragment); offset < t.Status.Size {
		t.store(fragment[:min(len(fragment), t.Status.Size-offset)], offset)
	}
}

// bypassMin is the length of a stream that would only flush the cache.
const bypassMin = 6 << 20

func (t *Transfer) store(fragment []byte, offset int) {
	switch {
	case t.consumer != nil:
		if len(fragment) > 0 {
			t.consumer.Consume(offset, fragment)
		}
	case t.Data.Type != nil:
		t.Data.Scatter(fragment, offset)
	case t.streamed && t.length >= bypassMin:
		cpu.Bypass(t.Data.Bytes()[offset:], fragment)
	default:
		cpu.Overwrite(t.Data.Bytes()[offset:], fragment)
	}
}

// contiguous reports whether t's payload goes into one run of bytes.
func (t *Transfer) contiguous() bool { return t.Data.Type == nil && t.consumer == nil }

// receiveUnexpected completes t, or sets it on its way, from a message that came first.
func (t *Transfer) receiveUnexpected(envelope match.Key, m *match.Message) {
	e := t.engine()
	t.match(envelope, m)
	payload := e.core.Buffers.Bytes(m.Buffer)
	switch in := e.arriving[m.Buffer]; {
	case m.Op == opRTS:
		t.onRTS(envelope.SendID, m.Flags, payload)
	case in == nil:
		t.receiveWhole(payload[:m.Size])
	case t.Peer.Lost != nil:
		t.Fail(t.Peer.Lost)
	case t.contiguous() && m.Size <= t.Status.Size: // The remaining fragments go straight to the receive.
		t.append(payload[:in.filled])
		t.Awaits, t.length, in.receive = eventPayload, m.Size, t
		delete(e.arriving, m.Buffer)
	default: // The buffer may end inside an element, so the receive waits for all of it.
		t.Awaits, in.matched = eventPayload, t
	}
	e.dropBuffer(m.Buffer)
}
