package cpu

import (
	"runtime"
	"slices"
	"testing"
)

func TestMigrationStaysWithinTheBinding(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	all := Allowed()
	upper := all[len(all)/2:]
	err := Bound(upper, func() error {
		for n := range 2 * len(all) {
			if Migrate(n); !upper.Has(Current()) || !slices.Equal(Allowed(), upper) {
				t.Errorf("bound to %v, Migrate(%d) left the thread on %d of %v", upper, n, Current(), Allowed())
			}
		}
		return nil
	})
	if err != nil || !slices.Equal(Allowed(), all) {
		t.Errorf("the thread had %v, and now has %v: %v", all, Allowed(), err)
	}
}

func TestMigrationAllocatesNothing(t *testing.T) {
	n := 0
	if allocations := testing.AllocsPerRun(10, func() { n++; Migrate(n) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
