package launch

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/observe/diagnose"
	"github.com/covey-mpi/covey/internal/observe/diagnose/ps"
)

// replyTimeout is how long to wait for a rank that may be stopped.
const replyTimeout = diagnose.ReplyTimeout

// stacksTimeout also lets a rank look at some hundred thousand goroutines.
const stacksTimeout = 3 * replyTimeout

// defaultStates are shown for ranks that give no status of their own.
var defaultStates = map[plan.State]diagnose.State{
	plan.Mapped: "starting", plan.Starting: "starting", plan.Running: "not in MPI", plan.Joined: diagnose.NoAnswer,
	plan.Finalized: diagnose.Finalised, plan.Exited: "exited", plan.Ended: "exited",
}

// collectStatus asks ranks for their status, and calls done on the loop when all have
// answered or, unless it is zero, the limit has passed.
func (l *launcher) collectStatus(ranks []*rank, depth diagnose.Depth, limit time.Duration, done func([]diagnose.Status)) {
	statuses := make([]diagnose.Status, len(ranks))
	for i, r := range ranks {
		s := &statuses[i]
		s.Rank, s.State, s.Spawn, s.Host, s.PID = r.Rank, defaultStates[r.State], r.job.Number, r.Host.Name, r.PID
	}
	l.requestAll(ranks, control.TagStatus, []byte{byte(depth)}, limit, func(i int, data []byte, err error) {
		if s, state := &statuses[i], ranks[i].State; err != nil || json.Unmarshal(data, s) != nil {
			if state == plan.Joined { // It has begun to join, and does not answer yet.
				state = plan.Starting
			}
			s.State, s.Stuck = defaultStates[state], false
		}
	}, func() { done(slices.Clone(statuses)) })
}

// showRanks prints what each rank is doing, if any has begun MPI, and then calls next.
func (l *launcher) showRanks(next func()) {
	if !slices.ContainsFunc(l.live(), func(r *rank) bool { return r.hasControl }) {
		next()
		return
	}
	l.collectStatus(l.live(), diagnose.Full, replyTimeout, func(ranks []diagnose.Status) {
		l.note("the time is up, and this is what the ranks were doing:\n%s", diagnose.Table(ranks))
		next()
	})
}

// setJobID records the id by which other jobs know a rank's job.
func (l *launcher) setJobID(from *rank, data []byte, _ func([]byte, error)) {
	if len(data) == 8 {
		l.jobsByID[binary.LittleEndian.Uint64(data)] = from.job
	}
}

// An observer gives other goroutines access to the launcher, for deadlock detection and "covey
// ps". Once the job is over, its methods return zero values.
type observer struct {
	*launcher
	over  chan struct{}
	since time.Time
}

// observe starts to watch for deadlocks and to answer "covey ps".
func (l *launcher) observe() (stop func()) {
	o := observer{l, make(chan struct{}), time.Now()}
	go diagnose.NewWatcher(o, &l.spec.Settings).Run(o.over)
	stopServing := ps.Serve(o.describe)
	return func() {
		close(o.over)
		stopServing()
	}
}

// onLoop has the loop call f, and returns what f, now or later, gives to answer.
func onLoop[T any](o observer, f func(answer func(T))) (result T) {
	answered := make(chan T, 1)
	o.post(func() { f(func(value T) { answered <- value }) })
	select {
	case result = <-answered:
	case <-o.over:
	}
	return result
}

// request asks those that have not exited, of the ranks that choose returns on the loop.
func (o observer) request(depth diagnose.Depth, choose func() []*rank) []diagnose.Status {
	return onLoop(o, func(answer func([]diagnose.Status)) {
		ranks := slices.DeleteFunc(choose(), func(r *rank) bool { return r.State >= plan.Exited || o.failed })
		o.collectStatus(ranks, depth, 0, answer)
	})
}

func (o observer) Ask(spawn, number int) diagnose.Status {
	choose := func() []*rank {
		if uint(spawn) >= uint(len(o.jobs)) || uint(number) >= uint(len(o.jobs[spawn].ranks)) { // A rank has said them.
			return nil
		}
		return []*rank{o.jobs[spawn].ranks[number]}
	}
	if found := o.request(diagnose.Brief, choose); len(found) > 0 {
		return found[0]
	}
	return diagnose.Status{Stuck: true} // It is gone, so it is not what keeps the job going.
}

func (o observer) AskAll(depth diagnose.Depth) []diagnose.Status { return o.request(depth, o.live) }

func (o observer) Ended(id uint64) bool {
	return onLoop(o, func(answer func(bool)) { answer(o.jobsByID[id] != nil && o.jobsByID[id].State == plan.Ended) })
}

func (o observer) Notice(text string) { o.post(func() { o.note("%s", text) }) }

func (o observer) End(text string) {
	o.post(func() {
		if o.stopping() { // The last line is then the signal's.
			o.note("%s", text)
		}
		o.fail(1, "%s", text)
	})
}

func (o observer) describe(depth diagnose.Depth) ps.Job {
	return onLoop(o, func(answer func(ps.Job)) {
		j := ps.Job{Number: os.Getpid(), Age: time.Since(o.since), Size: len(o.ranks), Hosts: len(o.cluster.Hosts), Command: o.spec.Programs[0].Argv}
		if depth == diagnose.Brief {
			answer(j)
			return
		}
		limit := replyTimeout
		if depth == diagnose.Stacks {
			limit = stacksTimeout
		}
		o.collectStatus(o.live(), depth, limit, func(ranks []diagnose.Status) {
			j.Ranks = ranks
			answer(j)
		})
	})
}
