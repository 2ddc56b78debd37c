package diagnose

import (
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// The census reads the runtime's text, so this is what tells if a new Go changes that.
func TestCensusOfRealGoroutines(t *testing.T) {
	for name, c := range map[string]struct {
		want Activity
		run  func(t *testing.T, over chan struct{})
	}{
		"gone":      {None, func(*testing.T, chan struct{}) {}},
		"receiving": {Blocked, func(_ *testing.T, over chan struct{}) { <-over }},
		"joining": {Blocked, func(_ *testing.T, over chan struct{}) {
			var inner sync.WaitGroup
			inner.Go(func() { <-over })
			inner.Wait()
		}},
		"selecting": {Selecting, func(_ *testing.T, over chan struct{}) {
			select {
			case <-over:
			case <-time.After(time.Hour):
			}
		}},
		"sleeping": {Active, func(_ *testing.T, over chan struct{}) {
			var stop atomic.Bool
			go func() { <-over; stop.Store(true) }()
			for !stop.Load() {
				time.Sleep(10 * time.Millisecond)
			}
		}},
		"reading": {Active, func(t *testing.T, over chan struct{}) {
			r, w, err := os.Pipe()
			if err != nil {
				t.Error(err)
				return
			}
			defer r.Close()
			go func() { <-over; w.Close() }()
			_, _ = r.Read(make([]byte, 1))
		}},
		"listening": {Blocked, func(t *testing.T, over chan struct{}) {
			l, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Error(err)
				return
			}
			go func() { <-over; l.Close() }()
			_, _ = l.Accept()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			census, over := CensusFromHere(), make(chan struct{})
			var running sync.WaitGroup
			running.Go(func() { c.run(t, over) })
			defer running.Wait()
			defer close(over)
			for deadline, agreed := time.Now().Add(time.Minute), 0; agreed < 3; time.Sleep(10 * time.Millisecond) {
				census.notBefore = time.Time{}
				if got := census.Take(); got == c.want {
					agreed++
				} else if agreed = 0; time.Now().After(deadline) {
					t.Fatalf("activity %d, want %d\n%s", got, c.want, stacks(true))
				}
			}
		})
	}
}

func TestACensusLeavesOutOtherTests(t *testing.T) {
	running := []frame{{"main.work", "main.go"}}
	all := []goroutine{{id: "1"}, {id: "2", parent: "1"}, {id: "3", parent: "1", frames: running}}
	if got := (&Census{root: "2"}).greatestActivity(all); got != None {
		t.Errorf("a sibling counts: %d", got)
	}
	for _, parent := range []string{"2", "one that has ended"} {
		if got := (&Census{root: "2"}).greatestActivity(append(all, goroutine{id: "4", parent: parent, frames: running})); got != Active {
			t.Errorf("a child of %s does not count: %d", parent, got)
		}
	}
}

func FuzzParseGoroutines(f *testing.F) {
	f.Add(stacks(true))
	f.Fuzz(func(_ *testing.T, dump string) { new(Census).greatestActivity(parseGoroutines(dump)) })
}
