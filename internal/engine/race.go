package engine

import (
	"math/bits"
	"time"
)

// A race finds out whether the kernel's copy or a stream is quicker. That depends on
// the processor, on huge pages, on which caches the two CPUs share and on whether
// the sender is computing, so it is timed, for each power of two in length.
type race struct {
	classes [8]struct {
		runs uint
		cost [2]float32 // time per byte, of the kernel and of a stream
	}
	lastEnd time.Duration
}

// retryEvery is how seldom, in the end, the slower way is timed again.
const retryEvery = 128

func (c *race) class(length int) int {
	return min(bits.Len(uint(length/kernelMin))-1, len(c.classes)-1)
}

// prefersKernel picks the way for r's payload, and starts timing it.
func (e *Engine) prefersKernel(r *request) bool {
	if r.length < kernelMin {
		return false
	}
	if e.sharesCPU { // A stream would switch between the two ranks again and again.
		return true
	}
	class := &e.race.classes[e.race.class(r.length)]
	class.runs++
	r.began = now()
	retry := class.runs%retryEvery == 0 || class.runs > 2 && class.runs&(class.runs-1) == 0
	return class.cost[0] < class.cost[1] != retry
}

func (c *race) record(r *request) {
	end := now()
	// A stream waits for those before it, which is not its own cost.
	sample := float32(end-max(r.began, c.lastEnd)) / float32(r.length)
	c.lastEnd = end
	cost := &c.classes[c.class(r.length)].cost[0]
	if r.streamed {
		cost = &c.classes[c.class(r.length)].cost[1]
	}
	// Noise only ever adds time, so a quick run is believed at once and a slow one slowly.
	if *cost == 0 || sample < *cost {
		*cost = sample
	} else {
		*cost = min(sample, *cost*1.1)
	}
}
