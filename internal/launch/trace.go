package launch

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/launch/oob"
	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/launch/profile"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// A traceWriter writes the files of --trace and --report. It has a goroutine of its own,
// so that a slow disk holds up the ranks and not the loop.
type traceWriter struct {
	files *profile.Files
	work  *oob.Queue[func()] // nil ends it
	done  chan struct{}
}

var errNotTracing = errors.New("the launcher was not given --trace or --report")

// openTraceWriter creates the files that the user asked for, if any.
func (l *launcher) openTraceWriter(first *plan.Job) error {
	s := &l.spec.Settings
	if s.Trace == "" && s.Report == "" {
		return nil
	}
	files, err := profile.Create(s.Trace, s.Report, first)
	if err != nil {
		return err
	}
	l.traceWriter = &traceWriter{files, oob.NewQueue[func()](), make(chan struct{})}
	go l.traceWriter.run()
	return nil
}

func (s *traceWriter) run() {
	defer close(s.done)
	for range s.work.Ready() {
		f := s.work.Take()
		if f == nil {
			return
		}
		f()
	}
}

func (l *launcher) takeBatch(from *rank, data []byte, _ func([]byte, error)) {
	if s := l.traceWriter; s != nil {
		s.work.Put(func() { s.files.Add(from.Process, data) }, false)
	}
}

func (l *launcher) answerPing(from *rank, data []byte, reply func([]byte, error)) {
	s, arrived := l.traceWriter, trace.Now()
	var ping trace.Ping
	if err := json.Unmarshal(data, &ping); err != nil || s == nil {
		reply(nil, cmp.Or(err, errNotTracing))
		return
	}
	s.work.Put(func() {
		s.files.Compare(from.Host, ping, arrived)
		want := s.files.WantEvents()
		l.post(func() { reply(json.Marshal(trace.Pong{Sent: trace.Now(), WantEvents: want})) })
	}, false)
}

// saveTraces has the ranks send what they have recorded, and then calls next.
func (l *launcher) saveTraces(next func()) {
	if l.traceWriter == nil {
		next()
		return
	}
	l.requestAll(l.live(), control.TagTrace, nil, replyTimeout, func(int, []byte, error) {}, next)
}

// closeTraceWriter completes the files, once all ranks have ended.
func (l *launcher) closeTraceWriter() {
	s := l.traceWriter
	if s == nil {
		return
	}
	cause := cmp.Or(l.abortCause, l.lostPeerCause, l.lateFailure, &exitResult{}).cause
	var remarks []string
	var err error
	s.work.Put(func() { remarks, err = s.files.Close(cause) }, false)
	s.work.Put(nil, false)
	if !l.awaitOutput(s.done) {
		return
	}
	for _, remark := range remarks {
		l.note("%s", remark)
	}
	if err != nil && cause == "" {
		l.lateFailure = &exitResult{code: 1, cause: err.Error()}
	} else if err != nil {
		l.note("%v", err)
	}
}
