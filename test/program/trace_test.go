package program

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

const (
	relayRounds = 5
	relayPause  = 20 * time.Millisecond
	manyThreads = 50
	longRun     = 20_000
)

func init() {
	maps.Copy(programs, map[string]func(*mpi.Comm) error{
		"relay": relay, "threads": threads, "mixture": mixture, "long-run": func(c *mpi.Comm) (err error) {
			for range longRun {
				err = cmp.Or(err, c.Barrier())
			}
			return err
		},
		"stuck": after(func(c *mpi.Comm) error { return receiveFrom(c, 1-c.Rank()) }),
		"dozing": after(func(c *mpi.Comm) error {
			time.Sleep(time.Hour)
			return nil
		}),
		"failing": after(func(c *mpi.Comm) error { return errors.New(`<script>alert("x")</script>`) }),
		"killed": after(func(c *mpi.Comm) error {
			if c.Rank() == 1 {
				return errors.Join(receiveFrom(c, 0), syscall.Kill(os.Getpid(), syscall.SIGKILL))
			}
			return errors.Join(mpi.SendValue(c, 1, 1, 0), receiveFrom(c, 1))
		}),
	})
}

func after(then func(*mpi.Comm) error) func(*mpi.Comm) error {
	return func(c *mpi.Comm) error { return errors.Join(c.Barrier(), then(c)) }
}

func receiveFrom(c *mpi.Comm, source int) error {
	_, _, err := mpi.RecvValue[int](c, source, 0)
	return err
}

// relay passes a message back and forth. Each receive begins long before its send.
func relay(c *mpi.Comm) (err error) {
	for round := range 2 * relayRounds {
		if round%2 == c.Rank() {
			time.Sleep(relayPause)
			err = cmp.Or(err, mpi.SendValue(c, round, 1-c.Rank(), 0))
		} else {
			err = cmp.Or(err, receiveFrom(c, mpi.AnySource))
		}
	}
	return err
}

