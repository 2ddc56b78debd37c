package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/covey-mpi/covey/internal/settings"
)

const (
	// interval separates the surveys.
	interval = 500 * time.Millisecond
	// noticeAfter is how long a job stands still before it is told so.
	noticeAfter = 2 * time.Second
	// benefitOfDoubt is added if a main function may be waiting for a time-out,
	// since Go does not say whether a select has one.
	benefitOfDoubt = 30 * time.Second
	// A job that has been told is looked at less often.
	lateInterval = 5 * time.Second
)

// A Job is what a [Watcher] watches.
type Job interface {
	// Ask returns the status of one rank, however long that takes.
	Ask(spawn, rank int) Status
	// AskAll returns that of each rank that is alive, in order.
	AskAll(Depth) []Status
	// Ended reports whether a job was started by this launcher, and is over.
	Ended(job uint64) bool
	// Notice tells the user something.
	Notice(text string)
	// End ends the job as a failure, with a cause.
	End(text string)
}

// A Watcher finds out when a job cannot go on.
//
// A job stands still if two surveys in a row find every rank stuck with the same
// count of moves, and as many frames received as sent. For there was then a
// moment, between the two, when all ranks waited and nothing was on its way.
// No clock enters into that, so neither a slow network nor a stopped process
// can fake it.
//
// Until then it asks only one rank, the last that it found at work. So it costs
// a healthy job of any size two small messages a second.
type Watcher struct {
	job      Job
	settings *settings.Settings

	witness *Status
	last    []Status      // the latest survey, if all were stuck in it
	still   time.Duration // for how long the surveys have agreed
	told    bool          // of this standstill
	// outlasted has, for each notice, the longest such standstill that came to an end.
	outlasted map[string]time.Duration
	report    string
}

// NewWatcher returns a watcher of a job.
func NewWatcher(job Job, s *settings.Settings) *Watcher {
	return &Watcher{job: job, settings: s, outlasted: map[string]time.Duration{}}
}

// Run watches until it has ended the job or stop is closed.
func (w *Watcher) Run(stop <-chan struct{}) {
	for {
		// Time is counted in pauses, so that none passes while the job is suspended.
		pause := w.pause()
		select {
		case <-stop:
			return
		case <-time.After(pause):
		}
		if w.look(pause) {
			return
		}
	}
}

func (w *Watcher) pause() time.Duration {
	switch {
	case w.settings.Check:
		return max(min(interval, w.settings.CheckGrace/4), time.Millisecond)
	case w.told:
		return lateInterval
	}
	return interval
}

// look makes one survey, some time after the last, and reports whether it ended the job.
func (w *Watcher) look(elapsed time.Duration) bool {
	if w.witness != nil && !w.job.Ask(w.witness.Spawn, w.witness.Rank).Stuck {
		return false
	}
	depth := Brief
	if w.last != nil {
		depth = Full
	}
	ranks := w.job.AskAll(depth)
	w.witness = nil
	if i := slices.IndexFunc(ranks, func(s Status) bool { return !s.Stuck }); i >= 0 {
		w.witness = &ranks[i]
		w.moved(nil)
		return false
	}
	if !slices.EqualFunc(ranks, w.last, func(a, b Status) bool { return a.Process == b.Process && a.Moves == b.Moves }) {
		w.moved(ranks)
		return false
	}
	s := newSurvey(ranks)
	if !s.quiet(w.job.Ended) {
		return false
	}
	w.still += elapsed
	return w.judge(s)
}

// moved ends a standstill, if there was one.
func (w *Watcher) moved(survey []Status) {
	if w.told {
		w.outlasted[w.report] = w.still
	}
	w.last, w.still, w.told = survey, 0, false
}

func (w *Watcher) judge(s *survey) (ended bool) {
	w.report = s.report()
	still := w.still
	if slices.ContainsFunc(s.ranks, func(r Status) bool { return r.Supervised }) {
		still -= benefitOfDoubt
	}
	switch check, grace := w.settings.Check, w.settings.CheckGrace; {
	case s.certain():
		w.job.End("deadlock: no rank can go on\n" + w.report)
		return true
	case check && still >= grace:
		text := fmt.Sprintf("no progress for %v, so the job is ended", grace)
		if !w.told {
			text += "\n" + w.report
		}
		w.job.End(text)
		return true
	case !w.told && still >= max(noticeAfter, 4*w.outlasted[w.report]):
		w.told = true
		w.job.Notice("no progress: every rank waits, and no message is on its way\n" + w.report +
			"\n  A thread, goroutine or timer may yet act, so the job goes on.")
	}
	return false
}

