package window

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/reduce"
)

// newWindow returns an origin's window. Rank 0 is mapped, with units of 8 bytes, and rank 1 is on another host.
func newWindow(memory []byte, c *LockBlock) *Window {
	return &Window{Owner: 1, Targets: []Target{{Memory: memory, LockBlock: c, Unit: 8}, {Unit: 8}}}
}

func number(n uint64) []byte { return binary.NativeEndian.AppendUint64(nil, n) }

func builtin(t *testing.T, code reduce.Code, kind datatype.Kind) *reduce.Op {
	op, err := reduce.Builtin(code, kind)
	if err != nil {
		t.Fatal(err)
	}
	return op
}

func TestAMissChangesNothing(t *testing.T) {
	sum, product := builtin(t, reduce.Sum, datatype.Int64), builtin(t, reduce.Prod, datatype.Complex64)
	one, result := number(1), number(9)
	fenced := func(w *Window) { w.Epochs.Fenced = true }
	locked := func(w *Window) {
		if !w.Lock(0, LockShared, false) {
			t.Fatal("a free lock was not taken")
		}
	}
	put := func(rank, disp int) func(*Window) bool { return func(w *Window) bool { return w.Put(rank, disp, one) } }
	add := func(w *Window) bool { return w.Accumulate(0, 0, sum, one, result) }
	lock := func(w *Window) bool { return w.Lock(0, LockExclusive, false) }
	unlock := func(w *Window) bool { return w.Unlock(0) }
	for name, test := range map[string]struct {
		prepare func(*Window)
		call    func(*Window) bool
	}{
		"put outside an epoch":        {func(*Window) {}, put(0, 0)},
		"accumulate outside an epoch": {func(*Window) {}, add},
		"no such rank":                {fenced, put(-3, 0)},
		"unmapped":                    {fenced, put(1, 0)},
		"past the end":                {fenced, put(0, 2)},
		"before the start":            {fenced, put(0, -1)},
		"overflow":                    {fenced, put(0, math.MaxInt/4+1)},
		"traced":                      {func(w *Window) { fenced(w); w.Targets = nil }, put(0, 0)},
		"freed":                       {func(w *Window) { fenced(w); w.Epochs.Freed = true }, put(0, 0)},
		"no kernel":                   {fenced, func(w *Window) bool { return w.Accumulate(0, 0, product, one, result) }},
		"no operand":                  {fenced, func(w *Window) bool { return w.Accumulate(0, 0, sum, nil, result) }},
		"no-op without a result":      {fenced, func(w *Window) bool { return w.Accumulate(0, 0, builtin(t, reduce.NoOp, datatype.Int64), one, nil) }},
		"in place":                    {fenced, func(w *Window) bool { return w.Accumulate(0, 0, sum, result, result) }},
		"swap in place":               {fenced, func(w *Window) bool { return w.CompareAndSwap(0, 0, result, one, result) }},
		"accumulate lock is held":     {func(w *Window) { fenced(w); w.Targets[0].LockBlock.AccumulateLock.Store(7) }, add},
		"epochs are being changed":    {func(w *Window) { w.Epochs.TryLock() }, lock},
		"lock is held":                {func(w *Window) { fenced(w); w.Targets[0].LockBlock.TryLock(LockShared, false) }, lock},
		"locked twice":                {locked, func(w *Window) bool { return w.Lock(0, LockShared, false) }},
		"lock after a fenced access":  {func(w *Window) { fenced(w); w.BeginFenceEpoch() }, lock},
		"not locked":                  {fenced, unlock},
		"others are queued":           {func(w *Window) { locked(w); w.Targets[0].LockBlock.Lock.Or(Queued) }, unlock},
		"messages are outstanding":    {func(w *Window) { locked(w); w.Outstanding.Add(1) }, unlock},
		"flush of messages":           {func(w *Window) { w.AllInEpoch.Store(true); w.Outstanding.Add(1) }, func(w *Window) bool { return w.Flush(1) }},
	} {
		memory, locks := make([]byte, 16), new(LockBlock)
		w := newWindow(memory, locks)
		state := func() string { return fmt.Sprintf("%v %v %v %v", w, memory, locks, result) }
		test.prepare(w)
		if before := state(); test.call(w) {
			t.Errorf("%s: the fast path did the call", name)
		} else if after := state(); after != before {
			t.Errorf("%s: the state went from\n%s to\n%s", name, before, after)
		}
	}
}

func TestTheFirstAccessBeginsTheEpochOfAFence(t *testing.T) {
	w, got := newWindow(make([]byte, 16), new(LockBlock)), number(0)
	w.Epochs.Fenced = true
	if !w.Put(0, 1, number(5)) || !w.Get(0, 1, got) || string(got) != string(number(5)) || w.Epochs.CanBeginAccess() {
		t.Errorf("got %v in the epochs %+v", got, &w.Epochs)
	}
}

func TestAnOversubscribedRankIsToldToYield(t *testing.T) {
	w, syncs := &Window{Oversubscribed: true}, 1
	for ; w.Sync(); syncs++ {
	}
	if syncs != syncsPerYield || w.Sync() {
		t.Errorf("Sync missed at call %d, or did not go on missing", syncs)
	}
	if w.Yielded(); !w.Sync() {
		t.Error("Sync misses after a yield")
	}
}

// Two origins with two threads each count in rank 0, under its lock and with both kinds of atomic.
func TestThreadsAndOriginsExcludeEachOther(t *testing.T) {
	const origins, threads, rounds = 2, 2, 500
	memory, locks, sum := make([]byte, 16), new(LockBlock), builtin(t, reduce.Sum, datatype.Uint64)
	until := func(call func() bool) {
		for !call() {
			runtime.Gosched()
		}
	}
	var running sync.WaitGroup
	for range origins {
		locking, atomics := newWindow(memory[:8], locks), newWindow(memory[8:], locks)
		atomics.AllInEpoch.Store(true)
		for range threads {
			running.Go(func() {
				seen := number(0)
				plusOne := func() []byte { return number(binary.NativeEndian.Uint64(seen) + 1) }
				for range rounds {
					until(func() bool { return locking.Lock(0, LockExclusive, false) })
					if !locking.Get(0, 0, seen) || !locking.Put(0, 0, plusOne()) {
						t.Error("an access under the lock missed")
					}
					until(func() bool { return locking.Unlock(0) })
					until(func() bool { return atomics.Accumulate(0, 0, sum, number(1), seen) })
					until(func() bool {
						guess := string(seen)
						return atomics.CompareAndSwap(0, 0, plusOne(), seen, seen) && string(seen) == guess
					})
				}
			})
		}
	}
	running.Wait()
	if want := append(number(origins*threads*rounds), number(2*origins*threads*rounds)...); string(memory) != string(want) {
		t.Errorf("the counts are %v, want %v", memory, want)
	}
}
