package timers

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func id() (n uint64) {
	text := make([]byte, 64)
	_, _ = fmt.Sscanf(string(text[:runtime.Stack(text, false)]), "goroutine %d", &n)
	return n
}

func marker() { panic("a timer of the test has fired") }

// await waits until the timers are known, and satisfy a condition.
func await(t *testing.T, what string, satisfied func(Set) bool) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		s, ok := Pending(id)
		if ok && satisfied(s) {
			return
		} else if time.Since(start) > time.Minute {
			t.Fatalf("%s: got %v, %v", what, s, ok)
		}
	}
}

func markers(s Set) int {
	return len(slices.DeleteFunc(s.Functions, func(code uintptr) bool { return code != reflect.ValueOf(marker).Pointer() }))
}

func TestTheTimersOfEveryPAreFound(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 8, 3} {
		runtime.GOMAXPROCS(procs)
		all := make([]*time.Timer, 64)
		var setting sync.WaitGroup
		for i := range all {
			setting.Go(func() {
				runtime.LockOSThread() // It then ends its thread, which passes its P on.
				all[i] = time.AfterFunc(time.Hour, marker)
			})
		}
		setting.Wait()
		await(t, "set", func(s Set) bool { return markers(s) == len(all) })
		for _, timer := range all {
			timer.Stop()
		}
		await(t, "stopped", func(s Set) bool { return markers(s) == 0 })
	}
}

func TestEveryReceiverOfATickerIsFound(t *testing.T) {
	ticks, over, ids := time.Tick(time.Hour), make(chan int), make(chan uint64)
	var want []uint64
	for range 3 {
		go func() {
			ids <- id()
			select {
			case <-ticks:
			case <-over:
			}
		}()
		want = append(want, <-ids)
	}
	slices.Sort(want)
	await(t, "waiting", func(s Set) bool { return slices.Equal(slices.Sorted(slices.Values(s.Receivers)), want) })
	close(over)
	await(t, "gone", func(s Set) bool { return len(s.Receivers) == 0 })
}

func TestAWrongAddressIsNoCrash(t *testing.T) {
	await(t, "at first", func(Set) bool { return true })
	defer func(right uintptr) { known.heaps[0] = right }(known.heaps[0])
	known.heaps[0] = ^uintptr(0) >> 1
	if _, ok := Pending(id); ok {
		t.Error("the timers count as known")
	}
}

func TestFakeTimersAreUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, ok := Pending(id); ok {
			t.Error("the timers count as known")
		}
	})
}
