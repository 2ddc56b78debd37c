package engine

import "testing"

// singlesIn runs transfers at the given costs, and returns how many were single copies.
func singlesIn(c *contest, kind memoryKind, transfers int, single, stream float32) (singles int) {
	for range transfers {
		way, cost := &c.stream, stream
		chosen, timed := c.next(kind)
		if chosen {
			way, cost = &c.single, single
			singles++
		}
		if timed {
			way.add(cost)
		}
	}
	return singles
}

func TestRaceFollowsTheQuickerWay(t *testing.T) {
	const transfers = 4 * retryEvery
	for kind := range memoryKinds {
		var c contest
		for _, phase := range []struct {
			single, stream float32
			wantSingle     bool
		}{{1, 3, true}, {4, 3, false}, {1, 3, true}, {2.5, 3, false}, {2.5, 9, true}, {2.5, 1, false}, {0.014, 0.02, true}, {0.028, 0.04, false}} {
			singlesIn(&c, kind, 2*retryEvery, phase.single, phase.stream)
			astray := singlesIn(&c, kind, transfers, phase.single, phase.stream)
			if phase.wantSingle {
				astray = transfers - astray
			}
			if astray == 0 || astray > transfers/50 {
				t.Errorf("kind %d, %+v: %d of %d transfers tried the slower way", kind, phase, astray, transfers)
			}
		}
	}
}

func TestRaceBeginsWithASingleCopyOnlyFromTheHeap(t *testing.T) {
	for kind, want := range [memoryKinds]int{sharedHeap: firstTry - 1} {
		if got := singlesIn(new(contest), memoryKind(kind), firstTry-1, 1, 1); got != want {
			t.Errorf("kind %d began with %d single copies, want %d", kind, got, want)
		}
	}
}
