package rma

import (
	"slices"
	"testing"
)

func TestRegionsAreRemovedInAnyOrder(t *testing.T) {
	var rs regions
	left := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for _, disp := range left {
		if err := rs.add(region{disp: disp, size: 1}); err != nil {
			t.Fatal(err)
		}
	}
	for _, disp := range []int{2, 0, 6, 3, 7, 1, 5, 4} {
		if !rs.remove(disp) || rs.remove(disp) {
			t.Fatalf("the region at %d was not removed just once", disp)
		}
		left = slices.DeleteFunc(left, func(d int) bool { return d == disp })
		if !slices.EqualFunc(rs.list, left, func(r region, d int) bool { return r.disp == d }) {
			t.Fatalf("the regions are %v, want those at %v", rs.list, left)
		}
	}
}
