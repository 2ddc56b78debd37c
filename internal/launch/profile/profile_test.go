package profile

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

func TestAClockFollowsAHostThatDrifts(t *testing.T) {
	const least, jitter = 50_000, 1_000_000 // of a message's delay
	random := rand.New(rand.NewPCG(1, 2))
	for _, ppm := range []int64{0, 5, 200, -200} {
		c, now := newClock(), int64(1e12)
		offset := func() int64 { return -7e12 + now/1e6*ppm }
		var ping trace.Ping
		for round := range 2000 {
			ping.Sent = now - offset()
			now += least + random.Int64N(jitter)
			c.compare(ping, now)
			ping.Answered = now
			now += least + random.Int64N(jitter)
			ping.Heard = now - offset()
			if got, _ := c.offset(); round >= 16 && max(got-offset(), offset()-got) > least+jitter {
				t.Fatalf("%d ppm, round %d: the offset is %d, want %d", ppm, round, got, offset())
			}
			if round >= 16 {
				now += 200e6
			}
		}
	}
}

const hostile = "</title><script>\"'\\\x00\xff"

func jobOf(size int) *plan.Job {
	j, host := &plan.Job{Programs: []plan.Program{{Argv: []string{hostile}}}}, &plan.Host{Name: hostile}
	for rank := range size {
		j.Processes = append(j.Processes, &plan.Process{Job: j, Rank: rank, Host: host})
	}
	return j
}

var hostilePlace = []place.Place{{Call: hostile, Function: hostile, File: hostile, Line: 1}}

func TestAReportStaysSmallAndItsTextStaysText(t *testing.T) {
	for _, size := range []int{1, 2, 9, 256, 1000} {
		j := jobOf(size)
		var ranks []*rank
		for _, p := range j.Processes {
			r := &rank{p, trace.Summary{Now: 100, Inside: 40, Totals: []trace.Total{{Calls: 1, Time: 40}}, Open: []trace.Event{{}}}, hostilePlace}
			r.Traffic[trace.PointToPoint].To = map[int]int64{(p.Rank + 1) % size / trace.BinWidth(size): 1024}
			ranks = append(ranks, r)
		}
		var out bytes.Buffer
		p := newPage(j, ranks, hostile)
		if err := render(&out, p); err != nil {
			t.Fatal(err)
		}
		if text := out.String(); strings.Contains(text, "<script") || strings.Contains(text, "ZgotmplZ") || len(text) > 20_000+400*size {
			t.Errorf("%d ranks: a page of %d bytes:\n%.9000s", size, len(text), text)
		}
		if m := p.Maps[0]; m.Total != 1024*int64(size) || len(m.Rows) > trace.MaxBins {
			t.Errorf("%d ranks: %d bytes in %d rows", size, m.Total, len(m.Rows))
		}
	}
}

func TestCallsStayInOrderWhenAClockIsSetBack(t *testing.T) {
	path, j := filepath.Join(t.TempDir(), "trace"), jobOf(1)
	f, err := Create(path, "", j)
	if err != nil {
		t.Fatal(err)
	}
	f.Begin()
	line := f.timeline
	add := func(offset int64, b trace.Batch) {
		line.add(j.Processes[0], &b, &clock{low: line.origin + offset, high: line.origin + offset})
	}
	call := func(from, to int64) trace.Event { return trace.Event{Time: 1000 * from, Duration: 1000 * (to - from)} }
	add(5000, trace.Batch{Places: hostilePlace, Events: []trace.Event{call(0, 10)}, Summary: trace.Summary{Now: 12_000, Open: []trace.Event{call(11, 12)}}})
	add(0, trace.Batch{Events: []trace.Event{call(11, 13), call(14, 30)}, Summary: trace.Summary{Now: 30_000}})
	line.events = maxEvents
	if remarks, err := f.Close(""); err != nil || f.WantEvents() || !strings.Contains(strings.Join(remarks, ""), "stops after 30 µs") {
		t.Errorf("closing a full timeline gives %q, %v", remarks, err)
	}
	data, _ := os.ReadFile(path)
	var events []struct{ Ts, Dur float64 }
	if err := json.Unmarshal(data, &events); err != nil {
		t.Fatal(err)
	}
	if got := [3]struct{ Ts, Dur float64 }(events[len(events)-3:]); got != [3]struct{ Ts, Dur float64 }{{5, 10}, {16, 1}, {17, 13}} {
		t.Errorf("the calls are %v", got)
	}
}

func TestUnits(t *testing.T) {
	got := strings.Join([]string{duration(0), duration(1234), duration(56_780_000), duration(7200e9), size(1023), size(1536), count(1_002_003)}, "; ")
	if want := "0 ns; 1.23 µs; 56.8 ms; 7200 s; 1023 B; 1.5 KiB; 1,002,003"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
