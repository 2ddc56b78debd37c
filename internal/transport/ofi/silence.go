package ofi

import (
	"cmp"
	"fmt"
	"time"
)

// A provider retries for ever a peer that it does not reach, and does not report an injected packet
// that is lost when a connection breaks. Both look like a peer that is stopped in a debugger. So a
// link first tells the user, and fails only after a long time.
const (
	defaultPatience = 15 * time.Second
	// failAfter times the patience is 10 minutes.
	failAfter = 40
)

// silence is a link's watch on its peer.
type silence struct {
	reached bool   // something has come from the peer, or has completed
	known   uint16 // the most packets that the peer is known to have posted before one that came
	hasGap  bool   // some of those have not come

	watching   *time.Timer
	silentAt   uint16 // the packet that was expected at the last look
	silentFor  int    // looks
	probeTimer *time.Timer
	probeDue   bool
}

func (t *Transport) patience() time.Duration { return cmp.Or(t.config.Patience, defaultPatience) }

// after calls f with the transport locked, unless the link has ended by then.
func (l *link) after(f func()) *time.Timer {
	return time.AfterFunc(l.t.patience(), func() {
		l.t.mu.Lock()
		defer l.t.unlock()
		if l.err == nil {
			f()
		}
	})
}

// probeLater follows an injected packet with an acknowledgement, whose number shows the peer if that is missing.
func (l *link) probeLater() {
	if l.probeTimer == nil {
		l.probeTimer = l.after(func() {
			l.probeTimer, l.probeDue = nil, l.posted != l.acknowledged
			l.push()
		})
	}
}

// onGap notes that the packets before number have been posted, though some have not come.
func (l *link) onGap(number uint16) {
	if !l.missing() || number-l.expected > l.known-l.expected {
		l.known, l.hasGap = number, true
	}
	l.watch()
}

func (l *link) missing() bool {
	l.hasGap = l.hasGap && l.known != l.expected && l.known-l.expected <= window
	return l.hasGap
}

// watch looks at the link from time to time, for as long as it waits for its peer.
func (l *link) watch() {
	if l.watching == nil && (!l.reached || l.missing()) {
		l.silentAt, l.watching = l.expected, l.after(l.look)
	}
}

func (l *link) look() {
	t := l.t
	if l.watching, l.silentFor = nil, l.silentFor+1; l.expected != l.silentAt || l.reached && !l.missing() {
		l.silentFor = 0
	}
	what := "an answer"
	if l.reached {
		what = "a missing packet"
	}
	switch l.silentFor {
	case 1:
		t.noticeOnce(&t.toldSilent, "has waited %v for %s from rank %d over %v; that rank is stopped, or the network has failed",
			t.patience(), what, l.peer, &t.device)
	case failAfter:
		l.fail(fmt.Errorf("%s has not come over %v in %v", what, &t.device, failAfter*t.patience()))
		return
	}
	l.watch()
}

func (l *link) stopTimers() {
	for _, timer := range []*time.Timer{l.watching, l.probeTimer} {
		if timer != nil {
			timer.Stop()
		}
	}
}
