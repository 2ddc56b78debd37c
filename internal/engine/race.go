package engine

import (
	"math/bits"
	"time"
)

// A race finds out whether a single copy or a stream is quicker. That depends on the
// processor, on huge pages, on which caches the two CPUs share, on whether the data is
// newly written and on whether the sender is computing. So it is timed, for each kind
// of memory and each power of two in length.
type race struct {
	contests [memoryKinds][8]contest
	// The latest transfer. Only one that has the engine to itself is timed.
	last  Request
	timed *contest
	began time.Duration
}

// A memoryKind says how a single copy would reach a sender's buffer.
type memoryKind uint8

const (
	smallPages memoryKind = iota // through the kernel
	hugePages                    // likewise, but with less to look up
	sharedHeap
	memoryKinds
)

// A contest is the race for transfers of one sort. It reads no clock.
type contest struct {
	runs           uint
	trial          int // the turns left
	triesSingle    bool
	single, stream recent
}

// recent holds the last few times per byte. Noise only adds, so the least counts.
type recent [3]float32

func (r *recent) add(sample float32) {
	if r[0] == 0 {
		r[0], r[1] = sample, sample
	}
	*r = recent{sample, r[0], r[1]}
}

func (r *recent) cost() float32 { return min(r[0], r[1], r[2]) }

const (
	// raceMin is the length below which the heap always wins, and the kernel never.
	raceMin = 64 << 10
	// The other way is timed at the firstTry, and then once in retryEvery. It gets a few
	// turns in a row, since the first finds the lines where the other way left them.
	firstTry, retryEvery, turns = 4, 256, 3
	timeEvery                   = 4
)

// A single copy leaves the lines of both buffers in the other rank's cache. The program
// pays for that later, where the race cannot see it, so the copy must lead by a margin.
// One that takes less than nearCost, in nanoseconds per byte, has moved no line far.
const margin, nearCost = 1.75, 0.02

// singleLeads reports whether the single copy has been the better way. Until both
// have been timed, it is for the heap alone.
func (c *contest) singleLeads(kind memoryKind) bool {
	single, stream := c.single.cost(), c.stream.cost()
	if single == 0 || stream == 0 {
		return kind == sharedHeap
	}
	return single*margin < stream || single < min(stream, nearCost)
}

// next picks the way for a transfer that could be timed, and says whether to do so.
func (c *contest) next(kind memoryKind) (single, timed bool) {
	single = c.singleLeads(kind)
	if c.runs++; c.runs%retryEvery == firstTry {
		c.trial, c.triesSingle = turns, !single
	}
	switch {
	case c.trial > 0:
		c.trial--
		return c.triesSingle, true
	case c.runs&(c.runs-1) == 0: // The way that went first met cold pages, so it is owed some more turns.
		return kind == sharedHeap, true
	}
	return single, c.runs < firstTry || c.runs%timeEvery == 0
}

// prefersSingle picks the way for r's payload, and may start timing it.
func (c *race) prefersSingle(r *request, kind memoryKind) bool {
	// What is too long for the caches leaves no lines behind.
	if r.length < raceMin || kind == sharedHeap && r.length >= bypassMin {
		return kind == sharedHeap
	}
	contests, alone := &c.contests[kind], c.last.ready()
	contest := &contests[min(bits.Len(uint(r.length/raceMin)), len(contests))-1]
	if c.last, c.timed = r.handle(), nil; !alone {
		return kind == sharedHeap || contest.singleLeads(kind)
	}
	single, timed := contest.next(kind)
	if timed {
		c.timed, c.began = contest, now()
	}
	return single
}

// finish stops the clock, if it runs for r.
func (c *race) finish(r *request) {
	if c.timed == nil || c.last != r.handle() {
		return
	}
	sample := float32(now()-c.began) / float32(r.length)
	if r.streamed {
		c.timed.stream.add(sample)
	} else {
		c.timed.single.add(sample)
	}
	c.timed = nil
}
