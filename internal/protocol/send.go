package protocol

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/race"
	"github.com/covey-mpi/covey/internal/transport"
)

// A Mode says when a send may complete.
type Mode uint8

// The modes of sending.
const (
	Standard    Mode = iota // when the buffer may be reused
	Synchronous             // once a receive has matched the message
	Buffered                // at once, having copied the data
)

// Outgoing describes a message to send.
type Outgoing struct {
	Data      datatype.Buffer
	Dest, Tag int
	// Stamp reaches the receiver's status.
	Stamp uint64
	Mode  Mode
	// Urgent has the message handled even if the receiving program computes.
	Urgent bool
	// AttachedBuffer limits a Buffered send. Nil means no limit.
	AttachedBuffer *AttachedBuffer
}

// plain reports whether m asks for nothing that the core lacks.
func (m *Outgoing) plain() bool { return m.Mode == Standard && !m.Urgent && m.Stamp == 0 }

// Send sends a message and waits until its mode lets it complete.
func (c *Context) Send(m *Outgoing) error {
	e := c.engine
	if m.plain() && e.core.TryEnter() {
		sent := e.core.Send(&c.core, m.Data, m.Dest, m.Tag)
		if e.LeaveCore(); sent {
			return nil
		}
	}
	call := e.Enter()
	defer call.Leave()
	r, p := c.beginSend(m, flagBlocking)
	defer p.flush()
	return call.Wait(r, nil)
}

// beginSend starts the send of a blocking call, which needs no request if the message can leave at once.
func (c *Context) beginSend(m *Outgoing, flags uint8) (progress.Request, *Peer) {
	if c.pollIfHeldBack(m); c.trySend(m, 0) {
		return progress.Request{}, c.peer(m.Dest)
	}
	t := c.startSend(m, flags)
	return t.Request(), t.Peer
}

// Isend starts a send. Errors surface when it is reported.
func (c *Context) Isend(m *Outgoing) (r progress.Request) {
	if race.Enabled {
		defer func() { c.showSend(m, r) }()
	}
	e := c.engine
	if m.plain() && e.core.TryEnter() {
		s := e.core.Isend(&c.core, m.Data, m.Dest, m.Tag)
		if s != nil {
			r = progress.RequestOf(s)
		}
		if e.LeaveCore(); s != nil {
			return r
		}
	}
	defer e.Enter().Leave()
	return c.startProgramSend(m)
}

// SendInit returns a persistent request for a send.
func (c *Context) SendInit(m *Outgoing) (r progress.Request) {
	kept := *m
	c.engine.Do(func(l progress.Locked) {
		if r = l.Persistent(&c.core, func(progress.Locked) progress.Request { return c.startProgramSend(&kept) }, nil); m.plain() {
			l.Prepare(r, core.Sending, m.Data, m.Dest, m.Tag)
		}
	})
	c.showSend(m, r)
	return r
}

func (c *Context) showSend(m *Outgoing, r progress.Request) {
	if race.Enabled && c.user && m.Mode != Buffered && m.Dest != ProcNull {
		r.ShowBuffers(race.Buffers{Read: []datatype.Buffer{m.Data}})
	}
}

// startProgramSend starts a send that moves even if both ranks now compute.
func (c *Context) startProgramSend(m *Outgoing) progress.Request {
	l := c.engine.locked
	c.pollIfHeldBack(m)
	r := c.StartSend(l, m)
	if l.Pending(r) {
		l.StartTimer()
	}
	return r
}

// StartSend is Isend for a caller that has locked the engine, and will poll.
func (c *Context) StartSend(_ progress.Locked, m *Outgoing) progress.Request {
	if id := c.engine.core.NextID(&c.core); id != 0 && c.trySend(m, id) {
		return progress.RequestOf(c.engine.core.TakeSent(&c.core, m.Dest, m.Tag))
	}
	return c.startSend(m, 0).Request()
}

// TrySend sends m if it can leave at once with no request, and reports whether it did.
func (c *Context) TrySend(_ progress.Locked, m *Outgoing) bool { return c.trySend(m, 0) }

func (c *Context) trySend(m *Outgoing, id uint32) bool {
	e := c.engine
	if !c.core.MaySend(m.Dest, m.Tag) || m.Mode != Standard || m.Urgent || len(e.active) > 0 {
		return false
	}
	p := c.peer(m.Dest)
	if !p.fitsFrame(m.Data) || !p.Admits(m.Data.Size) || !p.envelopes.Empty() {
		return false
	}
	c.core.SetEnvelope(&e.header, m.Dest, m.Tag, m.Data.Kind, id)
	if e.header.Stamp = m.Stamp; !p.sendEager(&e.header, m.Data) {
		return false
	}
	e.core.Sent.Count(m.Data.Size)
	return true
}

