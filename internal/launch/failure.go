package launch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/launch/plan"
)

const (
	// lastWords is how long the others run on after a failure. When all ranks
	// meet the same trouble, it is often rank 0 alone that explains it.
	lastWords = 50 * time.Millisecond
	// blameTime is how long a lost peer has to turn up as the real failure.
	blameTime = time.Second
	// slowEnd is how long a job may take to end before the user hears why it does.
	slowEnd = 1500 * time.Millisecond
	// killTime is how long killed ranks have to be reported gone.
	killTime = 3 * time.Second
	// codeTimeout is the exit code of a job that ran out of time, as from timeout(1).
	codeTimeout = 124
	// causeUnread ends a job as SIGPIPE ends other programs.
	causeUnread = "nobody reads the job's output any more"
)

// A verdict is how a launch turns out.
type verdict struct {
	code  int
	cause string
	rank  *rank
}

// ending is the launcher's state on the way to its exit code.
type ending struct {
	decided     *verdict // why the job is being ended
	decidedAt   time.Time
	suspected   *verdict  // a lost peer, unless that peer fails by itself
	late        *verdict  // the lowest rank that failed after finalising
	survived    *verdict  // the first death under --survive
	succeeded   bool      // some rank exited well
	interrupted bool      // the launcher was told to end
	graceEnd    time.Time // and waits for a slow reader until then
}

// fail ends the job, unless it is ending already. The cause is printed last.
// The children of ranks that have exited may be writing logs, and get no SIGTERM.
func (l *launcher) fail(code int, format string, args ...any) {
	if l.decide(code, fmt.Sprintf(format, args...)) {
		l.after(lastWords, func() { l.terminate(oob.RunningProcs, "SIGTERM", l.spec.FailureGrace) })
	}
}

// decide reports whether this is the first reason to end the job.
func (l *launcher) decide(code int, cause string) bool {
	if l.decided != nil {
		return false
	}
	l.decided, l.decidedAt = &verdict{code: code, cause: cause}, time.Now()
	headline, _, _ := strings.Cut(cause, "\n")
	time.AfterFunc(slowEnd, func() {
		l.console.Interject("covey: " + headline + "; waiting for the ranks and their output (Ctrl-C stops waiting)")
	})
	for _, r := range l.live() {
		if r.State == plan.Mapped {
			l.remove(r)
		}
	}
	return true
}

// terminate signals some ranks, and kills all that outlast the grace.
func (l *launcher) terminate(procs int32, signal string, grace time.Duration) {
	l.saveTraces(func() {
		l.send(oob.Everyone, oob.Signal, procs, []byte(signal))
		l.signalAll("SIGCONT")
		l.after(grace, l.kill)
	})
}

func (l *launcher) kill() {
	l.signalAll("SIGKILL")
	l.after(killTime, func() {
		for _, r := range l.live() {
			if r.State < plan.Exited {
				l.note("%v (pid %d) has not answered SIGKILL", r, r.PID)
			}
			if r.State < plan.Exited || l.interrupted { // a reader that has stopped must not keep us
				l.remove(r)
			}
		}
	})
}

func (l *launcher) signalAll(signal string) {
	l.send(oob.Everyone, oob.Signal, oob.AllProcs, []byte(signal))
}

func (l *launcher) timeOut() {
	if l.decide(codeTimeout, fmt.Sprintf("the job timed out after %v", l.spec.Settings.Timeout)) {
		l.showRanks(func() { l.terminate(oob.AllProcs, "SIGTERM", l.spec.Settings.Grace) })
	}
}

// writeFailure is the verdict on a job whose output cannot be written.
func writeFailure(err error) *verdict {
	if errors.Is(err, syscall.EPIPE) {
		return &verdict{code: 128 + int(syscall.SIGPIPE), cause: causeUnread}
	}
	return &verdict{code: 1, cause: "cannot write the job's output: " + err.Error()}
}

// lastLine is what the user is told of a verdict. A pipe into head is no news.
func (v *verdict) lastLine() string {
	if v.cause == "" || v.cause == causeUnread {
		return ""
	}
	return "covey: " + v.cause
}

func (l *launcher) aborted(r *rank, code int, cause string) {
	text := fmt.Sprintf("%v aborted the job with code %d", r, code)
	if cause != "" {
		text += ": " + strings.TrimRight(cause, "\n")
	}
	l.fail(control.ExitStatus(code), "%s", text)
}

