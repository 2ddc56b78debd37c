package engine

import "github.com/covey-mpi/covey/internal/transport"

// A budget bounds the memory of unexpected messages. A receiver that is over it
// tells those who send it more to send only envelopes.
type budget struct {
	limit, held int
	credits     int // that this rank has with each peer
	throttled   []*peer
	// A sender that never waits still polls once per stride, to hear of this.
	stride, unheeded int
	wasThrottled     bool // by any peer, ever
}

// envelopeCost is the memory that a held message takes beside its payload.
const envelopeCost = 64

func newBudget(limit, ranks int) budget {
	return budget{limit: limit, credits: creditsPerPeer(limit, ranks), stride: min(max(limit/ranks, 16<<10), 1<<20)}
}

func (m *message) cost() int {
	switch {
	case m.op == opRTS:
		return 0
	case m.parcel == nil:
		return envelopeCost
	}
	return envelopeCost + parcelCost + cap(m.parcel.bytes)
}

func (e *Engine) charge(p *peer, m *message) {
	b := &e.budget
	if b.held += m.cost(); b.held > b.limit && !p.throttled {
		p.throttled = true
		b.throttled = append(b.throttled, p)
		// Some ways of sending never poll, so the sender is woken to hear this.
		e.tell(p, transport.Header{Op: opThrottle, Flags: transport.Urgent})
		e.nudge()
	}
}

func (e *Engine) refund(m *message) {
	b := &e.budget
	if b.held -= m.cost(); len(b.throttled) == 0 || b.held > b.limit/2 {
		return
	}
	for _, p := range b.throttled {
		p.throttled = false
		e.tell(p, transport.Header{Op: opResume})
	}
	b.throttled = b.throttled[:0]
}

// heedBudgets reports whether it polled.
func (e *Engine) heedBudgets(sent int) bool {
	if e.budget.unheeded += sent + envelopeCost; e.budget.unheeded <= e.budget.stride {
		return false
	}
	e.heed()
	return true
}

// heedResume polls if dest has throttled this rank, and reports whether it did. The program
// may know that dest has caught up, as from a barrier, and count on a small send again.
func (c *Context) heedResume(dest int) bool {
	return c.engine.budget.wasThrottled && c.pollIfThrottled(dest)
}

func (c *Context) pollIfThrottled(dest int) bool {
	throttled := uint(dest) < uint(c.Size()) && c.peer(dest).eager < 0
	if throttled {
		c.engine.heed()
	}
	return throttled
}

func (e *Engine) heed() {
	const enough = 64 // polls, so that a stream of arrivals cannot hold up a send
	e.budget.unheeded = 0
	for range enough {
		if !e.progress() {
			return
		}
	}
}
