package engine

import (
	"math/bits"
	"time"
)

// A race finds out whether the kernel's copy or a stream is quicker. That depends on
// the processor, on huge pages, on which caches the two CPUs share and on whether
// the sender is computing, so it is timed, for each power of two in length.
type race struct {
	ordinary, favoured [8]raceClass
	// The latest transfer. Only one that has the engine to itself is timed.
	last  Request
	class *raceClass
	began time.Duration
}

type raceClass struct {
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
	// The other way is timed at the firstTry, and then once in retryEvery. It gets a few
	// turns in a row, since the first finds the lines where the other way left them.
	firstTry, retryEvery, turns = 4, 256, 3
	// kernelMargin is because the kernel also takes the sender's lines away from it,
	// which costs later and is not seen here.
	kernelMargin = 1.5
)

func (c *race) classOf(length int, favoured bool) *raceClass {
	i := min(bits.Len(uint(length/kernelMin)), len(c.ordinary)) - 1
	if favoured {
		return &c.favoured[i]
	}
	return &c.ordinary[i]
}

// prefersKernel picks the way for r's payload, and starts timing it.
func (e *Engine) prefersKernel(r *request, favoured bool) bool {
	if r.length < kernelMin {
		return false
	}
	c := &e.race
	class, alone := c.classOf(r.length, favoured), c.last.ready()
	kernel := class.kernel.cost() > 0 && class.kernel.cost()*kernelMargin < class.stream.cost()
	if c.last, c.class, c.began = r.handle(), class, 0; !alone {
		return kernel
	}
	c.began = now()
	if class.runs++; class.runs%retryEvery == firstTry {
		class.trial, class.triesKernel = turns, !kernel
	}
	if class.trial > 0 {
		class.trial--
		return class.triesKernel
	}
	return kernel && class.runs&(class.runs-1) != 0
}

// finish stops the clock, if it runs for r.
func (c *race) finish(r *request) {
	if c.began == 0 || c.last != r.handle() {
		return
	}
	sample := float32(now()-c.began) / float32(r.length)
	if c.began = 0; r.streamed {
		c.class.stream.add(sample)
	} else {
		c.class.kernel.add(sample)
	}
}
