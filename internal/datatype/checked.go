package datatype

import (
	"math"
	"math/bits"

	"github.com/covey-mpi/covey/internal/errclass"
)

// maxBytes bounds every size and displacement, so that a few can be added unchecked.
const maxBytes = math.MaxInt >> 2

// checked does arithmetic on sizes and displacements, and remembers an overflow.
type checked struct{ overflowed bool }

func (c *checked) add(a, b int) int { return c.fit(c.fit(a) + c.fit(b)) }

func (c *checked) mul(a, b int) int {
	if high, low := bits.Mul64(magnitude(a), magnitude(b)); high != 0 || low > maxBytes {
		c.overflowed = true
		return 0
	}
	return a * b
}

func magnitude(n int) uint64 { return uint64(max(n, -n)) }

func (c *checked) fit(n int) int {
	if n > maxBytes || n < -maxBytes {
		c.overflowed = true
		return 0
	}
	return n
}

func (c *checked) err() error {
	if c.overflowed {
		return errclass.Count.Errorf("the layout is too large: a size or displacement exceeds %d bytes", maxBytes)
	}
	return nil
}

// An interval is the bytes from low up to high. The zero value is no interval at all.
type interval struct {
	low, high int
	exists    bool
}

func (v interval) union(w interval) interval {
	switch {
	case !v.exists:
		return w
	case !w.exists:
		return v
	}
	return interval{min(v.low, w.low), max(v.high, w.high), true}
}

// spread returns what count copies of v cover, stride apart from at.
func (c *checked) spread(v interval, at, count, stride int) interval {
	if !v.exists || count == 0 {
		return interval{}
	}
	last := c.add(at, c.mul(count-1, stride))
	return interval{c.add(v.low, min(at, last)), c.add(v.high, max(at, last)), true}
}