// Sendrecv sends one message while it receives another.
func (c *Context) Sendrecv(out *Outgoing, in *Incoming, status *progress.Status) error {
	if err := cmp.Or(c.CheckDest(out.Dest, out.Tag), c.CheckSource(in.Source, in.Tag)); err != nil {
		return err
	}
	e := c.engine
	if out.plain() && e.core.TryEnter() {
		if e.core.Send(&c.core, out.Data, out.Dest, out.Tag) {
			return c.recvInCore(in, status)
		}
		e.LeaveCore()
	}
	call := e.Enter()
	defer call.Leave()
	send, p := c.beginSend(out, 0)
	defer p.flush()
	return cmp.Or(call.Wait(c.startRecv(in).Request(), status), call.Wait(send, nil))
}

func (c *Context) startSend(m *Outgoing, flags uint8) *Transfer {
	e := c.engine
	m.AttachedBuffer.reclaim(e, m.Data.Size)
	t := c.newTransfer(core.Sending, m.Dest, m.Tag, 0)
	if t.Err = c.CheckDest(m.Dest, m.Tag); t.Err != nil {
		return t
	}
	if t.Err = c.Closed(e.locked); t.Err != nil || m.Dest == ProcNull {
		return t
	}
	p := c.peer(m.Dest)
	if t.Err = cmp.Or(p.Lost, m.checkAttachedBuffer()); t.Err != nil {
		return t
	}
	t.Peer, t.Data, t.Mode, t.Status.Stamp, t.flags, t.Awaits = p, m.Data, m.Mode, m.Stamp, flags, eventEnvelope
	if m.Urgent {
		t.flags |= transport.Urgent
	}
	switch e.starting(t); t.Mode {
	case Standard:
	case Synchronous:
		t.flags |= flagSynchronous | transport.Urgent
	case Buffered:
		t.flags &^= flagBlocking
		t.makeCopy(m.AttachedBuffer)
	}
	if e.core.Sent.Count(m.Data.Size); !p.envelopes.Empty() || !t.sendEnvelope() {
		p.queue(t)
	}
	return t
}

// envelope returns the header that announces t, or asks to cancel it.
func (t *Transfer) envelope(op, flags uint8) (h transport.Header) {
	t.Context.core.SetEnvelope(&h, t.Status.Source, t.Status.Tag, t.Data.Kind, t.Index)
	h.Op, h.Flags, h.Stamp = op, flags, t.Status.Stamp
	return h
}

// fitsFrame reports whether data may go in one eager frame.
func (p *Peer) fitsFrame(data datatype.Buffer) bool {
	return data.Size <= p.EagerLimit && (data.Type == nil || data.Size <= p.packedFrame())
}

// sendEnvelope picks t's protocol and sends its first frame, if there is room.
func (t *Transfer) sendEnvelope() bool {
	p, e, size := t.Peer, t.engine(), t.Data.Size
	var key memory.Key
	oneFrame := p.fitsFrame(t.Data) && size <= p.frame()
	if !oneFrame && t.Data.Type == nil {
		key = t.register(t.Data.Bytes())
	}
	eager := oneFrame || size <= p.limits.Eager && p.EagerLimit >= 0 && key == memory.Key{}
	switch {
	case !eager:
		e.header = t.envelope(opRTS, t.flags|transport.Urgent)
		if !p.link.Send(&e.header, e.encode(uint64(size), key.Address, uint64(key.Ref), key.Token)) {
			return false
		}
	case size > p.Credits:
		p.askForCredits()
		return false
	case oneFrame:
		if e.header = t.envelope(opEager, t.flags&^flagBlocking); !p.sendEager(&e.header, t.Data) {
			return false
		}
	default:
		if e.header = t.envelope(opEagerFirst, t.flags&^flagBlocking|transport.More); !p.link.Send(&e.header, e.encode(uint64(size))) {
			return false
		}
		t.startStream(opEagerNext, size)
		p.spend(size)
	}
	if !eager || t.flags&flagSynchronous != 0 {
		t.Awaits |= eventReply
	}
	t.Signal(eventEnvelope)
	return true
}

// sendEager sends a whole message in one frame, if there is room.
func (p *Peer) sendEager(h *transport.Header, data datatype.Buffer) bool {
	if data.Type == nil {
		if !p.link.Send(h, data.Bytes()) {
			return false
		}
	} else {
		room := p.link.Reserve(data.Size)
		if room == nil {
			return false
		}
		data.Gather(room, 0)
		p.link.Commit(h)
	}
	p.spend(data.Size)
	return true
}
