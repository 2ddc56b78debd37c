package heap

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRangesAgainstAModel(t *testing.T) {
	const first, length = 3, 2000
	var rs Ranges
	rs.Add(first, length-first)
	var taken [length]bool
	longestFree := func() (longest int) {
		run := 0
		for _, is := range taken[first:] {
			if run++; is {
				run = 0
			}
			longest = max(longest, run)
		}
		return longest
	}
	mark := func(r *Range, is bool) { copy(taken[r.Start:], slices.Repeat([]bool{is}, r.Length)) }
	random := rand.New(rand.NewPCG(3, 4))
	var live []*Range
	for step := 0; step < 10000 || len(live) > 0; step++ {
		if len(live) > 0 && (step >= 10000 || random.IntN(5) < 2) {
			i := random.IntN(len(live))
			mark(live[i], false)
			r := rs.Put(live[i])
			if end := r.Start + r.Length; r.Start > first && !taken[r.Start-1] || end < length && !taken[end] {
				t.Fatalf("step %d: %d from %d are not merged with a free neighbour", step, r.Length, r.Start)
			}
			live = slices.Delete(live, i, i+1)
			continue
		}
		n, align := 1+random.IntN(1<<random.IntN(9)), 1<<random.IntN(6)
		switch r := rs.Take(n, align); {
		case r == nil && longestFree() > (n+align)*9/8:
			t.Fatalf("step %d: %d aligned to %d were refused, with %d free in a row", step, n, align, longestFree())
		case r == nil:
		case r.Length != n || r.Start%align != 0 || r.Start < first || slices.Contains(taken[r.Start:][:n], true):
			t.Fatalf("step %d: %d from %d are not %d free ones aligned to %d", step, r.Length, r.Start, n, align)
		default:
			mark(r, true)
			live = append(live, r)
		}
	}
	if rs.Take(length-first, 1) == nil {
		t.Error("the ranges have not become one again")
	}
}
