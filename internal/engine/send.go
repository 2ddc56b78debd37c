package engine

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/observe/trace"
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
	// Allowance limits a Buffered send. Nil means no limit.
	Allowance *Allowance
}

// Send sends a message and waits until its mode lets it complete.
func (c *Context) Send(m *Outgoing) error {
	e := c.engine
	if e.Trace().Enter() {
		return trace.After(e.Trace(), c.Send(m))
	}
	e.lock()
	var err error
	p := e.sendAtOnce(c, m, 0)
	if p == nil {
		c.heedResume(m.Dest)
		r := e.startSend(c, m, flagBlocking)
		p, err = r.peer, e.finish(r.handle(), nil)
	}
	if p != nil && p.limits.Coalesces {
		p.link.Flush()
	}
	e.heedBudgets(m.Data.Size)
	e.leave()
	return err
}

// Isend starts a send. Errors surface when it is reported.
func (c *Context) Isend(m *Outgoing) Request {
	e := c.engine
	if e.Trace().Enter() {
		return trace.After(e.Trace(), c.Isend(m))
	}
	e.lock()
	polled := c.heedResume(m.Dest)
	r := Locked{e}.Isend(c, m)
	if e.heedBudgets(m.Data.Size) || polled || r.slot.awaits != 0 {
		e.leaveBehind(r)
		e.leave()
	} else {
		e.unlock() // It has left no work behind.
	}
	return r
}

// Isend is [Context.Isend].
func (l Locked) Isend(c *Context, m *Outgoing) Request {
	e := l.engine
	if e.requests.free == nil {
		e.addSlots()
	}
	p := e.sendAtOnce(c, m, e.requests.free.slot)
	if p == nil {
		return e.startSend(c, m, 0).handle()
	}
	r := e.requests.take(c, Sending, 0)
	r.peer, r.status.Source, r.status.Tag = p, m.Dest, m.Tag
	return r.handle()
}

// SendNow sends m if it can leave at once with no request, and reports whether it did.
func (l Locked) SendNow(c *Context, m *Outgoing) bool {
	return l.engine.sendAtOnce(c, m, 0) != nil
}

// SendInit returns a persistent request for a send.
func (c *Context) SendInit(m *Outgoing) Request {
	kept := *m
	return c.Persistent(func(l Locked) Request {
		c.heedResume(kept.Dest)
		return l.engine.leaveBehind(l.Isend(c, &kept))
	})
}

// leaveBehind sees that the program's send r, which it returns, moves even if both ranks now compute.
func (e *Engine) leaveBehind(r Request) Request {
	if r.slot.awaits != 0 {
		e.background.wind()
	}
	return r
}

// Sendrecv sends one message while it receives another.
func (c *Context) Sendrecv(out *Outgoing, in *Incoming, status *Status) error {
	if err := c.CheckDest(out.Dest, out.Tag); err != nil {
		return err
	}
	if err := c.CheckSource(in.Source, in.Tag); err != nil {
		return err
	}
	e := c.engine
	if e.Trace().Enter() {
		return trace.After(e.Trace(), c.Sendrecv(out, in, status))
	}
	e.lock()
	defer e.leave()
	var send Request
	p := e.sendAtOnce(c, out, 0)
	if p == nil {
		c.heedResume(out.Dest)
		r := e.startSend(c, out, 0)
		send, p = r.handle(), r.peer
	}
	var recvErr error
	if !e.recvAtOnce(c, in, status) {
		recvErr = e.conclude(e.startRecv(c, in).handle(), status)
	}
	sendErr := e.finish(send, nil)
	if p != nil && p.limits.Coalesces {
		p.link.Flush()
	}
	if recvErr != nil {
		return recvErr
	}
	return sendErr
}

// sendAtOnce is the path of most messages: a small standard send to a
// peer that has room. It returns the peer, or nil if the message needs more.
func (e *Engine) sendAtOnce(c *Context, m *Outgoing, id uint32) *peer {
	if !c.addresses(m.Dest, m.Tag) || m.Mode != Standard || m.Urgent || c.observed {
		return nil
	}
	p := c.peer(m.Dest)
	if m.Data.Size > min(p.eager, p.credits.available) || !p.envelopes.empty() {
		return nil
	}
	h := &e.header
	h.Stamp, h.Context, h.Source, h.Tag = m.Stamp, uint32(c.PeerID(m.Dest)), int32(c.rank), int32(m.Tag)
	h.ID, h.Kind, h.Op, h.Flags = id, uint16(m.Data.Kind), opEager, 0
	if m.Data.Type == nil {
		if !p.link.Send(h, m.Data.Bytes()) {
			return nil
		}
	} else if m.Data.Size > packedFrame(p) || !p.sendPacked(h, m.Data) {
		return nil
	}
	e.spend(p, m.Data.Size)
	e.sent.count(m.Data.Size)
	return p
}

