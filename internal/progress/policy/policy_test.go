package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	µs, ms = time.Microsecond, time.Millisecond

	prompt   = 300 * time.Nanosecond // a yield that no other thread takes
	switched = 6 * µs                // one that a polling peer takes
	slice    = 3 * ms                // one that a computing thread takes
)

var (
	enough         = Host{Ranks: 2}
	oversubscribed = Host{Ranks: 32, Oversubscribed: true}
)

// A script plays the machine for one rank.
type script struct {
	State
	now           time.Duration
	cpu, runnable int
	moves         bool // whether a migration changes the CPU
	others        bool
	hints         Hints
	migrations    int
}

func play(h Host) *script { return &script{State: New(h), now: time.Second, runnable: h.Ranks} }

func (s *script) next(w *Wait, e Event) Action {
	e.Now, e.Hints, e.OtherWaiters, e.CPU, e.Runnable = s.now, s.hints, s.others, -1, -1
	cpu, runnable := s.Needs(w, &e)
	if cpu {
		e.CPU = s.cpu
	}
	if runnable {
		e.Runnable = s.runnable
	}
	return s.Next(w, &e)
}

// wait plays a wait whose yields take the given times. The last repeats until the poller
// sleeps, unless it is zero, which stands for a message. It returns the trace, with runs counted.
func (s *script) wait(yields ...time.Duration) string {
	var w Wait
	var steps []string
	for {
		action := s.next(&w, Event{Kind: FoundNothing})
		if action&WakePeers != 0 {
			steps = append(steps, "wake")
		}
		switch {
		case action == 0:
			steps, s.now = append(steps, "spin"), s.now+µs
		case action == ToGoroutines:
			steps = append(steps, "gosched")
		case action&Yield != 0 && yields[0] == 0:
			return summary(steps)
		case action&Yield != 0:
			steps, s.now = append(steps, "yield"), s.now+yields[0]
			if action = s.next(&w, Event{Kind: Yielded, Took: yields[0]}); len(yields) > 1 {
				yields = yields[1:]
			}
		}
		if action&Migrate != 0 {
			s.migrations++
			s.next(&w, Event{Kind: Migrated, Moved: s.moves})
		}
		if action&Sleep != 0 {
			s.next(&w, Event{Kind: Woke})
			return summary(append(steps, "sleep"))
		}
	}
}

