package front

import (
	"math/rand/v2"
	"testing"
)

func TestCompletedMappingsArePermutations(t *testing.T) {
	const numbers = 12
	random := rand.New(rand.NewPCG(1, 2))
	apply := func(pairs map[int64]int64, n int64) int64 {
		if to, ok := pairs[n]; ok {
			return to
		}
		return n
	}
	for range 1000 {
		own, standard := random.Perm(numbers)[:random.IntN(numbers)], random.Perm(numbers)
		m := mapping{in: map[int64]int64{}, out: map[int64]int64{}}
		for i, n := range own {
			m.in[int64(n)], m.out[int64(standard[i])] = int64(standard[i]), int64(n)
		}
		m.complete()
		for i, n := range own {
			if got := apply(m.in, int64(n)); got != int64(standard[i]) {
				t.Fatalf("%v to %v: %d becomes %d", own, standard, n, got)
			}
		}
		for n := range int64(numbers) {
			if back := apply(m.out, apply(m.in, n)); back != n {
				t.Fatalf("%v to %v: %d comes back as %d", own, standard, n, back)
			}
		}
	}
}
