package engine

import (
	"testing"
	"time"
)

const (
	promptYield = 300 * time.Nanosecond
	busyYield   = 6 * time.Microsecond
)

// yieldsUntilSleep plays a wait in which nothing arrives and every yield takes as long.
func yieldsUntilSleep(c *pace, took time.Duration) int {
	var p patience
	for waited := time.Duration(0); c.staysAwake(&p, waited, took); {
		waited += took
	}
	return p.yields
}

func TestWhenAPollerSleeps(t *testing.T) {
	for _, test := range []struct {
		name           string
		crowded, bulky bool
		took           time.Duration
		least, most    int
	}{
		{"alone on a CPU", false, false, promptYield, 3000, 4000},
		{"bystander in a crowd", true, false, busyYield, 8, 32},
		{"crowd that copies in turns", true, true, busyYield, 100, 400},
		{"last one awake in a crowd", true, false, promptYield, 100, 400},
		{"crowd that computes", true, false, 3 * timeSlice, 8, 32},
	} {
		c := newPace(test.crowded)
		c.bulky = test.bulky
		if yields := yieldsUntilSleep(&c, test.took); yields < test.least || yields > test.most {
			t.Errorf("%s: slept after %d yields, want %d to %d", test.name, yields, test.least, test.most)
		}
	}
}

func TestAPollerOutwaitsAStrangersTimeSlice(t *testing.T) {
	c := newPace(false)
	if c.staysAwake(&patience{}, 4*time.Millisecond, promptYield) {
		t.Error("it stays awake on a quiet host")
	}
	if !c.staysAwake(&patience{strangers: true}, 4*time.Millisecond, promptYield) {
		t.Error("it sleeps while its peer may be waiting for a CPU")
	}
	if c.staysAwake(&patience{strangers: true}, 20*time.Millisecond, promptYield) {
		t.Error("it never sleeps on a busy host")
	}
}

func TestWhenAPollerSpins(t *testing.T) {
	const p, b, slice = promptYield, busyYield, 2 * timeSlice
	for _, test := range []struct {
		name    string
		crowded bool
		yields  []time.Duration
		spins   bool
	}{
		{"enough CPUs", false, nil, true},
		{"interrupted now and then", false, []time.Duration{b, b, p, b, b}, true},
		{"put beside a peer", false, []time.Duration{b, b, b}, false},
		{"moved apart again", false, []time.Duration{b, b, b, p}, true},
		{"beside a stranger", false, []time.Duration{slice, slice, slice}, true},
		{"a crowd", true, nil, false},
		{"a crowd that is sometimes passed over", true, []time.Duration{p, p, b, p, p}, false},
		{"a crowd that sleeps", true, []time.Duration{b, p, p, p}, true},
		{"a crowd that has woken", true, []time.Duration{p, p, p, b}, false},
		{"a crowd that computes", true, []time.Duration{slice, slice, slice}, false},
	} {
		c := newPace(test.crowded)
		for _, took := range test.yields {
			c.staysAwake(new(patience), 0, took)
		}
		if c.keepsSpinning(0) != test.spins {
			t.Errorf("%s: spins is %v", test.name, !test.spins)
		}
		if c.keepsSpinning(yieldAfter) || test.crowded && c.keepsSpinning(crowdedSpin) {
			t.Errorf("%s: spins for too long", test.name)
		}
	}
}
