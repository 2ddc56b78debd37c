package core

import (
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

// EnvelopeOf returns the envelope of a message's first frame.
func EnvelopeOf(h *transport.Header) match.Key {
	return match.Key{Context: h.Context, Source: h.Source, Tag: h.Tag, SendID: h.ID}
}

// source checks what a receive or probe asks for, and returns the queue of a named source that has one.
func (c *Core) source(x *Context, source, tag int) (from *queue.End, ok bool) {
	if ok = x.MayReceive(source, tag); !ok || source == AnySource {
		return nil, ok
	}
	p := c.peer(x.Group.Proc(source))
	if p == nil || p.Lost != nil {
		return nil, false
	}
	return p.Queue, true
}

// expect makes s a receive into data, which is contiguous.
func (s *Slot) expect(data datatype.Buffer, source, tag int) {
	s.FastStatus = Status{Source: int32(source), Tag: int32(tag), Kind: data.Kind}
	s.address, s.room = uintptr(data.Base), data.Size
}

// Accepts reports whether a frame is a whole message that the receive s can take as it is.
func (s *Slot) Accepts(h *transport.Header, size int) bool {
	return h.Op == OpEager && h.Flags == 0 && !s.General() && s.fits(datatype.Kind(h.Kind), size)
}

func (s *Slot) fits(kind datatype.Kind, size int) bool {
	return size <= s.room && kind == s.FastStatus.Kind
}

// Deliver completes a receive with a frame that it takes.
func (c *Core) Deliver(s *Slot, h *transport.Header, payload []byte) {
	s.FastStatus.Source, s.FastStatus.Tag, s.FastStatus.Size, s.FastStatus.Stamp = h.Source, h.Tag, int32(len(payload)), h.Stamp
	c.fill(s, payload)
}

func (c *Core) fill(s *Slot, payload []byte) {
	s.Entry = 0
	c.Received.Count(len(payload))
	cpu.Overwrite(bytesAt(s.buffer(), len(payload)), payload)
}

func (s *Status) describe(envelope match.Key, m *match.Message) {
	s.Source, s.Tag, s.Size, s.Kind, s.Stamp = envelope.Source, envelope.Tag, int32(m.Size), m.Kind, m.Stamp
}

func (c *Core) findUnexpected(pattern match.Key) match.Entry {
	if c.Unexpected.Len() == 0 {
		return 0
	}
	return c.Unexpected.TryFind(pattern)
}

// takeUnexpected completes a receive with a message from the unexpected queue, if it can.
func (c *Core) takeUnexpected(s *Slot, entry match.Entry) bool {
	if entry == match.Unknown || c.Budget.Throttling {
		return false
	}
	m := c.Unexpected.Message(entry)
	if m.Op != OpEager || m.Flags != 0 || !s.fits(m.Kind, m.Size) || !c.Buffers.wouldKeep(m.Buffer) {
		return false
	}
	s.FastStatus.describe(c.Unexpected.Key(entry), m)
	c.fill(s, c.Buffers.Bytes(m.Buffer)[:m.Size])
	c.RemoveUnexpected(entry)
	c.Buffers.keep(m.Buffer)
	return true
}

// Irecv starts a receive, and returns nil for a miss. The caller keeps the buffer alive
// until the slot is released.
func (c *Core) Irecv(x *Context, data datatype.Buffer, source, tag int) *Slot {
	from, ok := c.source(x, source, tag)
	if !ok || data.Type != nil || x.index == 0 || !c.HasSlot() || !c.Posted.HasRoom() {
		return nil
	}
	s, pattern := c.slots[c.free], x.Pattern(source, tag)
	s.expect(data, source, tag)
	if entry := c.findUnexpected(pattern); entry == 0 {
		s.Entry, s.fromShm = c.Posted.Add(pattern, s.Index), from != nil
	} else if !c.takeUnexpected(s, entry) {
		return nil
	}
	return c.takeSlotIn(x, Receiving)
}

// Recv receives a message if it comes soon, with no request. It returns nil for a
// miss, and else the status, which is valid until the next call.
func (c *Core) Recv(x *Context, data datatype.Buffer, source, tag int) *Status {
	s := c.slots[0]
	s.expect(data, source, tag)
	c.goal.kind, c.goal.pattern = blockingReceive, x.Pattern(source, tag)
	if data.Type != nil {
		return nil
	}
	from, ok := c.source(x, source, tag)
	if !ok {
		return nil
	}
	if entry := c.findUnexpected(c.goal.pattern); entry != 0 {
		ok = c.takeUnexpected(s, entry)
	} else {
		ok = (from != nil || c.onlyShm(source)) && c.poll(from, true)
	}
	if !ok {
		return nil
	}
	return &s.FastStatus
}

// Probe looks for a message that source and tag cover, and if block is true waits a short
// while for one. found is nil or a status as from Recv, and ok is false for a miss.
func (c *Core) Probe(x *Context, source, tag int, block bool) (found *Status, ok bool) {
	c.goal.kind, c.goal.pattern = probe, x.Pattern(source, tag)
	from, ok := c.source(x, source, tag)
	if !ok {
		return nil, false
	}
	entry := c.findUnexpected(c.goal.pattern)
	if entry == 0 {
		if ok = (from != nil || c.onlyShm(source)) && c.poll(from, block); !ok || !c.goal.reached {
			return nil, ok
		}
		entry = c.goal.found
	}
	if entry == match.Unknown || c.Unexpected.Message(entry).Op != OpEager {
		return nil, false
	}
	found = &c.slots[0].FastStatus
	found.describe(c.Unexpected.Key(entry), c.Unexpected.Message(entry))
	return found, true
}
