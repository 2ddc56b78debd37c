package progress

import (
	"slices"
	"time"
)

// A wait may need a process that has finished its program. Finding that out costs frames,
// so only a wait that has lasted a while is examined, and then ever less often.
const (
	firstExamination = 20 * time.Millisecond
	// hurriedExamination takes its place once some process is known to have finished.
	hurriedExamination = 100 * time.Microsecond
	rarestExamination  = time.Second
	// contextsTurn is how long a wait with a context of its own is left for that to end.
	contextsTurn = 2 * time.Second
)

// stalls is the state of the examinations.
type stalls struct {
	first     time.Duration // zero while there are none
	timer     *time.Timer
	due       time.Duration // when the timer fires, or zero
	examining bool
}

// ExamineStalls has waits fail from now on if they need a process that has finished.
func (l Locked) ExamineStalls() { l.w.stalls.first = firstExamination }

// Reexamine says that another process has finished.
func (l Locked) Reexamine() {
	w := l.w
	w.stalls.first = hurriedExamination
	for t := w.waiting.lastParked; t != nil; t = t.prev {
		w.examineIn(t, hurriedExamination)
	}
}

// Stalled reports whether this poll is an examination. A task that waits for a process, other
// than by a request, should then ask whether that has finished.
func (l Locked) Stalled() bool { return l.w.stalls.examining }

func (w *Worker) examineIn(t *waiter, delay time.Duration) {
	t.examineAt = now() + delay
	w.examineBy(t.examineAt)
}

func (w *Worker) examineBy(at time.Duration) {
	if s := &w.stalls; s.due == 0 || at < s.due {
		s.due = at
		s.timer.Reset(at - now())
	}
}

func (w *Worker) onStallTimer() {
	w.stalls.due = 0
	var due []*waiter
	for t := w.waiting.lastParked; t != nil; t = t.prev {
		if t.examineAt > now() {
			w.examineBy(t.examineAt)
			continue
		}
		due = append(due, t)
		w.examineIn(t, min(max((now()-t.since)/2, firstExamination), rarestExamination))
	}
	if len(due) == 0 || w.stopped != nil {
		return
	}
	for _, t := range due {
		if !t.hasContext || now()-t.since >= contextsTurn {
			w.examineWaiter(t)
		}
	}
	w.examineTasks()
}

// examineWaiter fails a wait that cannot be satisfied. One for any of several requests may
// well include some that never complete.
func (w *Worker) examineWaiter(t *waiter) {
	pending, causes := t.pending(), map[*Operation]error{}
	for _, op := range pending {
		if len(pending)-len(causes) < t.need {
			break
		}
		if cause := w.device.Hopeless(op); cause != nil {
			causes[op] = cause
		}
	}
	if len(causes) == 0 || len(pending)-len(causes) >= t.need {
		return
	}
	for op, cause := range causes {
		op.unwanted = true // A wait for any of them reports only one.
		w.device.Cancel(op, cause)
	}
	Locked{w}.NoteChange()
}

// examineTasks fails the tasks that need a process that has finished, whoever waits for them.
func (w *Worker) examineTasks() {
	if len(w.tasks)+w.blocked == 0 {
		return
	}
	l, changed := Locked{w}, false
	for op := range w.inUse() {
		if op.waiter == nil && !op.Ready() && !op.hasCallback() && !w.device.Programs(op) {
			if cause := w.device.Hopeless(op.adopt()); cause != nil {
				w.device.Cancel(op, cause)
				changed = true
			}
		}
	}
	w.tasksWrites.Follow()
	w.stalls.examining = true
	changed = l.AsBackground(w.advanceTasks) || changed
	if w.stalls.examining = false; changed {
		l.NoteChange()
	}
}

// pending returns the operations that t still waits for.
func (t *waiter) pending() []*Operation {
	return slices.DeleteFunc(slices.Clone(t.operations), func(op *Operation) bool {
		return op.waiter != t && !slices.Contains(op.others, t)
	})
}
