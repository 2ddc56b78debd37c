package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/covey-mpi/covey/internal/settings"
)

const (
	// interval separates the snapshots.
	interval = 500 * time.Millisecond
	// noticeAfter is how long a job is stalled before the user is told.
	noticeAfter = 2 * time.Second
	// selectGrace puts off the notice if a main function may be waiting for a time-out.
	selectGrace = 30 * time.Second
	// After the notice, snapshots are taken less often.
	lateInterval = 5 * time.Second
)

// A Job is what a [Watcher] watches.
type Job interface {
	// Ask returns the status of one rank, however long that takes.
	Ask(spawn, rank int) Status
	// AskAll returns that of each rank that is alive, in order. It may end the list with one that
	// is not stuck.
	AskAll(Depth) []Status
	// Ended reports whether a job was started by this launcher, and is over.
	Ended(job uint64) bool
	// Notice tells the user something.
	Notice(text string)
	// End ends the job as a failure, with a cause.
	End(text string)
}

// A Watcher detects that a job can make no progress.
//
// A job is stalled if two snapshots in a row show every rank stuck with the same count of
// moves, and as many frames received as sent. At some moment between the two, all ranks were
// then waiting and nothing was in flight. No clock is involved, so neither a slow network nor
// a stopped process can cause a false report.
//
// Until then it asks only the last rank that it found active. So a healthy job of any size
// pays two small messages a second.
type Watcher struct {
	job      Job
	settings *settings.Settings

	lastActive  *Status
	last        []Status      // the latest snapshot, if all were stuck in it
	stalledFor  time.Duration // for how long the snapshots have agreed
	hopelessFor time.Duration // for how much of that no rank has been expecting anything
	notified    bool          // of this stall
	// longestStall has, for each report, the longest such stall that ended by itself.
	longestStall map[string]time.Duration
	report       string
}

// NewWatcher returns a watcher of a job.
func NewWatcher(job Job, s *settings.Settings) *Watcher {
	return &Watcher{job: job, settings: s, longestStall: map[string]time.Duration{}}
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
		if w.check(pause) {
			return
		}
	}
}

func (w *Watcher) pause() time.Duration {
	switch {
	case w.settings.Check:
		return max(min(interval, w.settings.CheckGrace/4), time.Millisecond)
	case w.notified:
		return lateInterval
	}
	return interval
}

// check takes a snapshot, elapsed after the last, and reports whether it ended the job.
func (w *Watcher) check(elapsed time.Duration) bool {
	if w.lastActive != nil && !w.job.Ask(w.lastActive.Spawn, w.lastActive.Rank).Stuck {
		return false
	}
	depth := Brief
	if w.last != nil {
		depth = Full
	}
	ranks := w.job.AskAll(depth)
	w.lastActive = nil
	if i := slices.IndexFunc(ranks, func(s Status) bool { return !s.Stuck }); i >= 0 {
		w.lastActive = &ranks[i]
		w.moved(nil)
		return false
	}
	if !slices.EqualFunc(ranks, w.last, func(a, b Status) bool { return a.Process == b.Process && a.Moves == b.Moves }) {
		w.moved(ranks)
		return false
	}
	s := newSnapshot(ranks)
	if !s.quiescent(w.job.Ended) {
		return false
	}
	w.stalledFor += elapsed
	if w.hopelessFor += elapsed; s.expecting() {
		w.hopelessFor = 0
	}
	return w.diagnose(s)
}

// moved ends a stall, if there was one.
func (w *Watcher) moved(snapshot []Status) {
	if w.notified {
		w.longestStall[w.report] = w.stalledFor
	}
	w.last, w.stalledFor, w.hopelessFor, w.notified = snapshot, 0, 0, false
}

