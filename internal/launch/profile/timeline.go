package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// maxEvents makes a file of some 300 MB. Perfetto must hold it in a browser's memory.
const maxEvents = 2_000_000

// A timeline is a file in the array form of the JSON trace event format. Perfetto
// does without the closing bracket, so even a launcher that is killed leaves one.
//
// A message is a mark of no length inside the call at each end, and its arrow joins
// the marks. It cannot join the calls: Perfetto starts an arrow at the slice that
// began first, which is often the receive.
type timeline struct {
	file   io.WriteCloser
	buffer []byte
	err    error

	origin, end int64 // end counts from origin
	events      int64
	tracks      map[*plan.Process]*track
	lastID      int // processes and threads are numbered from one range
}

// A track is a rank's part of the timeline.
type track struct {
	pid   int
	lanes map[int64]string // the fields that place an event there
	sites []siteText
	// The offset changes between batches. So that calls still follow one another, no
	// time is before floor, and an open call keeps the start that it was first given.
	offset, floor, uncertainty int64
	open                       map[int64]openCall // by lane
}

type siteText struct{ name, args string }

type openCall struct {
	trace.Event
	start int64
}

func newTimeline(file io.WriteCloser, ranks int) *timeline {
	t := &timeline{file: file, origin: trace.Now(), tracks: map[*plan.Process]*track{}, lastID: ranks}
	// All other events start with a comma.
	t.buffer = append(t.buffer, `[{"ph":"M","name":"process_sort_index","pid":1,"args":{"sort_index":1}}`...)
	return t
}

func (t *timeline) takesMore() bool { return t.events < maxEvents && t.err == nil }

func quote(text string) string {
	quoted, _ := json.Marshal(text) // any string will do
	return string(quoted)
}

func (t *timeline) describe(pid, tid int, what, key, value string) {
	t.buffer = fmt.Appendf(t.buffer, ",\n"+`{"ph":"M","name":%q,"pid":%d,"tid":%d,"args":{%q:%s}}`, what, pid, tid, key, value)
}

func (t *timeline) trackOf(p *plan.Process) *track {
	k := t.tracks[p]
	if k == nil {
		if k = (&track{pid: p.Rank + 1, lanes: map[int64]string{}}); p.Job.Number > 0 {
			t.lastID++
			k.pid = t.lastID
		}
		t.tracks[p] = k
		t.describe(k.pid, k.pid, "process_name", "name", quote(fmt.Sprintf("rank %s (%s)", p.Label(), p.Host.Name)))
		t.describe(k.pid, k.pid, "process_sort_index", "sort_index", strconv.Itoa(k.pid))
	}
	return k
}

func (t *timeline) laneOf(k *track, lane int64) string {
	if k.lanes[lane] == "" {
		tid := k.pid
		if len(k.lanes) > 0 {
			t.lastID++
			tid = t.lastID
		}
		t.describe(k.pid, tid, "thread_name", "name", quote(fmt.Sprint("thread ", len(k.lanes))))
		k.lanes[lane] = fmt.Sprintf(",\n"+`{"ph":"X","pid":%d,"tid":%d,"ts":`, k.pid, tid)
	}
	return k.lanes[lane]
}

func (t *timeline) add(p *plan.Process, b *trace.Batch, c *clock) {
	k := t.trackOf(p)
	for _, site := range b.Places {
		k.sites = append(k.sites, siteText{quote(site.Call), `"at":` + quote(site.Where())})
	}
	offset, uncertainty := c.offset()
	k.offset, k.uncertainty = offset-t.origin, max(k.uncertainty, uncertainty)
	for i := range b.Events {
		if e := &b.Events[i]; e.Kind == trace.Called {
			t.call(k, e, k.startOf(e), k.at(e.Time+e.Duration), "")
		} else {
			t.mark(k, e)
		}
	}
	open := map[int64]openCall{}
	for _, e := range b.Open {
		open[e.Lane] = openCall{e, k.startOf(&e)}
	}
	k.open, k.floor = open, k.at(b.Now)
	t.events, t.end = t.events+int64(len(b.Events)), max(t.end, k.floor)
	t.flush()
}

func (k *track) at(time int64) int64 { return max(time+k.offset, k.floor) }

func (k *track) startOf(e *trace.Event) int64 {
	if was, found := k.open[e.Lane]; found && was.Time == e.Time {
		return was.start
	}
	return k.at(e.Time)
}

func (t *timeline) text(parts ...string) {
	for _, part := range parts {
		t.buffer = append(t.buffer, part...)
	}
}

func (t *timeline) number(before string, n int64) {
	t.buffer = strconv.AppendInt(append(t.buffer, before...), n, 10)
}

// micros writes nanoseconds as the format's microseconds, exactly.
func (t *timeline) micros(before string, ns int64) {
	ns = max(ns, 0)
	t.number(before, ns/1000)
	t.buffer = append(t.buffer, '.', byte('0'+ns/100%10), byte('0'+ns/10%10), byte('0'+ns%10))
}

func (t *timeline) call(k *track, e *trace.Event, start, end int64, moreArgs string) {
	site := &k.sites[e.Site]
	t.micros(t.laneOf(k, e.Lane), start)
	t.micros(`,"dur":`, end-start)
	t.text(`,"name":`, site.name, `,"args":{`, site.args, moreArgs)
	if e.Bytes > 0 {
		t.number(`,"bytes":`, e.Bytes)
	}
	if e.Count > 1 {
		t.number(`,"calls":`, e.Count)
	}
	t.text("}}")
}

func (t *timeline) mark(k *track, e *trace.Event) {
	word, flow := "to", "flow_out"
	if e.Kind == trace.Received {
		word, flow = "from", "flow_in"
	}
	t.micros(t.laneOf(k, e.Lane), k.at(e.Time))
	t.text(`,"dur":0,"name":"`, word)
	if e.Peer == trace.OtherJob {
		t.text(" another job")
	} else {
		t.number(" rank ", e.Peer)
	}
	if t.text(`"`); e.Flow != 0 {
		t.text(`,"`, flow, `":true,"bind_id":"0x`)
		t.buffer = append(strconv.AppendUint(t.buffer, uint64(e.Flow), 16), '"')
	}
	t.number(`,"args":{"tag":`, e.Tag)
	t.number(`,"bytes":`, e.Bytes)
	t.text("}}")
}

func (t *timeline) flush() {
	if t.err == nil {
		_, t.err = t.file.Write(t.buffer)
	}
	t.buffer = t.buffer[:0]
}

// close adds the calls that were last seen under way.
func (t *timeline) close() error {
	for _, p := range slices.SortedFunc(maps.Keys(t.tracks), plan.Compare) {
		k := t.tracks[p]
		for _, call := range k.open {
			t.call(k, &call.Event, call.start, k.floor, `,"unfinished":true`)
		}
		if k.uncertainty > 0 {
			t.describe(k.pid, k.pid, "process_labels", "labels", quote("clock ±"+duration(k.uncertainty)))
		}
	}
	t.text("]\n")
	t.flush()
	return cmp.Or(t.err, t.file.Close())
}
