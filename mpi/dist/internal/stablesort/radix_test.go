package stablesort

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type row struct {
	tiny   int8
	short  uint16
	single float32
	inner  struct{ long int64 }
	double float64
	name   string
	digest [10]byte
	index  int
}

func randomRow(r *rand.Rand, index int) row {
	v := row{tiny: int8(r.Int()), short: uint16(r.Int()), single: float32(r.NormFloat64()), index: index}
	v.inner.long, v.double = (r.Int64()-1<<62)>>r.IntN(63), r.NormFloat64()*math.Exp(20*r.NormFloat64())
	v.name = fmt.Sprintf("https://example/%x", r.Uint32()>>r.IntN(16))
	for i := range v.digest {
		v.digest[i] = byte(r.IntN(4))
	}
	return v
}

func TestAnyOrderIsKeptWhateverTheKeySuggests(t *testing.T) {
	const n = 5000
	rare := func(v row) bool { return v.index%1000 == 501 } // No sample has these.
	for name, c := range map[string]struct {
		guessed bool
		cmp     func(a, b row) int
		spoil   func(*row)
	}{
		"int8":       {true, func(a, b row) int { return cmp.Compare(a.tiny, b.tiny) }, nil},
		"reversed":   {true, func(a, b row) int { return cmp.Compare(b.short, a.short) }, nil},
		"float32":    {true, func(a, b row) int { return cmp.Compare(a.single, b.single) }, nil},
		"skewed":     {true, func(a, b row) int { return cmp.Compare(a.inner.long, b.inner.long) }, nil},
		"array":      {true, func(a, b row) int { return bytes.Compare(a.digest[:], b.digest[:]) }, nil},
		"string":     {true, func(a, b row) int { return strings.Compare(a.name, b.name) }, nil},
		"two fields": {true, func(a, b row) int { return cmp.Or(cmp.Compare(a.tiny, b.tiny), cmp.Compare(b.double, a.double)) }, nil},
		"zeros":      {true, func(a, b row) int { return cmp.Compare(a.double, b.double) }, func(v *row) { v.double = math.Copysign(0, float64(v.index%2000-1000)) }},
		"NaN":        {false, func(a, b row) int { return cmp.Compare(a.double, b.double) }, func(v *row) { v.double = math.NaN() }},
		"no prefix":  {false, func(a, b row) int { return strings.Compare(a.name, b.name) }, func(v *row) { v.name = "z" }},
		"rare ties":  {false, func(a, b row) int { return cmp.Compare(a.short/2, b.short/2) }, nil},
		"computed":   {false, func(a, b row) int { return cmp.Compare(a.short%1000, b.short%1000) }, nil},
	} {
		r := rand.New(rand.NewPCG(1, 2))
		s := make([]row, n)
		for i := range s {
			if s[i] = randomRow(r, i); c.spoil != nil && rare(s[i]) {
				c.spoil(&s[i])
			}
		}
		want := slices.SortedStableFunc(slices.Values(s), c.cmp)
		z := newSorter(n, nil, c.cmp)
		z.guess(s)
		z.sort(s, 20)
		if !slices.EqualFunc(s, want, func(a, b row) bool { return a.index == b.index }) {
			t.Errorf("%s: the order is wrong", name)
		}
		if guessed := len(z.keys) > 0; guessed != c.guessed {
			t.Errorf("%s: a key held to the end: %v", name, guessed)
		}
	}
}
