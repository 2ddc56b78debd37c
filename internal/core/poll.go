package core

import (
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

const (
	// pollsPerMiss keeps a run of lucky calls from starving other senders and transports.
	pollsPerMiss = 256
	// testsPerMiss is how often a loop of futile tests takes the general path, which
	// reads the clock, yields the CPU and wakes peers.
	testsPerMiss = 64
	// framesPerCall bounds the frames that a call takes in beside the one that it waits for.
	framesPerCall = 256
)

// A goal is what the present call polls for. It is kept in the Core, since the stack of a fast path is short.
type goal struct {
	kind    goalKind
	reached bool
	request uint32      // the index of a posted receive
	pattern match.Key   // of a blocking receive or a probe
	found   match.Entry // the message of a probe
}

type goalKind uint8

const (
	onePosted goalKind = iota
	anyPosted
	blockingReceive // into slot 0
	probe
)

// Wait reports whether a request is complete, or becomes so soon.
func (c *Core) Wait(s *Slot) bool { return s.Complete() || c.Poll(s, true) }

// Test polls once for a request, and reports false for a miss. [Slot.Complete] has the answer.
func (c *Core) Test(s *Slot) bool { return s.Complete() || c.Poll(s, false) }

// Poll is Wait if block is true, and else Test, for a request that is not complete.
func (c *Core) Poll(s *Slot, block bool) bool {
	c.goal.kind, c.goal.request = onePosted, s.Index
	return c.ShmOnly(s) && c.poll(nil, block)
}

// PollAny takes in what has arrived for posted receives. If block is true, it waits a short
// while for one to complete. The caller's receives must be ShmOnly. ok is false for a miss.
func (c *Core) PollAny(block bool) (completed, ok bool) {
	c.goal.kind = anyPosted
	ok = c.poll(nil, block)
	return c.goal.reached, ok || c.goal.reached
}

// poll takes in frames until the goal is reached, and reports false for a miss. Unless block
// is true, it also stops when no more have arrived. It looks first in the ring of an end, which may be nil.
func (c *Core) poll(first *queue.End, block bool) bool {
	c.goal.reached = false
	if c.polls++; !c.MayPoll || c.Queues == nil || c.polls%pollsPerMiss == 0 {
		return false
	}
	for turn, frames := 0, 0; frames < framesPerCall; {
		from := first
		if from == nil || !from.InRing() {
			from = c.Queues.Arrived()
		}
		switch {
		case from != nil:
			if frames++; !c.arrive(from) {
				return false
			}
			if from.Consume() {
				c.WakeLater(from.Proc)
			}
			if c.goal.reached && (c.goal.kind != anyPosted || c.Posted.Len() == 0) {
				c.FutileTests = 0
				return true
			}
		case c.goal.reached:
			c.FutileTests = 0
			return true
		case c.Queues.Pending():
			return false
		case !block:
			return c.countFutileTest()
		case !c.Spin(turn):
			return false
		default:
			turn++
		}
	}
	return false
}

// countFutileTest reports false if it is the general path's turn.
func (c *Core) countFutileTest() bool {
	if c.Spins == 0 || (c.FutileTests+1)%testsPerMiss == 0 {
		return false
	}
	c.FutileTests++
	return true
}

// arrive gives the next frame of an end to its receive, or keeps it as
// unexpected. It reports whether it could.
func (c *Core) arrive(from *queue.End) bool {
	h, payload := from.Peek()
	if h.Op != OpEager || h.Flags != 0 || !from.HasPeer {
		return false
	}
	var s *Slot
	entry := c.Posted.Scan(EnvelopeOf(h))
	if entry == match.Unknown {
		entry = c.Posted.LookUp(EnvelopeOf(h))
	}
	switch g := &c.goal; {
	case entry == match.Unknown:
		return false
	case entry != 0:
		if s = c.slots[c.Posted.Request(entry)]; !s.Accepts(h, len(payload)) {
			return false
		}
		g.reached = g.kind == anyPosted || g.kind == onePosted && g.request == s.Index
		if c.Posted.Remove(entry); c.Posted.Len() > 0 {
			from.Prefetch(len(payload))
		}
	case g.kind == blockingReceive && g.pattern.Covers(EnvelopeOf(h)):
		if s = c.slots[0]; !s.fits(datatype.Kind(h.Kind), len(payload)) {
			return false
		}
		g.reached = true
	default:
		g.found = c.tryAddUnexpected(from.Proc, h, payload)
		g.reached = g.reached || g.found != 0 && g.kind == probe && g.pattern.Covers(EnvelopeOf(h))
		return g.found != 0
	}
	c.Deliver(s, h, payload)
	return true
}
