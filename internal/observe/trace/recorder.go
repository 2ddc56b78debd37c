package trace

import (
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/observe/place"
)

// Bounds on the bytes of events that a rank holds.
const (
	sendAt  = 128 << 10 // they are sent in the background
	stallAt = 1 << 20   // the program waits for the launcher
	dropAt  = 3 << 20   // only a single call with very many messages gets this far
)

const (
	// ownLanes is how many goroutines or threads keep a lane. Later ones share the others.
	ownLanes = 32
	// pollGap is the longest pause within a run of unsuccessful tests.
	pollGap = 50_000
	// keptStacks bounds the cache of sites, which recursion could fill.
	keptStacks = 4096
)

// A Recorder notes what one rank does. It is safe from many goroutines, and is
// nil when tracing is off.
//
// A call is the outermost stretch between Enter and Leave on a goroutine, so each
// layer may mark its own without knowing who called it:
//
//	defer r.Span().Leave()
//
// Where nanoseconds count, a function calls itself instead, which leaves a single
// branch on the usual path:
//
//	if r.Enter() {
//		return trace.After(r, c.Send(m))
//	}
type Recorder struct {
	link
	ranks, binWidth int

	mu      sync.Mutex
	summary Summary
	since   int64 // when the number of open calls last left zero
	open    int

	lanes    map[uint64]*lane // by goroutine
	allLanes []*lane
	shared   []*lane // those that nobody holds

	sites   map[place.Site]int64
	stacks  map[stack]int64
	unnamed []place.Site

	wantEvents bool
	events     []byte
}

// noSite is the number of the library's own work, which is not recorded.
const noSite = -1

// A stack is the innermost return addresses: enough to reach the program's.
type stack [16]uintptr

// A lane is a row of the timeline.
type lane struct {
	call   Event // under way, if busy
	polls  Event // a run of unsuccessful tests that may go on, if it has a Count
	busy   bool
	futile bool
}

// Enter begins a call, and reports whether it did: that is, whether tracing is on
// and the goroutine is in no call yet. If so, the caller must Leave.
func (r *Recorder) Enter() bool { return r != nil && r.enter(place.Site{}) }

// EnterAt is Enter for a caller that knows the site.
func (r *Recorder) EnterAt(site place.Site) bool { return r != nil && r.enter(site) }

// Span is Enter, but returns nil in place of false.
func (r *Recorder) Span() *Recorder {
	if r.Enter() {
		return r
	}
	return nil
}

// Leave ends the goroutine's call. It may wait for the launcher, so the engine
// must not be locked. It does nothing if r is nil.
func (r *Recorder) Leave() {
	if r != nil {
		r.leave()
	}
}

// After calls Leave, and returns result.
func After[T any](r *Recorder, result T) T {
	r.leave()
	return result
}

func (r *Recorder) enter(site place.Site) bool {
	id := cpu.Goroutine()
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.lanes[id]
	if l == nil {
		l = r.takeLane()
		r.lanes[id] = l
	} else if l.busy {
		return false
	}
	if site == (place.Site{}) {
		l.call.Site = r.siteHere()
	} else {
		l.call.Site = r.number(site)
	}
	l.busy, l.futile, l.call.Bytes, l.call.Time = true, false, 0, Now()
	if l.call.Site != noSite {
		if r.open++; r.open == 1 {
			r.since = l.call.Time
		}
	}
	return true
}

func (r *Recorder) takeLane() *lane {
	if last := len(r.shared) - 1; last >= 0 {
		l := r.shared[last]
		r.shared = r.shared[:last]
		return l
	}
	l := &lane{call: Event{Lane: int64(len(r.allLanes)), Count: 1}}
	r.allLanes = append(r.allLanes, l)
	return l
}

// siteHere spares most calls the unwinding of place.Here, which takes ten times as
// long as following the frame pointers.
func (r *Recorder) siteHere() int64 {
	var here stack
	callers(&here)
	n, known := r.stacks[here]
	if !known {
		if n = r.number(place.Here()); len(r.stacks) == keptStacks {
			clear(r.stacks)
		}
		r.stacks[here] = n
	}
	return n
}