func (w *Watcher) diagnose(s *snapshot) (ended bool) {
	w.report = s.report()
	stalledFor := w.stalledFor
	if slices.ContainsFunc(s.ranks, func(r Status) bool { return r.Supervised }) {
		stalledFor -= selectGrace
	}
	switch check, grace := w.settings.Check, w.settings.CheckGrace; {
	case s.certain():
		w.job.End("deadlock: no rank can go on\n" + w.report)
		return true
	case check && !s.expecting() && w.hopelessFor >= grace:
		text := fmt.Sprintf("no progress for %v, so the job is ended", grace)
		if !w.notified {
			text += "\n" + w.report
		}
		w.job.End(text)
		return true
	case !w.notified && stalledFor >= max(noticeAfter, 4*w.longestStall[w.report]):
		w.notified = true
		hope := "A thread or goroutine may yet act"
		if s.expecting() {
			hope = "A timer, signal or connection may yet wake a rank"
		}
		w.job.Notice("no progress: every rank waits, and no message is on its way\n" + w.report + "\n  " + hope + ", so the job goes on.")
	}
	return false
}

// A snapshot is the statuses of all ranks, each of them stuck.
type snapshot struct {
	ranks       []Status
	byID        map[Process]*Status
	jobs        map[uint64]int // the Spawn of each
	unfinalised int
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

func newSnapshot(ranks []Status) *snapshot {
	s := &snapshot{ranks: ranks, byID: map[Process]*Status{}, jobs: map[uint64]int{}, absent: map[commKey][]Process{}}
	type membership struct {
		commKey
		Process
	}
	present, members := map[membership]bool{}, map[commKey][]Span{}
	for i := range ranks {
		r := &ranks[i]
		s.byID[r.Process], s.jobs[r.Job] = r, r.Spawn
		if r.State != Finalised {
			s.unfinalised++
		}
		for _, op := range r.operations() {
			if key := op.Comm.key(); key != (commKey{}) {
				present[membership{key, r.Process}], members[key] = true, op.Comm.Members
			}
		}
	}
	for key, spans := range members {
		for _, span := range spans {
			for p := span.Process; p.Rank < span.Rank+span.Count; p.Rank++ {
				if !present[membership{key, p}] {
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

// quiescent reports whether some rank waits, and no message can arrive: none is in flight, and
// every connected job is in the snapshot or has ended.
func (s *snapshot) quiescent(ended func(job uint64) bool) bool {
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

func (s *snapshot) expecting() bool {
	return slices.ContainsFunc(s.ranks, func(r Status) bool { return r.Expecting })
}

// certain reports whether the job can never finish.
func (s *snapshot) certain() bool {
	all := true
	for _, r := range s.ranks {
		for job := range r.Flow {
			if _, seen := s.jobs[job]; !seen {
				return false // Frames in flight from a job that has ended cannot be counted.
			}
		}
		all = all && r.Certain
	}
	return all || slices.ContainsFunc(s.ranks, s.waitsOnFinalised)
}

// waitsOnFinalised reports whether every thread of a rank is in a call that needs a finalised
// peer.
func (s *snapshot) waitsOnFinalised(r Status) bool {
	return r.Alone && len(r.Waits) > 0 && !slices.ContainsFunc(r.Waits, func(w Wait) bool {
		return len(w.Operations) != 1 || !s.needsFinalisedPeer(w.Operations[0])
	})
}

// DoneCall is the call of a [Wait] that stands for a goroutine's receive from a channel.
const DoneCall = "Request.Done"

func (s *snapshot) needsFinalisedPeer(op Operation) bool {
	if op.Kind == Collective {
		absent := s.absent[op.Comm.key()]
		return len(absent) > 0 && !slices.ContainsFunc(absent, func(p Process) bool { return !s.finalised(p) })
	}
	if op.Kind == Receive && op.Peer.Rank == Any {
		return len(s.ranks) > 1 && s.unfinalised == 1
	}
	return (op.Kind == Send || op.Kind == Receive) && s.finalised(op.Peer)
}

func (s *snapshot) finalised(p Process) bool {
	r := s.byID[p]
	return r != nil && r.State == Finalised
}
