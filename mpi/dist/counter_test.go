package dist

import (
	"maps"
	"math/rand/v2"
	"strings"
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

func FuzzAddFields(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	pieces := []string{" ", " ", "\t", "\n", "\u00a0", "\u2003", "\x00", "\x7f", "\xc2", "é", "!", "a", "word", "8 letter", "thirteenbytes"}
	for range 50 {
		var text strings.Builder
		for range r.IntN(60) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		f.Add(text.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		var c Counter
		want := map[string]int{}
		c.AddFields(text)
		for _, word := range strings.Fields(text) {
			c.Add(word) // which must find the same slot
			want[word] += 2
		}
		if got := c.Map(); !maps.Equal(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	})
}
