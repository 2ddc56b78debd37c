package protocol

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/transport"
)

// A budget bounds the memory of unexpected messages. A receiver that is over it throttles
// those who send it more: they then use rendezvous, which costs it only envelopes.
//
// Credits bound what is on its way by then, which the receiver must take in whatever its
// budget. A sender spends them on eager payloads, and gets them back by a frame that the
// receiver echoes once it has read all before it.

// newBudget lets all senders together exceed the limit by half. Each has credits for
// at least one frame of any size.
func newBudget(limit, ranks int) core.Budget {
	return core.Budget{Limit: limit, Credits: min(max(limit/2/ranks, 64<<10), 4<<20)}
}

// throttleIfOver follows an unexpected message from p.
func (p *Peer) throttleIfOver() {
	e := p.engine
	if b := &e.core.Budget; b.Used > b.Limit && !p.throttled {
		p.throttled, b.Throttling, e.throttled = true, true, append(e.throttled, p)
		// Some ways of sending never poll, so the sender is woken to read this.
		p.SendControl(transport.Header{Op: opThrottle, Flags: transport.Urgent})
		e.locked.WakePeers()
	}
}

// resumeIfUnder follows the removal of an unexpected message.
func (e *Engine) resumeIfUnder() {
	if b := &e.core.Budget; b.Throttling && b.Used <= b.Limit/2 {
		for _, p := range e.throttled {
			p.throttled = false
			p.SendControl(transport.Header{Op: opResume})
		}
		b.Throttling, e.throttled = false, e.throttled[:0]
	}
}

// spend accounts for a payload that has been sent eagerly.
func (p *Peer) spend(size int) {
	if p.Spend(size); p.engine.core.MustAskForCredits(&p.Peer) {
		p.askForCredits()
	}
}

func (p *Peer) askForCredits() {
	if spent := p.Spent; spent > 0 {
		p.Spent = 0
		p.SendControl(transport.Header{Op: opAskCredit, Flags: transport.Urgent, Stamp: uint64(spent)})
	}
}

// pollIfHeldBack polls before a send that flow control would hold back. The credits may have
// come, or the program may know that dest has caught up, and count on a small send again.
func (c *Context) pollIfHeldBack(m *Outgoing) {
	if !c.core.HasRank(m.Dest) {
		return
	}
	if p := c.peer(m.Dest); p.EagerLimit < 0 || p.Credits < min(m.Data.Size, p.limits.Eager) {
		c.engine.locked.Drain()
	}
}
