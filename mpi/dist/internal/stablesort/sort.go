// Package stablesort sorts and merges stably, with scratch space of half the length.
// That makes it several times as fast as [slices.SortStableFunc], which uses none.
package stablesort

import (
	"math"
	"math/bits"
	"reflect"
	"slices"
)

const (
	// short is the greatest length that is sorted by insertion.
	short = 20
	// long is the least length that is searched for keys or frequent elements.
	long = 1024
)

// A sorter's scratch is at least half as long as any slice that it is given.
type sorter[T any] struct {
	cmp     func(a, b T) int
	scratch []T
	strings []key

	keys              []key // that cmp may follow: see radix.go
	words, spareWords []uint64
}

// newSorter allocates only if spare is too short for n elements.
func newSorter[T any](n int, spare []T, cmp func(a, b T) int) *sorter[T] {
	if half := (n + 1) / 2; len(spare) < half {
		spare = make([]T, half)
	}
	strings := slices.DeleteFunc(keysOf(reflect.TypeFor[T](), 0), func(k key) bool { return k.kind != reflect.String })
	return &sorter[T]{cmp: cmp, scratch: spare, strings: strings}
}

// Sort sorts s. It overwrites spare, or allocates if that is not half as long as s.
func Sort[T any](s, spare []T, cmp func(a, b T) int) {
	switch {
	case slices.IsSortedFunc(s, cmp):
	case descends(s, cmp):
		slices.Reverse(s)
	default:
		z := newSorter(len(s), spare, cmp)
		z.guess(s)
		z.sort(s, bits.Len(uint(len(s))))
	}
}

// descends reports whether each element is less than the one before it.
func descends[T any](s []T, cmp func(a, b T) int) bool {
	for i := 1; i < len(s); i++ {
		if cmp(s[i], s[i-1]) >= 0 {
			return false
		}
	}
	return true
}

// sort follows a key if it can. Otherwise it merges, which is fastest unless many elements are
// equal. Then it partitions, but at most depth times, so that bad pivots cannot make it quadratic.
func (z *sorter[T]) sort(s []T, depth int) {
	if len(s) > len(z.scratch) || len(z.keys) > 0 && len(s) > radixLimit {
		half := len(s) / 2
		z.sort(s[:half], depth)
		z.sort(s[half:], depth)
		z.mergeInPlace(s, half)
		return
	}
	if z.radixSort(s, z.words, z.spareWords) {
		return
	}
	if pivot, ok := z.frequent(s); ok && depth > 0 {
		less, greater := z.partition(s, pivot)
		z.sort(less, depth-1)
		z.sort(greater, depth-1)
	} else {
		z.mergeSort(s, z.scratch[:len(s)], false)
	}
}

// frequent returns the median of a sample of s, if the sample holds it twice.
func (z *sorter[T]) frequent(s []T) (median T, ok bool) {
	if len(s) < long {
		return median, false
	}
	n := int(math.Sqrt(float64(len(s))))
	sample := z.scratch[:n]
	for i := range sample {
		sample[i] = s[i*n]
	}
	z.mergeSort(sample, z.scratch[n:2*n], false)
	median = sample[n/2]
	return median, z.cmp(sample[n/2-1], median) == 0 || z.cmp(median, sample[n/2+1]) == 0
}

// partition puts the elements that equal pivot in their final place, and returns those on each side.
func (z *sorter[T]) partition(s []T, pivot T) (less, greater []T) {
	cmp, scratch := z.cmp, z.scratch
	below, above, equal := 0, 0, len(scratch)
	for _, v := range s {
		switch order := cmp(v, pivot); {
		case order < 0:
			s[below] = v
			below++
		case order > 0:
			scratch[above] = v
			above++
		default:
			equal--
			scratch[equal] = v
		}
	}
	less, greater = s[:below], s[len(s)-above:]
	slices.Reverse(scratch[equal:])
	copy(s[below:], scratch[equal:])
	copy(greater, scratch)
	return less, greater
}

// mergeSort sorts s, and leaves the result there or, if moved is set, in other. The
// levels alternate between the two, so that none has to copy.
func (z *sorter[T]) mergeSort(s, other []T, moved bool) {
	if len(s) <= short {
		if !moved {
			other = s
		}
		insert(other, s, z.cmp)
		return
	}
	// With even parts the CPU mispredicts half of the branches in cmp. Uneven
	// ones take a sixth more comparisons, but a tenth less time.
	cut := len(s) * 2 / 7
	z.mergeSort(s[:cut], other[:cut], !moved)
	z.mergeSort(s[cut:], other[cut:], !moved)
	if !moved {
		s, other = other, s
	}
	z.merge(other, s[:cut], s[cut:])
}

// insert sorts src into dst, which may be src.
func insert[T any](dst, src []T, cmp func(a, b T) int) {
	for i, v := range src {
		for ; i > 0 && cmp(v, dst[i-1]) < 0; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = v
	}
}