func threads(c *mpi.Comm) error {
	var all sync.WaitGroup
	errs := make([]error, manyThreads)
	for i := range errs {
		all.Go(func() {
			peer, tag := 1-c.Rank(), mpi.Tag(i)
			errs[i] = mpi.WaitAll(mpi.Irecv(c, make([]byte, i<<12), peer, tag), mpi.Isend(c, make([]byte, i<<12), peer, tag))
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

func mixture(c *mpi.Comm) error {
	reversed, err := c.Split(0, -c.Rank())
	if err != nil {
		return err
	}
	win, err := mpi.AllocWin[byte](c, 8192)
	if err != nil {
		return err
	}
	idle := make([]mpi.Request, 100)
	for i := range idle {
		idle[i] = mpi.RecvInit(c, []int{}, mpi.ProcNull, 0)
	}
	err = errors.Join(mpi.StartAll(idle...), mpi.WaitAll(idle...), win.Fence(), mpi.Bcast(c, make([]byte, 7<<20), 2))
	switch c.Rank() {
	case 0:
		err = errors.Join(err, mpi.Send(reversed, make([]byte, 3<<10), 0, 9), win.Get(make([]byte, 5<<10), 1, 0))
	case 2:
		r := mpi.Irecv(reversed, make([]byte, 4<<10), mpi.AnySource, mpi.AnyTag)
		for done := false; !done && err == nil; {
			_, done, err = r.Test()
		}
	}
	return errors.Join(err, win.Fence(), win.Free())
}

type traceEvent struct {
	Ph, Name string
	Pid, Tid int
	Ts, Dur  float64
	Flow     string `json:"bind_id"`
	Out      bool   `json:"flow_out"`
	Args     map[string]any
}

type tracedRun struct {
	output, report string
	code           int
	events         []traceEvent
}

// traced runs a program, and checks that the slices of each thread nest.
func traced(t *testing.T, program string, options ...string) (r tracedRun) {
	t.Helper()
	tracePath, reportPath := filepath.Join(t.TempDir(), "t.json"), filepath.Join(t.TempDir(), "r.html")
	r.output, r.code = run(t, slices.Concat([]string{covey, "run", "--trace", tracePath, "--report", reportPath}, options, []string{os.Args[0], program})...)
	data, _ := os.ReadFile(tracePath)
	report, _ := os.ReadFile(reportPath)
	if r.report = string(report); json.Unmarshal(data, &r.events) != nil || !strings.HasSuffix(r.report, "</html>\n") {
		t.Fatalf("the files are not whole; output:\n%s", r.output)
	}
	r.events = slices.DeleteFunc(r.events, func(e traceEvent) bool { return e.Ph != "X" })
	slices.SortFunc(r.events, func(a, b traceEvent) int { return cmp.Or(cmp.Compare(a.Ts, b.Ts), cmp.Compare(b.Dur, a.Dur)) })
	busyUntil := map[int]float64{}
	for _, e := range r.events {
		inCall, end := math.Round(1000*e.Ts) <= busyUntil[e.Tid], math.Round(1000*(e.Ts+e.Dur))
		switch isCall := e.Args["at"] != nil; {
		case !isCall && !inCall:
			t.Fatalf("%+v is in no call", e)
		case isCall && e.Dur > 0 && math.Round(1000*e.Ts) < busyUntil[e.Tid]:
			t.Fatalf("%+v overlaps the call before it", e)
		}
		busyUntil[e.Tid] = max(busyUntil[e.Tid], end)
	}
	return r
}

func (r tracedRun) named(name string) []traceEvent {
	return slices.DeleteFunc(slices.Clone(r.events), func(e traceEvent) bool { return e.Name != name })
}

// wantArrows checks that every message has two ends that agree, with the send at
// most slack microseconds after the receive.
func (r tracedRun) wantArrows(t *testing.T, want int, slack float64) {
	t.Helper()
	sends, arrows := map[string]traceEvent{}, 0
	for _, e := range r.events {
		if e.Out {
			sends[e.Flow] = e
		}
	}
	for _, e := range r.events {
		if e.Flow == "" || e.Out {
			continue
		}
		s := sends[e.Flow]
		if arrows++; s.Ts > e.Ts+slack || !maps.Equal(s.Args, e.Args) || s.Name != fmt.Sprint("to rank ", e.Pid-1) || e.Name != fmt.Sprint("from rank ", s.Pid-1) {
			t.Errorf("%+v is joined to %+v", s, e)
		}
	}
	if arrows != want || len(sends) != want || r.code != 0 {
		t.Errorf("%d sends and %d receives, want %d; exit code %d, output:\n%s", len(sends), arrows, want, r.code, r.output)
	}
}

var markup = regexp.MustCompile(`(<[^>]*>|\s)+`)

func (r tracedRun) wantInReport(t *testing.T, parts ...string) {
	t.Helper()
	_, body, _ := strings.Cut(r.report, "</style>")
	text := markup.ReplaceAllString(body, " ")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("the report lacks %q:\n%s", part, text)
		}
	}
}

func TestATraceJoinsSendsToReceives(t *testing.T) {
	for _, option := range []string{"--tcp=false", "--check", "--tcp"} {
		r := traced(t, "relay", "-n", "2", "--iface", "lo", option)
		r.wantArrows(t, 2*relayRounds, 0)
		if got := r.named("RecvValue"); len(got) != 2*relayRounds || !strings.HasPrefix(fmt.Sprint(got[0].Args["at"]), "program.receiveFrom (trace_test.go:") {
			t.Errorf("the receives are %+v", got)
		}
		r.wantInReport(t, "2 ranks on 1 host", "20 MPI calls", "RecvValue program.receiveFrom", "from 0 40 B from 1 40 B")
	}
}

func TestATraceHasALaneForEachGoroutine(t *testing.T) {
	traced(t, "threads", "-n", "2").wantArrows(t, 2*manyThreads, 0)
}

func TestEveryKindOfCallIsTracedOnce(t *testing.T) {
	r := traced(t, "mixture", "-n", "3")
	r.wantArrows(t, 1, 0)
	for name, want := range map[string]int{"Split": 3, "StartAll": 3, "WaitAll": 3, "AllocWin": 3, "Win.Fence": 6, "Bcast": 3, "Win.Get": 1, "Win.Free": 3, "to rank 2": 1} {
		if got := len(r.named(name)); got != want {
			t.Errorf("%d slices of %s, want %d", got, name, want)
		}
	}
	r.wantInReport(t, "from 0 3 KiB from 1 from 2", "from 0 from 1 5 KiB from 2", "from 2 7 MiB 7 MiB")
}

func TestSpawnedJobsAreTraced(t *testing.T) {
	r := traced(t, "spawn", "-n", "2", "--iface", "lo")
	if r.wantInReport(t, "5 ranks", " 2.0 ", "Spawn"); r.code != 0 {
		t.Errorf("exit code %d, output %q", r.code, r.output)
	}
}

func TestALongTraceLosesNothing(t *testing.T) {
	r := traced(t, "long-run", "-n", "2")
	if got := len(r.named("Barrier")); got != 2*longRun {
		t.Errorf("%d barriers, want %d", got, 2*longRun)
	}
	r.wantInReport(t, "40,000 MPI calls")
}

func TestAJobThatFailsLeavesItsTrace(t *testing.T) {
	for program, c := range map[string]struct{ option, says string }{
		"stuck":   {"--check-grace=0", "in RecvValue at program.receiveFrom"},
		"dozing":  {"--timeout=3", "timed out"},
		"failing": {"--check=false", "&lt;script&gt;"},
		"killed":  {"--check=false", "SIGKILL"},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			r := traced(t, program, "-n", "2", "--check", c.option)
			if r.wantInReport(t, c.says); r.code == 0 || len(r.named("Barrier")) == 0 && program != "dozing" {
				t.Errorf("exit code %d, events %+v", r.code, r.events)
			}
			if open := r.named("RecvValue"); program == "stuck" && (len(open) != 2 || open[0].Args["unfinished"] != true) {
				t.Errorf("the receives are %+v", open)
			}
		})
	}
}

