//go:build !race

package cpu

import "testing"

func TestRunnableCountsItsCallerAndAllocatesNothing(t *testing.T) {
	var threads int
	if n := testing.AllocsPerRun(10, func() { threads = Runnable() }); n != 0 || threads < 1 {
		t.Errorf("%d threads, with %v allocations", threads, n)
	}
}
