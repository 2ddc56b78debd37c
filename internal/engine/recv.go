package engine

import (
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/observe/trace"
	"github.com/covey-mpi/covey/internal/transport"
)

// Incoming describes a receive.
type Incoming struct {
	Data        datatype.Buffer
	Source, Tag int
	// Consumer, if set, gets the payload instead of Data, whose Size and Kind still apply.
	Consumer Consumer
	// Grow puts a message that is too long for Data into [Status.Grown].
	Grow bool
}

// A Consumer works on a payload where it lies, which saves a copy.
type Consumer interface {
	// Consume gets the pieces in order, with the engine locked. The length of
	// each but the last is a multiple of [transport.Grain].
	Consume(offset int, piece []byte)
}

// A message is an envelope that has arrived, and the way to its payload.
type message struct {
	size   int
	stamp  uint64
	key    memory.Key // of an RTS, or zero
	parcel *parcel    // holds the payload of an unexpected eager or push message
	from   group.Proc
	kind   datatype.Kind
	op     uint8
	flags  uint8
}

// Recv receives a message.
func (c *Context) Recv(m *Incoming, status *Status) error {
	e := c.engine
	if e.Trace().Enter() {
		return trace.After(e.Trace(), c.Recv(m, status))
	}
	e.lock()
	if e.recvAtOnce(c, m, status) {
		e.unlock()
		return nil
	}
	err := e.conclude(e.startRecv(c, m).handle(), status)
	e.leave()
	return err
}

const (
	peekTries = 64
	// peeksPerPoll keeps a run of lucky receives from starving the other peers.
	peeksPerPoll = 64
)

// recvAtOnce is the path of most blocking receives: the engine has nothing else to
// do, and the source's next frame is the whole message. It needs no request.
func (e *Engine) recvAtOnce(c *Context, m *Incoming, status *Status) bool {
	if uint(m.Source) >= uint(c.Size()) || m.Consumer != nil || c.observed || e.posted.Len()|e.unexpected.Len() != 0 ||
		e.anyLost || e.waiting.poller != nil || e.unfinished() {
		return false
	}
	p := c.peer(m.Source)
	if e.waiting.peeks++; p.peeker == nil || e.waiting.peeks%peeksPerPoll == 0 {
		return false
	}
	e.disarm()
	tries := peekTries
	if e.sharesCPU || e.waiting.company > 0 {
		tries = 1
	}
	h, payload := p.peeker.Peek(tries)
	if h == nil || h.Op != opEager || h.Flags != 0 || h.Context != uint32(c.id) || int(h.Tag) != m.Tag && m.Tag != AnyTag ||
		len(payload) > m.Data.Size || datatype.Kind(h.Kind) != m.Data.Kind {
		return false
	}
	fill(m.Data, payload)
	if status != nil {
		status.whole(h, len(payload))
	}
	e.received.count(len(payload))
	p.peeker.Skip()
	return true
}

// fill copies a whole payload into a buffer that has room for it.
func fill(data datatype.Buffer, payload []byte) {
	switch {
	case data.Type != nil:
		data.Scatter(payload, 0)
	case len(payload) == 8: // One number: not worth a call.
		*(*[8]byte)(data.Base) = [8]byte(payload)
	default:
		cpu.Overwrite(data.Bytes(), payload)
	}
}

// whole describes a message that was received whole.
func (s *Status) whole(h *transport.Header, size int) {
	s.Source, s.Tag, s.Size, s.Sent = int(h.Source), int(h.Tag), size, size
	s.Stamp, s.Kind, s.Grown = h.Stamp, datatype.Kind(h.Kind), nil
}

// Irecv starts a receive. Errors surface when it is reported.
func (c *Context) Irecv(m *Incoming) Request {
	e := c.engine
	if e.Trace().Enter() {
		return trace.After(e.Trace(), c.Irecv(m))
	}
	e.lock()
	if !c.addresses(m.Source, m.Tag) || m.Consumer != nil || m.Grow || e.unexpected.Len() != 0 || e.anyLost || c.observed || e.requests.free == nil {
		handle := e.startRecv(c, m).handle()
		e.leave()
		return handle
	}
	// The path of most receives, which leaves no work behind.
	r := e.requests.take(c, Receiving, eventMatch)
	r.data, r.status.Source, r.status.Tag = m.Data, m.Source, m.Tag
	r.entry = e.posted.Add(match.Key{Context: uint32(c.id), Source: int32(m.Source), Tag: int32(m.Tag)}, r)
	handle := r.handle()
	e.unlock()
	return handle
}

// Irecv is [Context.Irecv].
func (l Locked) Irecv(c *Context, m *Incoming) Request { return l.engine.startRecv(c, m).handle() }

// RecvInit returns a persistent request for a receive.
func (c *Context) RecvInit(m *Incoming) Request {
	kept := *m
	return c.Persistent(func(l Locked) Request { return l.Irecv(c, &kept) })
}

