package stablesort

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// Most of the time of a comparison sort goes on mispredicted branches within cmp. But most
// functions order first by one field. So a sample suggests a key, a radix sort follows that,
// and cmp checks the result, with branches that are easy to predict. The input stays intact
// until then, so a wrong guess costs only time.

const (
	sampled = 128
	// radixLimit bounds the elements of one radix sort, which needs 16 bytes for each.
	radixLimit = 1 << 20
	// A word has the leading bits of an element's key, above its index.
	digitBits, keyBits = 11, 33
	indexBits          = 64 - keyBits
)

// guess looks for keys by which to sort s.
func (z *sorter[T]) guess(s []T) {
	if len(s) < long {
		return
	}
	sample := z.scratch[:sampled]
	for i := range sample {
		sample[i] = s[i*(len(s)/sampled)]
	}
	z.mergeSort(sample, z.scratch[sampled:2*sampled], false)
	if z.keys = guessKeys(sample, z.cmp); len(z.keys) > 0 {
		n := min(len(s), radixLimit)
		z.words, z.spareWords = make([]uint64, n), make([]uint64, n)
	}
}

// radixSort sorts s by the first of the keys, or reports false and leaves it as it is.
func (z *sorter[T]) radixSort(s []T, words, spare []uint64) bool {
	if len(z.keys) == 0 || len(s) < long {
		return false
	}
	words, spare = words[:len(s)], spare[:len(s)]
	width := pack(words, s, &z.keys[0])
	if width == 0 {
		return false
	}
	for shift := indexBits; shift < indexBits+width; shift += digitBits {
		sortByDigit(spare, words, shift)
		words, spare = spare, words
	}
	sorted := z.scratch[:len(s)]
	for i, word := range words {
		sorted[i] = s[word%(1<<indexBits)]
	}
	if !z.runsAscend(sorted, words) {
		z.keys = z.keys[1:]
		return false
	}
	copy(s, sorted)
	for i, j := range runs(words) {
		if run := s[i:j]; j-i > 1 && !slices.IsSortedFunc(run, z.cmp) && !z.radixSort(run, words[i:j], spare[i:j]) {
			z.mergeSort(run, sorted[:len(run)], false)
		}
	}
	return true
}

// pack gives each element its word, and returns how many bits of the keys differ.
func pack[T any](words []uint64, s []T, k *key) (width int) {
	least, greatest := uint64(math.MaxUint64), uint64(0)
	for i := range s {
		words[i] = k.of(unsafe.Pointer(&s[i]))
		least, greatest = min(least, words[i]), max(greatest, words[i])
	}
	width = bits.Len64(greatest - least)
	dropped := max(width-keyBits, 0)
	for i, word := range words {
		words[i] = (word-least)>>dropped<<indexBits | uint64(i)
	}
	return width - dropped
}

func sortByDigit(dst, src []uint64, shift int) {
	var next [1 << digitBits]uint32
	shift &= 63
	for _, word := range src {
		next[word>>shift%(1<<digitBits)]++
	}
	sum := uint32(0)
	for digit, count := range &next {
		next[digit], sum = sum, sum+count
	}
	for _, word := range src {
		at := &next[word>>shift%(1<<digitBits)]
		dst[*at] = word
		*at++
	}
}

// runs yields the bounds of each run of words with equal keys. The loop may change a run.
func runs(words []uint64) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, j := 0, 0; i < len(words); i = j {
			for j++; j < len(words) && words[j]>>indexBits == words[i]>>indexBits; {
				j++
			}
			if !yield(i, j) {
				return
			}
		}
	}
}

// runsAscend reports whether all elements of each run are less than all of the next. Were two
// equal, the key might have changed their order.
func (z *sorter[T]) runsAscend(s []T, words []uint64) bool {
	var greatest T
	for i, j := range runs(words) {
		for _, v := range s[i:j] {
			if i > 0 && z.cmp(greatest, v) >= 0 {
				return false
			}
		}
		if greatest = s[i]; j-i > 1 {
			greatest = slices.MaxFunc(s[i:j], z.cmp)
		}
	}
	return true
}
