package job

import (
	"errors"
	"fmt"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job/wireup"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// Under --survive only the launcher declares a rank failed, so that all ranks learn of the
// same failures, and no live rank is taken for dead.

// noticeTimeout is how long a failure notice may take to follow a failed connection.
const noticeTimeout = time.Minute

func (j *Job) watchFailures() {
	if j.Control == nil || !j.tcpState.settings.Survive {
		return
	}
	j.Control.OnFailure(func(f control.Failure) {
		proc := j.Engine.Resolve(protocol.Identity{Job: wireup.JobNamed(j.Control, f.Job), Rank: int32(f.Rank)})
		ulfm.MarkFailed(j.Engine, proc, errors.New(f.Cause))
		if j.ofi != nil {
			j.ofi.Abandon(proc)
		}
		if c := &j.tcpState; c.opened.Load() {
			j.Engine.Do(func(progress.Locked) { c.tcp.Abandon(proc) })
		}
	})
}

// awaitFailureNotice ends the job if a peer whose connection has failed turns out to live.
func (j *Job) awaitFailureNotice(peer group.Proc, cause error) {
	time.AfterFunc(noticeTimeout, func() {
		var lost error
		j.Engine.Do(func(l progress.Locked) { lost = j.Engine.Lost(l, peer) })
		if lost == nil && !j.aborting.Swap(true) {
			j.reportLostPeer(fmt.Sprintf("lost rank %d, which is not known to be dead: %v", peer, cause))
		}
	})
}
