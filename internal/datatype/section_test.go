package datatype

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// offsets lists where each byte of a contiguous copy of s comes from.
func (s Section) offsets() []int {
	all := make([]int, s.ElementSize)
	for i := range all {
		all[i] = i
	}
	for _, d := range s.Dimensions {
		inner := slices.Clone(all)
		for index := 1; index < d.Extent; index++ {
			for _, offset := range inner {
				all = append(all, offset+index*d.Stride)
			}
		}
	}
	return all
}

func bytesOf(t *Type, size int) (all []int) {
	for start, length := range t.Runs(0, size) {
		for i := range length {
			all = append(all, start+i)
		}
	}
	return all
}

func TestASelectionHasTheBytesOfAContiguousCopy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		s := Section{ElementSize: 1 + random.IntN(8)}
		for reach, rank := s.ElementSize, 1+random.IntN(3); rank > 0; rank-- {
			d := Dimension{1 + random.IntN(4), reach * []int{1, 2, -1, -3}[random.IntN(4)]}
			s.Dimensions, reach = append(s.Dimensions, d), d.Extent*max(d.Stride, -d.Stride)
		}
		offsets := s.offsets()
		if contiguous := slices.IsSorted(offsets) && offsets[len(offsets)-1] == len(offsets)-1; s.Contiguous() != contiguous {
			t.Fatalf("%v: Contiguous is not %t", s, contiguous)
		}
		length := 1 + random.IntN(5)
		elements, _ := Vector(1+random.IntN(2), length, length+random.IntN(2), Basic(Uint8))
		displacement := random.IntN(s.Size())
		count := random.IntN((s.Size()-displacement)/elements.Extent() + 1)
		want := bytesOf(elements, count*elements.Size())
		for i, at := range want {
			want[i] = offsets[displacement+at]
		}
		selected, err := s.Select(elements, displacement, count)
		if err != nil {
			t.Fatal(err)
		}
		if got := bytesOf(selected, selected.Size()); !slices.Equal(got, want) {
			t.Fatalf("%v from byte %d: got %v, want %v", s, displacement, got, want)
		}
	}
}
