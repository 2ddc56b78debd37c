// Package timers finds the pending timers of this process, which no API of Go's shows.
//
// It reads the runtime's memory, but links to none of its symbols. It first looks for timers
// that it has made itself, so with a Go whose layouts differ it reports that it cannot tell.
package timers

import (
	"maps"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// A Set describes the timers that will wake or start a goroutine. It leaves out those of
// time.Sleep and of I/O deadlines, whose goroutines a stack dump tells apart.
type Set struct {
	// Receivers has the numbers of the goroutines that wait on a Timer's or Ticker's channel.
	Receivers []uint64
	// Functions has the code address of each function that time.AfterFunc will call.
	Functions []uintptr
}

// patience bounds the wait for a goroutine to be scheduled.
const patience = time.Second

// known is what has been learnt about the runtime.
var known struct {
	sync.Mutex
	heaps    []uintptr
	funcType uintptr // the argType of a timer from time.AfterFunc
	idWord   int     // where a goroutine has its number
	verified bool
}

// Pending returns the timers, or false if it cannot tell. It takes none of the runtime's locks,
// so it may miss a timer while others on the same P are being set or fired.
//
// The function id must return the number of the goroutine that calls it.
func Pending(id func() uint64) (s Set, ok bool) {
	known.Lock()
	defer known.Unlock()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }() // After a fault, ok is false.
	own := sample()
	if own.isFake || peek[uintptr](own.arg) != nothingCode { // Package synctest keeps its fake timers elsewhere.
		return s, false
	}
	known.funcType = own.argType
	if procs := runtime.GOMAXPROCS(0); len(known.heaps) < procs {
		if known.heaps = findHeaps(procs); known.heaps == nil {
			return s, false
		}
	}
	if known.verified = known.verified || verify(id); !known.verified {
		return s, false
	}
	return scan(), true
}

func scan() (s Set) {
	for _, address := range known.heaps {
		heap := peek[timerHeap](address)
		for i := range heap.length {
			entry := peek[heapEntry](heap.entries + i*heapEntrySize)
			if entry.timer == 0 {
				continue // It has just been removed.
			}
			switch t := peek[timer](entry.timer); {
			case t.state&stopped != 0 || t.when == 0:
			case t.isChan:
				for _, g := range t.receivers() {
					s.Receivers = append(s.Receivers, g[known.idWord])
				}
			case t.argType == known.funcType:
				s.Functions = append(s.Functions, peek[uintptr](t.arg))
			}
		}
	}
	return s
}

func (t timer) receivers() (all []goroutine) {
	for next := peek[channel](t.arg).receivers; next != 0 && len(all) < int(t.blocked); {
		r := peek[receiver](next)
		if next = r.next; r.goroutine == 0 {
			break // It has just been woken.
		}
		all = append(all, peek[goroutine](r.goroutine))
	}
	return all
}

func inside(t *time.Timer) timer {
	defer runtime.KeepAlive(t)
	return peek[timeTimer](reflect.ValueOf(t).Pointer()).timer
}

func nothing() {}

var nothingCode = reflect.ValueOf(nothing).Pointer()

// sample returns a timer as it was in the heap of the caller's P.
func sample() timer {
	t := time.AfterFunc(time.Hour, nothing)
	defer t.Stop()
	return inside(t)
}

// findHeaps keeps all Ps busy until a goroutine has set a timer on each. It returns nil if that
// takes too long.
func findHeaps(procs int) []uintptr {
	const sampleInterval = 100 * time.Microsecond
	var mu sync.Mutex
	found, start := map[uintptr]bool{}, time.Now()
	finished := func() bool {
		heap := sample().heap
		mu.Lock()
		defer mu.Unlock()
		found[heap] = true
		return len(found) >= procs || time.Since(start) > patience
	}
	var all sync.WaitGroup
	for range procs {
		all.Go(func() {
			for !finished() {
				for since := time.Now(); time.Since(since) < sampleInterval; { // Sleeping would give up the P.
				}
			}
		})
	}
	if all.Wait(); len(found) != procs {
		return nil
	}
	return slices.Collect(maps.Keys(found))
}

// verify finds idWord, and reports whether a scan shows a timer of each kind.
func verify(id func() uint64) bool {
	call, wait, number := time.AfterFunc(time.Hour, nothing), time.NewTimer(time.Hour), make(chan uint64)
	defer call.Stop()
	defer wait.Reset(0)
	go func() {
		number <- id()
		<-wait.C
	}()
	want := <-number
	for start := time.Now(); time.Since(start) < patience; time.Sleep(time.Millisecond) {
		if waiting := inside(wait).receivers(); len(waiting) == 1 {
			words := waiting[0][:]
			if known.idWord = slices.Index(words, want); known.idWord < 0 || slices.Contains(words[known.idWord+1:], want) {
				return false // The next try has another number.
			}
			s := scan()
			return slices.Contains(s.Receivers, want) && slices.Contains(s.Functions, nothingCode)
		}
	}
	return false
}