// lostPeer holds back a rank's complaint, since the peer's own failure is the better cause.
func (l *launcher) lostPeer(r *rank, cause string) {
	if l.suspected == nil {
		l.suspected = &verdict{code: 1, cause: fmt.Sprintf("%v: %s", r, cause)}
		l.after(blameTime, func() { l.fail(1, "%s", l.suspected.cause) })
	}
	r.leave() // its exit is no news
}

func (l *launcher) exited(r *rank, code int, signal string) {
	was := r.State
	r.leave()
	cause := fmt.Sprintf("%v exited with code %d", r, code)
	if signal != "" {
		cause = fmt.Sprintf("%v was killed by %s", r, signal)
	}
	switch {
	case was == plan.Exited || r.job.State == plan.Exited:
	case code != 0 && was == plan.Finalized:
		// Nobody waits for it, and the others may still be saving their results.
		if l.late == nil || plan.Compare(r.Process, l.late.rank.Process) < 0 {
			l.late = &verdict{code, cause, r}
		}
	case code != 0:
		l.died(r, code, cause)
	case was == plan.Joined:
		l.died(r, 1, fmt.Sprintf("%v exited without finalising MPI", r))
	case was == plan.Finalized:
		l.succeeded = true
	case l.spec.Settings.Survive && r.job.joined:
		l.died(r, 1, absence(r))
	default:
		l.succeeded = l.succeeded || !r.job.joined
		r.job.absent = append(r.job.absent, r)
		l.checkAbsent(r.job)
	}
}

// checkAbsent finds that ranks wait for one that never began MPI. A job in
// which none does is fine.
func (l *launcher) checkAbsent(j *job) {
	if j.joined {
		for _, r := range j.absent {
			l.died(r, 1, absence(r))
		}
		j.absent = nil
	}
}

func absence(r *rank) string {
	return fmt.Sprintf("%v exited before it joined the job, and the others wait for it", r)
}

// died ends the job or, under --survive, tells the others.
func (l *launcher) died(r *rank, code int, cause string) {
	if !l.spec.Settings.Survive || l.decided != nil {
		l.fail(code, "%s", cause)
		return
	}
	l.note("%s; the job goes on", cause)
	l.survived = cmp.Or(l.survived, &verdict{code: code, cause: "no rank survived"})
	notice, _ := json.Marshal(control.Failure{Job: r.job.name, Rank: r.Rank, Cause: cause}) // plain fields cannot fail
	for _, other := range l.live() {
		l.tell(other, control.TagFailed, notice)
	}
	r.job.pmi.Leave(r.Rank)
}

// abandon gives up a job that cannot start. Only a spawned job fails alone.
func (l *launcher) abandon(j *job, code int, cause string) {
	if j.outcome == nil {
		l.fail(code, "%s", cause)
		return
	}
	if j.State >= plan.Running {
		return
	}
	j.State = plan.Exited
	j.outcome(errors.New(cause))
	for _, r := range j.ranks {
		if r.State == plan.Mapped {
			l.remove(r)
		} else {
			l.sendTo(r, oob.Signal, []byte("SIGKILL"))
		}
	}
}

func (l *launcher) hostLost(h *plan.Host, why string) {
	cause := fmt.Sprintf("lost host %s: %s", h.Name, why)
	if h.State < plan.Running {
		cause = fmt.Sprintf("cannot start on host %s: %s", h.Name, why)
	}
	h.State = plan.Ended
	for _, r := range l.live() {
		if r.Host != h {
			continue
		}
		was := r.State
		l.remove(r)
		if was < plan.Running {
			l.abandon(r.job, 1, cause)
		} else if was < plan.Exited && l.spec.Settings.Survive {
			l.died(r, 1, fmt.Sprintf("%v is gone: %s", r, cause))
		} else { // even if it had exited, some of its output is missing
			l.fail(1, "%s", cause)
		}
	}
	if l.decided == nil {
		l.startListener()
	}
}

// finish stops the agents, writes what is left, and returns the exit code.
func (l *launcher) finish() int {
	l.router.Close()
	l.listener.close()
	if l.succeeded {
		l.survived = nil
	}
	v := cmp.Or(l.decided, l.suspected, l.late, l.survived, &verdict{})
	if !l.awaitOutput(l.console.Close(v.lastLine())) {
		return l.decided.code
	}
	if v.code == 0 && l.console.Err() != nil {
		if v = writeFailure(l.console.Err()); v.lastLine() != "" {
			fmt.Fprintln(l.console.Stderr, v.lastLine())
		}
	}
	return v.code
}
