package job

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport/tcp"
)

// Abort ends the whole job with an exit code. It does not return: for an
// in-process rank it ends the calling goroutine.
func (j *Job) Abort(code int, cause string) {
	if j.party != nil {
		j.Interrupt(fmt.Errorf("rank %d aborted with code %d: %s", j.Engine.Self(), code, cause))
		runtime.Goexit()
	}
	switch {
	case j.ending.Swap(true):
		select {}
	case j.Control != nil:
		j.recorder.Flush()
		j.Control.Abort(code, cause)
	default:
		j.abortUnaided(code, fmt.Sprintf("rank %d aborted: %s", j.Engine.Self(), cause))
	}
	Exit(code)
}

// Exit ends the process, with a status that is zero only if code is.
func Exit(code int) { os.Exit(control.ExitStatus(code)) }

// abortUnaided ends a job whose launcher, if any, has no way to hear the cause.
func (j *Job) abortUnaided(code int, cause string) {
	fmt.Fprintln(os.Stderr, "covey:", cause)
	if j.Launcher != nil {
		j.Launcher.Abort(control.ExitStatus(code))
	}
}

// blameDelay lets a foreign launcher report a rank's own failure before its
// peers report that they have lost it.
const blameDelay = time.Second

// lose takes charge when the connection to one of the job's ranks fails, and reports
// whether it does. Without --survive, it ends the job.
// Failing the calls would not do: there may be none, and their
// errors would race with the real cause.
func (j *Job) lose(peer group.Proc, cause error) bool {
	expected := j.leaving.Load() && errors.Is(cause, tcp.ErrClosed)
	if expected || j.Launcher == nil || int(peer) >= j.contact.size {
		return false
	}
	if j.Control != nil && j.contact.settings.Survive {
		j.awaitVerdict(peer, cause)
	} else if !j.ending.Swap(true) {
		go j.blame(fmt.Sprintf("lost rank %d: %v", peer, cause))
	}
	return true
}

func (j *Job) blame(cause string) {
	if j.Control != nil {
		j.recorder.Flush()
		j.Control.Lost(cause)
	} else {
		time.Sleep(blameDelay)
		j.abortUnaided(1, fmt.Sprintf("rank %d %s", j.contact.self.Rank, cause))
	}
	os.Exit(1)
}
