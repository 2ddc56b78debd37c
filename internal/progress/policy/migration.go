package policy

import "time"

const switchesPerMigration = 32

// migration spreads ranks over the CPUs. Ranks that yield to each other all look busy to
// the kernel, so they stay together on one CPU long after another has come free. Those
// that do little but switch therefore move to their own CPUs now and then.
type migration struct {
	switches     int
	counted      time.Duration // when switches was last zero
	next, period time.Duration
}

// due counts a yield, and reports whether to migrate.
func (m *migration) due(h *Host, e *Event) (due bool) {
	if e.Took >= switchTime || h.Oversubscribed {
		if m.switches++; m.switches < switchesPerMigration {
			return false
		}
		due = !h.InProcess && e.Now-m.counted < switchesPerMigration*timeSlice/2 && e.Now >= m.next
	}
	m.switches, m.counted = 0, e.Now
	return due
}

// finish backs off if the rank keeps being moved away, since the kernel then has a reason.
func (m *migration) finish(e *Event) {
	if e.Moved && e.Now < m.next+shortestPeriod+m.period {
		m.period = min(max(2*m.period, timeSlice), longestPeriod/4)
	} else {
		m.period = 0
	}
	m.next = e.Now + max(m.period, timeSlice)
}
