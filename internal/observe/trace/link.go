package trace

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap/control"
	"github.com/covey-mpi/covey/internal/observe/place"
)

const (
	// period is the time between batches, and so the most that is lost if the rank
	// is killed. It grows by as much for each ranksPerPeriod, to spare the launcher.
	period         = 200 * time.Millisecond
	ranksPerPeriod = 64
	// firstPings give the launcher a good reading of the clock before any event.
	firstPings = 16
)

// A Launcher is the other end of a rank's control channel.
type Launcher interface {
	Send(tag control.Tag, data []byte) error
	Call(tag control.Tag, data []byte) ([]byte, error)
}

// A link is a recorder's way to the launcher.
type link struct {
	launcher Launcher
	due      chan struct{}
	lastPing Ping // guarded by Recorder.mu

	sending sync.Mutex // keeps the batches in order
	closed  bool
	spare   []byte
}

// New returns the recorder of a rank in a job of the given size.
func New(launcher Launcher, ranks int) (*Recorder, error) {
	r := &Recorder{
		link: link{launcher: launcher, due: make(chan struct{}, 1)}, ranks: ranks, binWidth: BinWidth(ranks),
		lanes: map[uint64]*lane{}, sites: map[place.Site]int64{{}: noSite}, stacks: map[stack]int64{},
	}
	for route := range r.summary.Traffic {
		r.summary.Traffic[route] = Traffic{map[int]int64{}, map[int]int64{}, map[int]int64{}}
	}
	for range firstPings {
		if err := r.ping(); err != nil {
			return nil, err
		}
	}
	r.summary.Start = Now()
	return r, nil
}

// Run sends batches until the recorder is closed.
func (r *Recorder) Run() {
	tick := time.NewTicker(period * time.Duration(1+r.ranks/ranksPerPeriod))
	defer tick.Stop()
	for r.deliver() {
		select {
		case <-tick.C:
		case <-r.due:
		}
	}
}

func (l *link) requestSend() {
	select {
	case l.due <- struct{}{}:
	default:
	}
}

// deliver sends a batch, waits until the launcher has dealt with it, and reports
// whether there can be more.
func (r *Recorder) deliver() bool { return r.send(false) && r.ping() == nil }

// Flush sends what there is, for a rank that may be about to die. It does nothing if r is nil.
func (r *Recorder) Flush() {
	if r != nil {
		r.send(false)
	}
}

// Stop sends a last batch, in which the calls under way stay open. It does nothing if r is nil.
func (r *Recorder) Stop() {
	if r != nil {
		r.send(false)
		r.sending.Lock()
		defer r.sending.Unlock()
		r.closed = true
	}
}

// Close ends the goroutine's call, if any, and sends the last batch. It does nothing if r is nil.
func (r *Recorder) Close() {
	if r != nil {
		r.leave()
		r.send(true)
		r.requestSend()
	}
}

func (r *Recorder) send(last bool) bool {
	r.sending.Lock()
	defer r.sending.Unlock()
	summary, sites, events := r.take(r.spare[:0])
	if r.spare = events; r.closed {
		return false
	}
	b := Batch{Summary: summary}
	b.Finished, r.closed = last, last
	for _, site := range sites {
		b.Places = append(b.Places, site.Place())
	}
	if r.launcher.Send(control.TagTrace, b.encode(events)) != nil {
		r.closed = true // Later batches would refer to this one's places.
	}
	return !r.closed
}

// take returns the figures of this moment, and what is new. Later events go into room.
func (r *Recorder) take(room []byte) (s Summary, sites []place.Site, events []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s = r.summary
	s.Now, s.Totals = Now(), slices.Clone(s.Totals)
	if r.open > 0 {
		s.Inside += s.Now - r.since
	}
	for route, t := range s.Traffic {
		s.Traffic[route] = Traffic{maps.Clone(t.Sizes), maps.Clone(t.To), maps.Clone(t.From)}
	}
	for _, l := range r.allLanes {
		if r.endPolls(l); l.busy && l.call.Site != noSite {
			l.call.Duration = s.Now - l.call.Time
			s.Open = append(s.Open, l.call)
		}
	}
	sites, events = r.unnamed, r.events
	r.unnamed, r.events = nil, room
	return s, sites, events
}

func (r *Recorder) ping() error {
	r.mu.Lock()
	ping := r.lastPing
	r.mu.Unlock()
	ping.Sent = Now()
	question, _ := json.Marshal(ping) // plain fields cannot fail
	answer, err := r.launcher.Call(control.TagPing, question)
	heard := Now()
	var pong Pong
	if err == nil {
		err = json.Unmarshal(answer, &pong)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastPing, r.wantEvents = Ping{Answered: pong.Sent, Heard: heard}, pong.WantEvents
	return err
}
