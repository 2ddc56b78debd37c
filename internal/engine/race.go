package engine

import (
	"math/bits"
	"time"
)

// A race finds out whether the kernel's copy or a stream is quicker. That depends on
// the processor, on huge pages, on which caches the two CPUs share and on whether
// the sender is computing, so it is timed, for each power of two in length.
type race struct {
	ordinary, favoured [8]contest
	// The latest transfer. Only one that has the engine to itself is timed.
	last  Request
	timed *contest
	began time.Duration
}

// A contest is the race for transfers of one sort. It reads no clock.
type contest struct {
	runs           uint
	trial          int // the turns left
	triesKernel    bool
	kernel, stream recent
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
	// kernelMin is the size from which the kernel's copy may beat a stream.
	kernelMin = 64 << 10
	// The other way is timed at the firstTry, and then once in retryEvery. It gets a few
	// turns in a row, since the first finds the lines where the other way left them.
	firstTry, retryEvery, turns = 4, 256, 3
	timeEvery                   = 4
)

// The kernel's copy leaves the lines of both buffers in the other rank's cache. The program
// pays for that later, where the race cannot see it, so the copy must lead by a margin.
// One that takes less than nearCost, in nanoseconds per byte, has moved no line far.
const margin, nearCost = 1.75, 0.02

func (c *contest) kernelLeads() bool {
	kernel, stream := c.kernel.cost(), c.stream.cost()
	return kernel > 0 && (kernel*margin < stream || kernel < min(stream, nearCost))
}

// next picks the way for a transfer that could be timed, and says whether to do so.
func (c *contest) next() (kernel, timed bool) {
	kernel = c.kernelLeads()
	if c.runs++; c.runs%retryEvery == firstTry {
		c.trial, c.triesKernel = turns, !kernel
	}
	switch {
	case c.trial > 0:
		c.trial--
		return c.triesKernel, true
	case c.runs&(c.runs-1) == 0: // The first streams met cold pages, so they are owed some more turns.
		return false, true
	}
	return kernel, c.runs < firstTry || c.runs%timeEvery == 0
}

// prefersKernel picks the way for r's payload, and may start timing it.
func (c *race) prefersKernel(r *request, favoured bool) bool {
	if r.length < kernelMin {
		return false
	}
	contests, alone := &c.ordinary, c.last.ready()
	if favoured {
		contests = &c.favoured
	}
	contest := &contests[min(bits.Len(uint(r.length/kernelMin)), len(contests))-1]
	if c.last, c.timed = r.handle(), nil; !alone {
		return contest.kernelLeads()
	}
	kernel, timed := contest.next()
	if timed {
		c.timed, c.began = contest, now()
	}
	return kernel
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
		c.timed.kernel.add(sample)
	}
	c.timed = nil
}
