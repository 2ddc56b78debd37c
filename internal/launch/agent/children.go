package agent

import (
	"fmt"
	"time"

	"github.com/covey-mpi/covey/internal/launch/child"
)

const (
	// linger is how long the children of a rank that was killed may keep its output open.
	linger = 500 * time.Millisecond
	// maxPoll is the longest time between looks at a rank's children, which are not ours to wait for.
	maxPoll = 20 * time.Millisecond
)

// awaitChildren gives a rank's children the grace period to finish, as a gzip that compresses
// its output needs. It returns a warning if they have not. closed is closed once nothing holds
// the rank's output open.
func (p *process) awaitChildren(closed <-chan struct{}) (warning string) {
	grace := max(p.agent.router.Config.Settings.Grace, linger)
	deadline := time.Now().Add(grace)
	written := p.awaitOutput(closed, grace)
	if written && time.Until(deadline) < linger { // a slow reader has used up the grace
		deadline = time.Now().Add(linger)
	}
	group := child.Group{ID: p.pid}
	running := group.Running()
	for pause := time.Millisecond; running != "" && time.Now().Before(deadline); running = group.Running() {
		select {
		case <-p.killed.Done():
			return ""
		case <-time.After(pause):
			pause = min(2*pause, maxPoll)
		}
	}
	switch {
	case p.killed.Err() != nil:
	case running != "":
		return fmt.Sprintf("left %s running, which was killed after %v (see --grace)", running, grace)
	case !written:
		return fmt.Sprintf("left a process holding its output, which was closed after %v (see --grace)", grace)
	}
	return ""
}

// awaitOutput reports whether the output ends within a time. A slow reader extends that.
func (p *process) awaitOutput(closed <-chan struct{}, limit time.Duration) bool {
	for slowReader := true; slowReader; slowReader = len(p.agent.output) == cap(p.agent.output) {
		select {
		case <-closed:
			return true
		case <-p.killed.Done():
			return false
		case <-time.After(limit):
		}
	}
	return false
}