func (e *Engine) startSend(c *Context, m *Outgoing, flags uint8) *request {
	if m.Allowance != nil {
		e.regain(m.Allowance, m.Data.Size)
	}
	r := e.newRequest(c, Sending, 0)
	r.status.Source, r.status.Tag = m.Dest, m.Tag
	if r.err = c.CheckDest(m.Dest, m.Tag); r.err != nil || m.Dest == ProcNull {
		return r
	}
	p := e.peer(c.peers.Proc(m.Dest))
	if r.err = e.cannotSend(c, p); r.err != nil {
		return r
	}
	r.data, r.status.Stamp, r.flags = m.Data, m.Stamp, flags
	switch m.Mode {
	case Standard:
	case Synchronous:
		r.flags |= flagSynchronous | transport.Urgent
	case Buffered:
		r.flags &^= flagBlocking
		if r.err = e.buffer(r, m.Allowance); r.err != nil {
			return r
		}
	}
	if m.Urgent {
		r.flags |= transport.Urgent
	}
	if c.observed {
		e.observeSend(r, p, m)
	}
	r.peer, r.awaits = p, eventEnvelope
	e.sent.count(m.Data.Size)
	if !p.envelopes.empty() || !e.sendEnvelope(p, r) {
		p.envelopes.push(queued{r, r.slotUse()})
		e.markBusy(p)
	}
	return r
}

// envelope returns the header that announces r, or asks to cancel it.
func (r *request) envelope(op, flags uint8) transport.Header {
	c := r.context
	return transport.Header{
		Op: op, Flags: flags, Context: uint32(c.PeerID(r.status.Source)), Source: int32(c.rank), Tag: int32(r.status.Tag),
		ID: r.slot, Kind: uint16(r.data.Kind), Stamp: r.status.Stamp,
	}
}

// sendEnvelope picks r's protocol and sends its first frame, if there is room.
func (e *Engine) sendEnvelope(p *peer, r *request) bool {
	size := r.data.Size
	e.header = r.envelope(opEager, r.flags&^flagBlocking)
	awaits := eventEnvelope
	if r.flags&flagSynchronous != 0 {
		awaits |= eventReply
	}
	eager := size <= p.eager && (r.data.Type == nil || size <= packedFrame(p))
	var key memory.Key
	if !eager && r.data.Type == nil {
		key = e.register(r, r.data.Bytes())
	}
	pushed := size <= p.limits.Push && p.eager >= 0 && key == memory.Key{}
	switch {
	case (eager || pushed) && size > p.credits.available:
		e.askForCredits(p)
		return false
	case eager && r.data.Type == nil:
		if !p.link.Send(&e.header, r.data.Bytes()) {
			return false
		}
	case eager:
		if !p.sendPacked(&e.header, r.data) {
			return false
		}
	case pushed:
		e.header.Op = opPush
		e.header.Flags |= transport.More
		if !p.link.Send(&e.header, e.encode(uint64(size))) {
			return false
		}
		r.awaits |= awaits
		e.startStream(p, r, opPushed, size)
	default:
		e.header.Op = opRTS
		e.header.Flags = r.flags | transport.Urgent
		if !p.link.Send(&e.header, e.encode(uint64(size), key.Address, uint64(key.Ref), key.Token)) {
			return false
		}
		awaits |= eventReply
	}
	if eager || pushed {
		e.spend(p, size)
	}
	r.awaits |= awaits
	e.occur(r, eventEnvelope)
	return true
}

// sendPacked packs data straight into a frame, if there is room.
func (p *peer) sendPacked(h *transport.Header, data datatype.Buffer) bool {
	room := p.link.Reserve(data.Size)
	if room == nil {
		return false
	}
	data.Gather(room, 0)
	p.link.Commit(h)
	return true
}