func (r *Recorder) number(site place.Site) int64 {
	n, known := r.sites[site]
	if !known {
		n = int64(len(r.summary.Totals))
		r.sites[site], r.unnamed, r.summary.Totals = n, append(r.unnamed, site), append(r.summary.Totals, Total{})
	}
	return n
}

func (r *Recorder) leave() {
	id := cpu.Goroutine()
	r.mu.Lock()
	if l := r.lanes[id]; l != nil && l.busy {
		if l.busy = false; l.call.Site != noSite {
			r.account(l)
		}
		if l.call.Lane >= ownLanes {
			delete(r.lanes, id)
			r.shared = append(r.shared, l)
		}
	}
	behind := len(r.events) >= stallAt
	r.mu.Unlock()
	if behind {
		r.deliver()
	}
}

// account records a call that has just returned.
func (r *Recorder) account(l *lane) {
	now, call, polls := Now(), &l.call, &l.polls
	call.Duration = now - call.Time
	if r.open--; r.open == 0 {
		r.summary.Inside += now - r.since
	}
	t := &r.summary.Totals[call.Site]
	*t = Total{t.Calls + 1, t.Time + call.Duration, max(t.Longest, call.Duration), t.Bytes + call.Bytes}

	if l.futile && polls.Count > 0 && polls.Site == call.Site && call.Time-polls.Time-polls.Duration < pollGap {
		polls.Duration = now - polls.Time
		polls.Count++
	} else if r.endPolls(l); l.futile {
		*polls = *call
	} else {
		r.emit(call)
	}
}

func (r *Recorder) endPolls(l *lane) {
	if l.polls.Count > 0 {
		r.emit(&l.polls)
		l.polls.Count = 0
	}
}

func (r *Recorder) emit(e *Event) {
	if !r.wantEvents || len(r.events) >= dropAt {
		return
	}
	events := r.events
	for _, field := range e.fields() {
		events = binary.AppendUvarint(events, uint64(*field))
	}
	if len(r.events) < sendAt && len(events) >= sendAt {
		r.requestSend()
	}
	r.events = events
}

// current returns the lane of the program's call that the goroutine is in, or nil.
func (r *Recorder) current() *lane {
	if l := r.lanes[cpu.Goroutine()]; l != nil && l.busy && l.call.Site != noSite {
		return l
	}
	return nil
}

// Futile notes that the current call is a test that has found nothing.
func (r *Recorder) Futile() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.current(); l != nil {
		l.futile = true
	}
}

// Message notes that the current call sends a message or reports one as received.
// The peer is a rank of this job, or [OtherJob].
func (r *Recorder) Message(kind Kind, peer, tag, size int, flow int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if kind == Sent {
		t := &r.summary.Traffic[PointToPoint]
		t.Sizes[bits.Len(uint(size))]++
		r.addBytes(t.To, peer, size)
	}
	if l := r.current(); l != nil {
		l.call.Bytes += int64(size)
		r.emit(&Event{Kind: kind, Lane: l.call.Lane, Time: Now(), Peer: int64(peer), Tag: int64(tag), Flow: flow, Bytes: int64(size)})
	}
}

// A Transfer is the data of one collective or one-sided operation.
type Transfer struct {
	Route Route
	Size  int
	// Fetched says that the shares come to this rank.
	Fetched bool
}

// A Share is the bytes of a [Transfer] that concern one process. Any process whose
// number is not a rank of this job is left out.
type Share struct{ Peer, Size int }

// Transfer notes that the current call moves data other than by a message.
func (r *Recorder) Transfer(x Transfer, shares ...Share) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.current(); l != nil {
		l.call.Bytes += int64(x.Size)
	}
	t := &r.summary.Traffic[x.Route]
	t.Sizes[bits.Len(uint(x.Size))]++
	row := t.To
	if x.Fetched {
		row = t.From
	}
	for _, s := range shares {
		r.addBytes(row, s.Peer, s.Size)
	}
}

func (r *Recorder) addBytes(row map[int]int64, peer, size int) {
	if uint(peer) < uint(r.ranks) {
		row[peer/r.binWidth] += int64(size)
	}
}
