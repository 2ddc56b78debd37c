package policy

import "time"

const shortestPeriod, longestPeriod = 4 * time.Millisecond, 250 * time.Millisecond

// contention tracks a thread that computes on the poller's CPU and never yields. A yield
// to it loses a whole time slice, whereas a sleeper is let in as soon as it is woken. So
// once yields take that long, pollers sleep instead for a while.
type contention struct {
	until, period, lastSeen time.Duration
	cpu                     int
	// busyUntil is some time after this rank last kept its CPU for long.
	lastEvent, busyUntil time.Duration
}

// observe notes a rank's long stretches of computing or copying, which show as gaps between events.
func (c *contention) observe(e *Event) {
	if e.Kind == FoundNothing && c.lastEvent != 0 && e.Now-c.lastEvent >= timeSlice/4 {
		c.busyUntil = e.Now + longestPeriod
	}
	c.lastEvent = e.Now
}

// holds reports whether a yield would go to that thread. The kernel may have moved
// this rank away from it, and perhaps to a peer that needs the yields.
func (c *contention) holds(e *Event) bool { return e.Now < c.until && e.CPU == c.cpu }

// suspect takes note of a long yield. One may be chance, so they must fill most of the time.
func (c *contention) suspect(e *Event) {
	if e.Now-e.Took-max(c.lastSeen, c.until) < e.Took {
		c.period = min(max(2*c.period, shortestPeriod), longestPeriod)
		c.until, c.cpu = e.Now+c.period, e.CPU
	} else {
		c.period = 0
	}
	c.lastSeen = e.Now
}

// maxSleepers is the most ranks for which sleeping beats a lost time slice: in a
// collective, each may be woken by every other.
const maxSleepers = 8

// contentionNeedsLoad is false for a rank that has been busy lately, since the others then likely are too.
func (s *State) contentionNeedsLoad(e *Event) bool {
	return s.Oversubscribed && !s.InProcess && s.Ranks <= maxSleepers && e.Now >= s.contention.busyUntil
}

// mayBeContended reports whether a long yield may have gone to another program. On an
// oversubscribed host it usually went to other ranks, and yielding remains the best.
func (s *State) mayBeContended(e *Event) bool {
	return !s.Oversubscribed || s.InProcess || s.contentionNeedsLoad(e) && e.Runnable > s.Ranks
}