func TestATraceAlignsTheClocksOfHosts(t *testing.T) {
	const skewed = "unshare --time --fork --monotonic 86400"
	if output, code := run(t, "sh", "-c", skewed+" true"); code != 0 {
		t.Skip("needs root, unshare and time namespaces:", output)
	}
	remote := filepath.Join(t.TempDir(), "remote")
	if err := os.WriteFile(remote, []byte("shift; exec "+skewed+` "$@"`), 0o666); err != nil {
		t.Fatal(err)
	}
	r := traced(t, "relay", "-H", "localhost,tomorrow", "-n", "2", "--iface", "lo", "--remote", "sh "+remote)
	r.wantArrows(t, 2*relayRounds, 1e6) // Arrows go both ways, so this bounds the error.
	r.wantInReport(t, "on 2 hosts")
}

func TestBadFilesAreRefusedBeforeTheJobStarts(t *testing.T) {
	dir := t.TempDir()
	kept, fresh, script := filepath.Join(dir, "kept"), filepath.Join(dir, "fresh"), filepath.Join(dir, "script")
	if err := errors.Join(os.WriteFile(kept, []byte("old"), 0o666), os.WriteFile(script, []byte("old"), 0o777)); err != nil {
		t.Fatal(err)
	}
	for says, options := range map[string][]string{
		"no such file":        {"--trace", kept, "--report", filepath.Join(dir, "missing", "r")},
		"is a directory":      {"--trace", fresh, "--report", dir},
		"both name":           {"--trace", kept, "--report", dir + "/./kept"},
		"overwrite a program": {"--trace", script},
		"cannot start":        {"--trace", kept, "--report", fresh, "./mistyped"},
	} {
		output, code := run(t, slices.Concat([]string{covey, "run", "-n", "1"}, options, []string{os.Args[0], "hello"})...)
		if code == 0 || !strings.Contains(output, says) || strings.Contains(output, "total") {
			t.Errorf("%q: exit code %d, output %q", options, code, output)
		}
	}
	for path, want := range map[string]string{kept: "old", script: "old", fresh: ""} {
		if got, err := os.ReadFile(path); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s holds %q (%v)", path, got, err)
		}
	}
}

func TestAFullDiskFailsATracedJob(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	output, code := run(t, covey, "run", "-n", "2", "--trace", "/dev/full", os.Args[0], "hello")
	if code != 1 || !strings.Contains(output, "total 3") || !strings.Contains(output, "cannot write the trace") {
		t.Errorf("exit code %d, output %q", code, output)
	}
}

func TestWithNoLauncherThereIsNoTraceAndItSaysSo(t *testing.T) {
	output, code := run(t, "env", "COVEY_TRACE="+filepath.Join(t.TempDir(), "t"), os.Args[0], "hello")
	if code != 0 || !strings.Contains(output, "covey run") || !strings.Contains(output, "total 1") {
		t.Errorf("exit code %d, output %q", code, output)
	}
}
