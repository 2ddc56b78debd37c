package diagnose

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/settings"
)

const thisJob, otherJob = 1, 2

// A scripted job has the statuses that its test gives it.
type scripted struct {
	ranks         []Status
	otherEnded    bool
	asked         int
	notices, ends []string
}

func (j *scripted) Ask(_, rank int) Status { j.asked++; return j.ranks[rank] }
func (j *scripted) Ended(uint64) bool      { return j.otherEnded }
func (j *scripted) Notice(text string)     { j.notices = append(j.notices, text) }
func (j *scripted) End(text string)        { j.ends = append(j.ends, text) }
func (j *scripted) AskAll(Depth) []Status {
	j.asked += len(j.ranks)
	return append([]Status(nil), j.ranks...)
}

// receiving returns a job in which each rank is stuck in a receive.
func receiving(size int, source func(rank int) int) *scripted {
	j := &scripted{}
	for rank := range size {
		j.ranks = append(j.ranks, Status{
			Process: Process{thisJob, rank}, State: Waiting, Stuck: true, Alone: true,
			Waits: []Wait{{
				Origin:     Origin{Place: place.Place{Call: "Recv", File: "a.go", Line: 3}},
				Operations: []Operation{{Kind: Receive, Peer: Process{thisJob, source(rank)}}},
			}},
		})
	}
	return j
}

func pair() *scripted { return receiving(2, func(rank int) int { return 1 - rank }) }

// watch looks at the job for some time, and calls between after each look.
func watch(w *Watcher, limit time.Duration, between func()) {
	for passed := w.pause(); passed <= limit && !w.check(w.pause()); passed += w.pause() {
		between()
	}
}

func TestDiagnoses(t *testing.T) {
	const nothing, notice, end = "nothing", "a notice", "the end"
	certain := func(j *scripted) { j.ranks[0].Certain, j.ranks[1].Certain = true, true }
	finalise := func(j *scripted) {
		j.ranks[1] = Status{Process: j.ranks[1].Process, State: Finalised, Stuck: true, Certain: true}
	}
	for name, c := range map[string]struct {
		change func(*scripted) // before each look
		want   string
	}{
		"a thread may act":   {func(*scripted) {}, notice},
		"all are certain":    {certain, end},
		"one is certain":     {func(j *scripted) { j.ranks[0].Certain = true }, notice},
		"a finalised peer":   {finalise, end},
		"and a goroutine":    {func(j *scripted) { finalise(j); j.ranks[0].Alone = false }, notice},
		"all have finalised": {func(j *scripted) { finalise(j); j.ranks[0].State = Finalised }, nothing},
		"a rank at work":     {func(j *scripted) { certain(j); j.ranks[1].Stuck = false }, nothing},
		"a slow exchange":    {func(j *scripted) { certain(j); j.ranks[1].Moves++ }, nothing},
		"a main select":      {func(j *scripted) { j.ranks[1].Supervised = true }, nothing},
		"a frame on its way": {func(j *scripted) { certain(j); j.ranks[0].Flow = map[uint64]uint32{thisJob: 1} }, nothing},
		"frames all in": {func(j *scripted) {
			certain(j)
			j.ranks[0].Flow, j.ranks[1].Flow = map[uint64]uint32{thisJob: 1}, map[uint64]uint32{thisJob: 1<<32 - 1}
		}, end},
		"an unseen job": {func(j *scripted) { certain(j); j.ranks[0].Knows = []uint64{otherJob} }, nothing},
		"an ended job":  {func(j *scripted) { certain(j); j.ranks[0].Knows, j.otherEnded = []uint64{otherJob}, true }, end},
	} {
		j, s := pair(), settings.Default()
		c.change(j)
		watch(NewWatcher(j, &s), 4*time.Second, func() { c.change(j) })
		got := map[[2]int]string{{0, 0}: nothing, {1, 0}: notice, {0, 1}: end}[[2]int{len(j.notices), len(j.ends)}]
		if got != c.want {
			t.Errorf("%s: notices %q and ends %q, want %s", name, j.notices, j.ends, c.want)
		}
	}
}