func (e *Engine) newRecv(c *Context, m *Incoming) *request {
	r := e.newRequest(c, Receiving, eventMatch)
	r.data, r.grow = m.Data, m.Grow
	r.status.Source, r.status.Tag = m.Source, m.Tag
	if m.Consumer != nil {
		r.extend().consumer = m.Consumer
	}
	if c.observed {
		e.observeRecv(r)
	}
	return r
}

func (e *Engine) startRecv(c *Context, m *Incoming) *request {
	r := e.newRecv(c, m)
	if !c.addresses(m.Source, m.Tag) && e.settleSpecial(r) {
		return r
	}
	if e.unexpected.Len() > 0 {
		pattern := r.pattern()
		if entry := e.unexpected.Find(pattern); entry != 0 {
			envelope, found := e.removeUnexpected(entry)
			e.receiveHeld(r, envelope, &found)
			return r
		}
	}
	if e.anyLost && e.settleLost(r) {
		return r
	}
	r.entry = e.posted.Add(r.pattern(), r)
	return r
}

func (r *request) pattern() match.Key {
	return match.Key{Context: uint32(r.context.id), Source: int32(r.status.Source), Tag: int32(r.status.Tag)}
}

// settleSpecial ends a new receive or probe that is wrong or names ProcNull, and
// reports whether it did.
func (e *Engine) settleSpecial(r *request) bool {
	if r.err = r.context.CheckSource(r.status.Source, r.status.Tag); r.err == nil {
		if r.status.Source != ProcNull {
			return false
		}
		r.status = procNullStatus
	}
	r.awaits = 0
	return true
}

func (m *message) describe(status *Status, envelope match.Key) {
	status.Source, status.Tag = int(envelope.Source), int(envelope.Tag)
	status.Size, status.Sent, status.Stamp, status.Kind = m.size, m.size, m.stamp, m.kind
}

// accept matches r with a message, and decides how many of its bytes r takes.
func (e *Engine) accept(r *request, p *peer, envelope match.Key, m *message) {
	r.resume()
	r.peer, r.entry = p, 0
	e.received.count(m.size)
	m.describe(&r.status, envelope)
	if m.size > r.data.Size || m.kind != r.data.Kind {
		r.reconcile(m)
	}
	if m.flags&flagSynchronous != 0 && m.op != opRTS {
		e.tell(p, transport.Header{Op: opFIN, ID: envelope.SendID})
	}
}

// reconcile deals with a message that is not just what r asked for.
func (r *request) reconcile(m *message) {
	switch {
	case m.size > 0 && !datatype.Matches(m.kind, r.data.Kind):
		r.err = errclass.Type.Errorf("the message holds %v, but the buffer holds %v", m.kind, r.data.Kind)
		r.status.Size = 0
	case m.size <= r.data.Size:
	case r.grow:
		// Rounded up so that the allocator aligns it for any element.
		r.status.Grown = make([]byte, m.size, (m.size+15)&^15)
		r.data = datatype.Bytes(r.status.Grown)
	default:
		r.err = errclass.Truncate.Errorf("a message of %d bytes does not fit a buffer of %d", m.size, r.data.Size)
		r.status.Size = r.data.Size
	}
}

// absorb takes the next piece of r's payload, and drops what r has no room for.
func (r *request) absorb(piece []byte) {
	offset := r.moved
	r.moved += len(piece)
	if r.moved > r.status.Size {
		if offset >= r.status.Size {
			return
		}
		piece = piece[:r.status.Size-offset]
	}
	r.store(piece, offset)
}

func (r *request) store(piece []byte, offset int) {
	switch {
	case r.extras != nil && r.consumer != nil:
		if len(piece) > 0 {
			r.consumer.Consume(offset, piece)
		}
	case r.data.Type != nil:
		r.data.Scatter(piece, offset)
	case r.streamed && r.length >= bypassMin:
		cpu.Bypass(r.data.Bytes()[offset:], piece)
	default:
		cpu.Overwrite(r.data.Bytes()[offset:], piece)
	}
}

// bypassMin is the length of a stream that would only flush the cache.
const bypassMin = 6 << 20

// contiguous reports whether r's payload goes into one run of bytes.
func (r *request) contiguous() bool {
	return r.data.Type == nil && (r.extras == nil || r.consumer == nil)
}

// receiveHeld completes r, or sets it on its way, from a message that came first.
func (e *Engine) receiveHeld(r *request, envelope match.Key, m *message) {
	p := e.peer(m.from)
	e.accept(r, p, envelope, m)
	switch {
	case m.op == opRTS:
		e.onRTS(r, p, envelope.SendID, m)
	case m.parcel != nil && m.parcel.arriving:
		m.parcel.heir = r
		if p.lost != nil {
			e.fail(r, p.lost)
		}
	default:
		e.unpack(r, m.parcel)
	}
}

// unpack completes r from a parcel, which is nil for an empty message.
func (e *Engine) unpack(r *request, held *parcel) {
	if held != nil {
		r.absorb(held.bytes)
		e.parcels.put(held)
	}
	e.occur(r, eventMatch)
}