func summary(steps []string) string {
	var runs []string
	for len(steps) > 0 {
		n := 1
		for n < len(steps) && steps[n] == steps[0] {
			n++
		}
		runs, steps = append(runs, strings.TrimSuffix(fmt.Sprint(steps[0], "×", n), "×1")), steps[n:]
	}
	return strings.Join(runs, " ")
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestAWaitInWhichNothingComes(t *testing.T) {
	for _, test := range []struct {
		name   string
		script *script
		yield  time.Duration
		want   string
	}{
		{"a CPU of its own", play(enough), prompt, "spin×20 yield×434 wake yield×2834 sleep"},
		{"other programs may hold up the peer", with(play(enough), func(s *script) { s.runnable = 3 }), prompt, "spin×20 yield×434 wake yield×26167 sleep"},
		{"other goroutines wait too", with(play(enough), func(s *script) { s.others = true }), prompt, "gosched×64 spin×20 yield×434 wake yield×2834 sleep"},
		{"oversubscribed", play(oversubscribed), switched, "yield×16 sleep"},
		{"oversubscribed, with long copies", with(play(oversubscribed), func(s *script) { s.hints = LongCopies }), switched, "yield×200 sleep"},
		{"oversubscribed, awaiting other CPUs", with(play(oversubscribed), func(s *script) { s.hints = AwaitsOtherCPUs }), switched, "spin×128 yield×16 sleep"},
		{"oversubscribed, and the others sleep", play(oversubscribed), prompt, "yield×3 spin×4 yield×197 sleep"},
	} {
		expect(t, test.name, test.script.wait(test.yield), test.want)
	}
}

func with(s *script, change func(*script)) *script {
	change(s)
	return s
}

// Were those long yields taken for contention, each of the 32 ranks would sleep at once,
// and a barrier would be a chain of wake-ups.
func TestManyRanksKeepYieldingWhenARoundTakesATimeSlice(t *testing.T) {
	s := play(oversubscribed)
	s.runnable = 40
	for range 100 {
		expect(t, "a barrier", s.wait(slice, slice, 0), "yield×2")
	}
}

func TestARankLearnsWhetherItSharesItsCPU(t *testing.T) {
	const p, b = prompt, switched
	for _, test := range []struct {
		name   string
		host   Host
		yields []time.Duration
		next   string // the start of the next wait
	}{
		{"enough CPUs", enough, nil, "spin×20"},
		{"interrupted now and then", enough, []time.Duration{b, b, p, b, b}, "spin×20"},
		{"put beside a peer", enough, []time.Duration{b, b, b}, ""},
		{"moved apart again", enough, []time.Duration{b, b, b, p}, "spin×20"},
		{"oversubscribed", oversubscribed, nil, ""},
		{"oversubscribed, and sometimes passed over", oversubscribed, []time.Duration{p, p, b, p, p}, ""},
		{"oversubscribed, and the others sleep", oversubscribed, []time.Duration{b, p, p, p}, "spin×4"},
		{"oversubscribed, and the others have woken", oversubscribed, []time.Duration{p, p, p, b}, ""},
	} {
		s := play(test.host)
		s.wait(append(test.yields, 0)...)
		expect(t, test.name, s.wait(0), test.next)
	}
}

func TestARankSleepsBesideAThreadThatComputes(t *testing.T) {
	for _, test := range []struct {
		host Host
		spin string
	}{{enough, "spin×20"}, {Host{Ranks: 4, Oversubscribed: true}, ""}} {
		s := play(test.host)
		s.runnable++
		s.wait(slice, 0)
		expect(t, "after one long yield", s.wait(0), test.spin)
		s.wait(slice, 0)
		expect(t, "after two", s.wait(0), strings.TrimSpace(test.spin+" sleep"))
		s.cpu++
		expect(t, "on another CPU", s.wait(0), test.spin)
		s.cpu--
		s.now += longestPeriod
		expect(t, "much later", s.wait(0), test.spin)
	}
}

// The runtime's threads make the host look loaded. Were that believed, short waits would sleep for a while after.
func TestRanksThatComputeDoNotTakeEachOtherForAnotherProgram(t *testing.T) {
	s := play(Host{Ranks: 8, Oversubscribed: true})
	s.runnable++
	for range 20 {
		s.now += ms
		s.wait(slice, slice, 0)
	}
	expect(t, "a barrier after the computing", s.wait(switched, switched, 0), "yield×2")
}

func TestRanksThatOnlySwitchMigrate(t *testing.T) {
	migrations := func(h Host, yield time.Duration, moves bool) int {
		s := play(h)
		for s.moves = moves; s.now < 2*time.Second; {
			s.wait(yield, 0)
		}
		return s.migrations
	}
	for _, test := range []struct {
		name             string
		got, least, most int
	}{
		{"apart", migrations(enough, prompt, false), 0, 0},
		{"together", migrations(enough, switched, false), 500, 1000},
		{"moved back by the kernel each time", migrations(enough, switched, true), 10, 30},
		{"goroutines", migrations(Host{Ranks: 2, InProcess: true}, switched, false), 0, 0},
		{"computing", migrations(oversubscribed, slice, false), 0, 0},
	} {
		if test.got < test.least || test.got > test.most {
			t.Errorf("%s: %d migrations in a second, want %d to %d", test.name, test.got, test.least, test.most)
		}
	}
}

func TestALoopOfTests(t *testing.T) {
	for _, test := range []struct {
		host          Host
		yields, wakes int
	}{{enough, 8, 2}, {oversubscribed, 2048, 2}} {
		s, yields, wakes := New(test.host), 0, 0
		for n := range uint(2048) {
			action := s.AfterTests(n + 1)
			yields, wakes = yields+int(action&Yield/Yield), wakes+int(action&WakePeers)
		}
		if yields != test.yields || wakes != test.wakes {
			t.Errorf("%+v: %d yields and %d wake-ups", test.host, yields, wakes)
		}
	}
}
