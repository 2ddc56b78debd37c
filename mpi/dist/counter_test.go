package dist

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestCounterIsAsAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var c Counter
	want := map[string]int{}
	for _, adds := range []int{0, 1, len(c.batch), 1000, 20_000} {
		for range adds {
			word := make([]byte, r.IntN(len(inlineString{})+3))
			for i := range word {
				word[i] = "\x00a"[r.IntN(2)]
			}
			c.Add(string(word))
			want[string(word)]++
		}
		if got := c.Map(); !maps.Equal(got, want) {
			t.Fatalf("after %d more, it has %d strings and a map has %d, or their counts differ", adds, len(got), len(want))
		}
	}
}