// A survey is the statuses of all ranks, each of them stuck.
type survey struct {
	ranks []Status
	byID  map[Process]*Status
	jobs  map[uint64]int // the Spawn of each
	// absent has the members of a communicator that are not in a collective of it.
	absent map[commKey][]Process
}

type commKey struct {
	first Process
	id    uint32
}

func (c *Communicator) key() commKey {
	if len(c.Members) == 0 {
		return commKey{}
	}
	return commKey{c.Members[0].Process, c.ID}
}

func newSurvey(ranks []Status) *survey {
	s := &survey{ranks: ranks, byID: map[Process]*Status{}, jobs: map[uint64]int{}, absent: map[commKey][]Process{}}
	type attendance struct {
		commKey
		Process
	}
	present, members := map[attendance]bool{}, map[commKey][]Span{}
	for i := range ranks {
		r := &ranks[i]
		s.byID[r.Process], s.jobs[r.Job] = r, r.Spawn
		for _, op := range r.operations() {
			if key := op.Comm.key(); key != (commKey{}) {
				present[attendance{key, r.Process}], members[key] = true, op.Comm.Members
			}
		}
	}
	for key, spans := range members {
		for _, span := range spans {
			for p := span.Process; p.Rank < span.Rank+span.Count; p.Rank++ {
				if !present[attendance{key, p}] {
					s.absent[key] = append(s.absent[key], p)
				}
			}
		}
	}
	return s
}

func (s *Status) operations() []Operation {
	all := slices.Clone(s.Pending)
	for _, w := range s.Waits {
		all = append(all, w.Operations...)
	}
	return all
}

// quiet reports whether some rank waits, and nothing can reach any rank from
// the network or from a job that is out of sight.
func (s *survey) quiet(ended func(job uint64) bool) bool {
	var flow uint32
	waits := false
	for _, r := range s.ranks {
		waits = waits || r.State == Waiting
		for job, frames := range r.Flow {
			if _, seen := s.jobs[job]; seen {
				flow += frames
			}
		}
		for _, job := range r.Knows {
			if _, seen := s.jobs[job]; !seen && !ended(job) {
				return false
			}
		}
	}
	return waits && flow == 0
}

// certain reports whether the job can never finish.
func (s *survey) certain() bool {
	all := true
	for _, r := range s.ranks {
		for job := range r.Flow {
			if _, seen := s.jobs[job]; !seen {
				return false // The last words of an ended job cannot be counted.
			}
		}
		all = all && r.Certain
	}
	return all || slices.ContainsFunc(s.ranks, s.forsaken)
}

// forsaken reports whether all of a rank is in calls that need a finalised peer.
func (s *survey) forsaken(r Status) bool {
	return r.Alone && len(r.Waits) > 0 && !slices.ContainsFunc(r.Waits, func(w Wait) bool {
		return len(w.Operations) != 1 || w.cancellable() || !s.hopeless(w.Operations[0])
	})
}

// DoneCall is the call of a [Wait] that stands for a goroutine's receive from a channel.
const DoneCall = "Request.Done"

// cancellable reports whether a Go timer, which no census sees, may hold the request.
func (w Wait) cancellable() bool {
	call := w.Place.Call
	return call == DoneCall || strings.Contains(call, "Wait") && !strings.HasPrefix(call, "MPI_")
}

func (s *survey) hopeless(op Operation) bool {
	if op.Kind == Collective {
		absent := s.absent[op.Comm.key()]
		return len(absent) > 0 && !slices.ContainsFunc(absent, func(p Process) bool { return !s.finalised(p) })
	}
	return (op.Kind == Send || op.Kind == Receive) && s.finalised(op.Peer)
}

func (s *survey) finalised(p Process) bool {
	r := s.byID[p]
	return r != nil && r.State == Finalised
}
