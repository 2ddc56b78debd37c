package diagnose

import (
	"context"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func either[T any](over chan struct{}, other <-chan T) {
	select {
	case <-over:
	case <-other:
	}
}

// The census reads the runtime's text and memory, so this is what tells if a new Go changes those.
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
		"selecting": {Blocked, func(_ *testing.T, over chan struct{}) { either(over, make(chan int)) }},
		"timer":     {Expecting, func(_ *testing.T, over chan struct{}) { either(over, time.After(time.Hour)) }},
		"ticker":    {Expecting, func(_ *testing.T, over chan struct{}) { either(over, time.Tick(time.Hour)) }},
		"stopped timer": {Blocked, func(_ *testing.T, over chan struct{}) {
			timer := time.NewTimer(time.Hour)
			time.AfterFunc(time.Millisecond, func() { timer.Stop() })
			either(over, timer.C)
		}},
		"function": {Expecting, func(t *testing.T, _ chan struct{}) {
			timer := time.AfterFunc(time.Hour, func() {})
			t.Cleanup(func() { timer.Stop() })
		}},
		"stopped function": {None, func(*testing.T, chan struct{}) { time.AfterFunc(time.Hour, func() {}).Stop() }},
		"deadline": {Expecting, func(t *testing.T, over chan struct{}) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			either(over, ctx.Done())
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
		"listening": {Expecting, func(t *testing.T, over chan struct{}) {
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
	test := []frame{{function: "testing.tRunner(0x1)"}}
	const main, parent, own, sibling, ended = 1, 2, 3, 4, 99
	all := []goroutine{
		{id: main}, {id: parent, parent: main, frames: test}, {id: own, parent: parent, frames: test}, {id: sibling, parent: parent, frames: test},
		{id: 5, parent: main}, {id: 6, parent: parent}, {id: 7, parent: own, frames: test}, {id: 8, parent: sibling}, {id: 9, parent: ended},
		{id: 10, parent: sibling, frames: []frame{{function: signalLoop + ")"}}},
	}
	var got []uint64
	for _, g := range (&Census{test: own}).withoutOtherTests(all) {
		got = append(got, g.id)
	}
	if want := []uint64{main, parent, own, 5, 6, 7, 9, 10}; !slices.Equal(got, want) {
		t.Errorf("goroutines %v count, want %v", got, want)
	}
}

func FuzzParseGoroutines(f *testing.F) {
	f.Add(stacks(true))
	f.Fuzz(func(_ *testing.T, dump string) {
		for _, g := range (&Census{test: 1}).withoutOtherTests(parseGoroutines(dump)) {
			g.activity()
		}
		mergeStacks(parseGoroutines(dump))
	})
}
