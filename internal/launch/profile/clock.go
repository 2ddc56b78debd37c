package profile

import "github.com/covey-mpi/covey/internal/observe/trace"

// Clocks are taken to drift apart by one part in driftRatio. If they are faster, a
// reading soon contradicts the bounds, and moves them.
const driftRatio = 100_000

// A clock bounds what must be added to a host's time to give the launcher's. No
// message arrives before it is sent, so each gives one bound, and the quickest in
// either direction give the best.
type clock struct {
	low, high int64
	readAt    int64
}

func newClock() *clock { return &clock{low: -1 << 61, high: 1 << 61} }

func (c *clock) compare(ping trace.Ping, arrived int64) {
	drift := (arrived - c.readAt) / driftRatio
	c.low, c.high, c.readAt = c.low-drift, c.high+drift, arrived
	width := c.high - c.low
	if c.high = min(c.high, arrived-ping.Sent); c.high < c.low {
		c.low = c.high - width
	}
	if ping.Heard == 0 {
		return
	}
	width = c.high - c.low
	if c.low = max(c.low, ping.Answered-ping.Heard); c.low > c.high {
		c.high = c.low + width
	}
}

// offset returns the best guess, and by how much it may be wrong. A clock that
// may be the launcher's own is taken for that, since others count from another boot.
func (c *clock) offset() (offset, uncertainty int64) {
	if c.low <= 0 && 0 <= c.high {
		return 0, 0
	}
	return (c.low + c.high) / 2, (c.high - c.low) / 2
}
