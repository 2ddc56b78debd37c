package core

import (
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A Budget bounds the memory of unexpected messages. Package protocol explains how.
type Budget struct {
	Limit, Used int
	// Credits is what this rank has with each peer.
	Credits int
	// Throttling says that some peers have been told to send only envelopes.
	Throttling bool
}

// The memory that an unexpected message takes beside its payload.
const envelopeCost, bufferCost = 64, 64

// cost returns what a message counts against the budget. An envelope alone must always be taken in.
func (c *Core) cost(m *match.Message) int {
	switch {
	case m.Op == OpRTS:
		return 0
	case m.Buffer == 0:
		return envelopeCost
	}
	return costOf(len(c.Buffers.Bytes(m.Buffer)))
}

func costOf(bytes int) int { return envelopeCost + bufferCost + bytes }

// Describe makes m the message of size bytes whose first frame has the header h.
func Describe(m *match.Message, from group.Proc, h *transport.Header, size int) {
	m.Size, m.Stamp, m.From, m.Kind, m.Op, m.Flags = size, h.Stamp, from, datatype.Kind(h.Kind), h.Op, h.Flags
}

// AddUnexpected queues a message, for which there must be room, and charges the budget.
func (c *Core) AddUnexpected(from group.Proc, h *transport.Header, size int, buffer uint32) match.Entry {
	entry := c.Unexpected.Add(EnvelopeOf(h))
	m := c.Unexpected.Message(entry)
	Describe(m, from, h, size)
	m.Buffer = buffer
	c.Budget.Used += c.cost(m)
	return entry
}

// RemoveUnexpected undoes AddUnexpected. The message's buffer is then the caller's.
func (c *Core) RemoveUnexpected(entry match.Entry) {
	c.Budget.Used -= c.cost(c.Unexpected.Message(entry))
	c.Unexpected.Remove(entry)
}

// tryAddUnexpected keeps an eager message if that takes no allocation and stays within
// the budget. Otherwise it returns zero.
func (c *Core) tryAddUnexpected(from group.Proc, h *transport.Header, payload []byte) match.Entry {
	if !c.Unexpected.HasRoom() || c.Budget.Used+costOf(1<<classOf(len(payload))) > c.Budget.Limit {
		return 0
	}
	var buffer uint32
	if len(payload) > 0 {
		if buffer = c.Buffers.reuse(len(payload)); buffer == 0 {
			return 0
		}
		cpu.Overwrite(c.Buffers.Bytes(buffer), payload)
	}
	return c.AddUnexpected(from, h, len(payload), buffer)
}