func TestCheckModeEndsAStallAfterItsGrace(t *testing.T) {
	j, s := pair(), settings.Default()
	s.Check = true
	w := NewWatcher(j, &s)
	if watch(w, s.CheckGrace, func() {}); len(j.notices) != 1 || len(j.ends) != 0 {
		t.Fatalf("within the grace: %q, %q", j.notices, j.ends)
	}
	if watch(w, time.Second, func() {}); len(j.notices) != 1 || len(j.ends) != 1 {
		t.Fatalf("after the grace: %q, %q", j.notices, j.ends)
	}
}

func TestCheckModeCountsItsGraceFromTheLastTimer(t *testing.T) {
	j, s := pair(), settings.Default()
	s.Check, j.ranks[1].Expecting = true, true
	w := NewWatcher(j, &s)
	if watch(w, time.Hour, func() {}); len(j.notices) != 1 || len(j.ends) != 0 {
		t.Fatalf("with a timer: %q, %q", j.notices, j.ends)
	}
	j.ranks[1].Expecting = false
	if watch(w, s.CheckGrace-time.Second, func() {}); len(j.ends) != 0 {
		t.Fatalf("within the grace: %q", j.ends)
	}
	if watch(w, time.Second, func() {}); len(j.ends) != 1 {
		t.Fatalf("after the grace: %q", j.ends)
	}
}

func TestARecurringStallIsReportedOnce(t *testing.T) {
	j, s := pair(), settings.Default()
	w := NewWatcher(j, &s)
	for range 5 {
		watch(w, 6*time.Second, func() {})
		j.ranks[0].Moves++
		w.check(interval)
	}
	if len(j.notices) != 1 {
		t.Errorf("%d notices", len(j.notices))
	}
	if watch(w, time.Hour, func() {}); len(j.notices) != 2 {
		t.Errorf("%d notices, after a stall that lasts", len(j.notices))
	}
}

func TestAHealthyJobIsAskedLittle(t *testing.T) {
	j, s := receiving(1000, func(int) int { return 0 }), settings.Default()
	j.ranks[700].Stuck = false
	if watch(NewWatcher(j, &s), time.Minute, func() {}); j.asked > 1000+120 {
		t.Errorf("%d questions in a minute", j.asked)
	}
}

func TestManyRanksFitOnAScreen(t *testing.T) {
	const size = 256
	for want, source := range map[string]func(int) int{
		"0":                              func(int) int { return 0 },
		"r":                              func(r int) int { return r },
		"(r+1) mod 256":                  func(r int) int { return (r + 1) % size },
		"(r-16) mod 256":                 func(r int) int { return (r + size - 16) % size },
		"(r xor 4)":                      func(r int) int { return r ^ 4 },
		"{0, 3, 6, 9, 12, 15, ..., 253}": func(r int) int { return 3 * r % size },
	} {
		got := newSnapshot(receiving(size, source).ranks).report()
		if want = "  ranks 0-255: Recv at a.go:3\n      waits for a message from rank " + want + " with tag 0"; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	j := receiving(size, func(int) int { return 0 })
	for rank := range j.ranks {
		j.ranks[rank].Waits[0].Place.Line = 1 + rank%100
	}
	if got := newSnapshot(j.ranks).report(); strings.Count(got, "\n") > 40 || !strings.Contains(got, "ranks 0, 100, 200: ") {
		t.Errorf("ranks in 100 states give\n%s", got)
	}
}

func TestRankLists(t *testing.T) {
	for want, ranks := range map[string][]int{
		"rank 3":          {3},
		"ranks 0-2, 7, 9": {0, 1, 2, 7, 9},
		"ranks 0, 2, 4, 6, 8, 10, ..., 16 (9 in all)": {0, 2, 4, 6, 8, 10, 12, 14, 16},
	} {
		if got := rankList(0, ranks); got != want {
			t.Errorf("%v reads %q", ranks, got)
		}
	}
}

func ExampleTable() {
	ranks := pair().ranks
	ranks[0].Host, ranks[0].PID, ranks[0].Posted, ranks[0].Waits[0].For = "a", 10, 1, 2340*time.Millisecond
	ranks[1] = Status{Process: Process{Rank: 1}, State: "starting", Host: "b"}
	fmt.Println(Table(ranks))
	// Output:
	// RANK  HOST  PID  STATE     FOR   POSTED  UNEXPECTED  SENDING  CALL
	// 0     a     10   waiting   2.3s  1       0           0        Recv at a.go:3, for a message from rank 1 with tag 0
	// 1     b     -    starting  -     -       -           -        -
}
