package rma

import (
	"cmp"
	"slices"
	"time"

	"github.com/covey-mpi/covey/internal/engine"
)

const (
	// A neighbour that polls answers within these times, even if it has just been
	// woken: with less, one needless wake-up would lead to the next.
	answerTime        = 30 * time.Microsecond
	crowdedAnswerTime = 100 * time.Microsecond
)

// A completion says how far accesses must have got.
type completion bool

const (
	locally  completion = false // their results have arrived
	remotely completion = true  // they have taken effect at the target
)

// await returns a request for the accesses so far, or the null one if they are complete.
func (c *channel) await(l engine.Locked, how completion) engine.Request {
	if c == nil {
		return engine.Request{}
	}
	if c.open != nil && (how == remotely || len(c.open.fetches) > 0) {
		c.ship(l)
	}
	for _, b := range slices.Backward(c.inFlight) {
		if how == remotely || len(b.fetches) > 0 {
			return b.await(l)
		}
	}
	return engine.Request{}
}

// wait waits for an answer from a target's server. A neighbour that does not answer
// at once is probably computing, so it is woken sooner than the engine would wake it.
func (w *Window) wait(t *target, answer engine.Request) error {
	if t.control == nil {
		return answer.Wait(nil)
	}
	patience := answerTime
	if w.crowded {
		patience = crowdedAnswerTime
	}
	for start := (time.Time{}); start.IsZero() || time.Since(start) < patience; {
		if done, err := answer.Expect(); done {
			return err
		}
		if start.IsZero() {
			start = time.Now()
		}
	}
	t.distrust.Store(distrustAccesses)
	w.engine.Nudge()
	return answer.Wait(nil)
}

// settle waits for the accesses to a target so far, and returns the first error among them.
func (w *Window) settle(t *target, how completion) error {
	if w.unsettled.Load() == 0 {
		return nil
	}
	var r engine.Request
	w.engine.Do(func(l engine.Locked) { r = t.channel.await(l, how) })
	err := w.wait(t, r)
	if w.unsettled.Load() != 0 {
		w.engine.Do(func(engine.Locked) {
			if c := t.channel; c != nil && c.err != nil {
				err, c.err = c.err, nil
				w.unsettled.Add(-1)
			}
		})
	}
	return err
}

// settleAll settles every target. The first wait ships the other open batches, so they travel together.
func (w *Window) settleAll(how completion) error {
	if w.unsettled.Load() == 0 {
		return nil
	}
	var channels []*channel
	w.engine.Do(func(engine.Locked) { channels = w.outbound.channels })
	var first error
	for _, c := range channels {
		first = cmp.Or(first, w.settle(&w.targets[c.rank], how))
	}
	return first
}
