package engine

import "testing"

// kernelCopiesIn runs transfers at the given costs, and returns how many the kernel got.
func kernelCopiesIn(c *contest, transfers int, kernel, stream float32) (copies int) {
	for range transfers {
		way, cost := &c.stream, stream
		chosen, timed := c.next()
		if chosen {
			way, cost = &c.kernel, kernel
			copies++
		}
		if timed {
			way.add(cost)
		}
	}
	return copies
}

func TestRaceFollowsTheQuickerWay(t *testing.T) {
	const transfers = 4 * retryEvery
	var c contest
	if copies := kernelCopiesIn(&c, firstTry-1, 1, 3); copies != 0 {
		t.Errorf("the kernel got %d of the first transfers", copies)
	}
	for _, phase := range []struct {
		kernel, stream float32
		wantKernel     bool
	}{{1, 3, true}, {4, 3, false}, {1, 3, true}, {2.5, 3, false}, {2.5, 9, true}, {2.5, 1, false}, {0.014, 0.02, true}, {0.028, 0.04, false}} {
		kernelCopiesIn(&c, 2*retryEvery, phase.kernel, phase.stream)
		astray := kernelCopiesIn(&c, transfers, phase.kernel, phase.stream)
		if phase.wantKernel {
			astray = transfers - astray
		}
		if astray == 0 || astray > transfers/50 {
			t.Errorf("%+v: %d of %d transfers tried the slower way", phase, astray, transfers)
		}
	}
}
