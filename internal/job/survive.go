package job

import (
	"errors"
	"fmt"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/group"
)

// Under --survive only the launcher says who is dead, so that all ranks come to
// know the same, and none is taken for dead while it lives.

// verdictTime is how long the launcher has to explain a failed connection.
const verdictTime = time.Minute

func (j *Job) hearOfDeaths() {
	if j.Control == nil || !j.contact.settings.Survive {
		return
	}
	j.Control.OnFailure(func(f control.Failure) {
		proc := j.Engine.Resolve(engine.Identity{Job: digest(j.tokenOf(f.Job)), Rank: int32(f.Rank)})
		j.Engine.Bury(proc, errors.New(f.Cause))
	})
}

// awaitVerdict ends the job if a peer whose connection has failed turns out to live.
func (j *Job) awaitVerdict(peer group.Proc, cause error) {
	time.AfterFunc(verdictTime, func() {
		var lost error
		j.Engine.Do(func(l engine.Locked) { lost = l.Lost(peer) })
		if lost == nil && !j.ending.Swap(true) {
			j.blame(fmt.Sprintf("lost rank %d, which is not known to be dead: %v", peer, cause))
		}
	})
}
