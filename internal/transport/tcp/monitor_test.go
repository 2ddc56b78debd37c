package tcp

import (
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/group"
)

// sleepUntil polls e only when it asks to be, as when its program computes.
func sleepUntil(t *testing.T, e *end, what string, done func() bool) {
	t.Helper()
	for !done() {
		select {
		case <-e.woken:
			e.Poll()
		case <-time.After(time.Minute):
			t.Fatalf("never woken for %s", what)
		}
	}
}

func TestFramesAreServedWithNobodyPolling(t *testing.T) {
	for _, plaintext := range []bool{false, true} {
		all, _ := start(t, 2, func(c *Config) { c.Plaintext = plaintext })
		const rounds, batch = 5, 20
		sent := make(chan struct{})
		for round := 1; round <= rounds; round++ {
			for range batch {
				all[0].say(t, 1, "held back")
			}
			go func() {
				defer func() { sent <- struct{}{} }()
				l := all[0].links[1]
				sleepUntil(t, all[0], "the batch", func() bool { return l.out.len() == 0 && !l.corked })
			}()
			sleepUntil(t, all[1], "frames", func() bool { return len(all[1].frames[0]) == round*batch })
			<-sent
		}
	}
}

func TestAHotLinkIsWatchedAgainAfterPollsStop(t *testing.T) {
	all, _ := start(t, 3, func(c *Config) { c.Plaintext = true })
	for _, from := range []group.Proc{0, 2, 0} {
		for range 3 * directReadAfter {
			all.exchange(t, from, 1)
		}
	}
	heard := len(all[1].frames[0])
	all[0].say(t, 1, "last")
	all[0].Poll()
	sleepUntil(t, all[1], "the last frame", func() bool { return len(all[1].frames[0]) > heard })
}

func TestAnIdleTransportStopsTicking(t *testing.T) {
	all, _ := start(t, 2, nil)
	all.exchange(t, 0, 1)
	w := all[1].monitor
	for deadline := time.Now().Add(time.Minute); w.state.Load() != waiting; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the monitor never armed the notifier")
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer.Stop() {
		t.Error("its timer still runs")
	}
}

func TestALoneFrameLeavesAtOnceAndAllocatesNothing(t *testing.T) {
	all, _ := start(t, 2, func(c *Config) { c.Plaintext = true })
	all.exchange(t, 0, 1)
	l, payload := all[0].links[1], make([]byte, 8)
	allocations := testing.AllocsPerRun(100, func() {
		all[0].Poll()
		if l.Send(&l.header, payload); l.out.len() > 0 {
			t.Error("the frame was held back")
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
