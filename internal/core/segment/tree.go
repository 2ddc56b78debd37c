package segment

import "math/bits"

// A Merge is one step in the reduction of n posts: Dst = Left op Right. An index below
// n is a post, index n is the result, and each higher one is a temporary.
type Merge struct{ Dst, Left, Right int }

// AppendMerges appends the steps that reduce n posts in the order of every reduction: a
// binary tree, split at the largest power of two below the count. Only the last step
// writes the result, which may therefore share its memory with an operand.
func AppendMerges(merges []Merge, n int) []Merge {
	merges, _ = appendSubtree(merges, 0, n, n, n+1)
	return merges
}

// appendSubtree reduces count posts into dst, with the temporaries from free on. It
// returns where the result is, since a single post stays in place.
func appendSubtree(merges []Merge, first, count, dst, free int) (_ []Merge, result int) {
	if count <= 1 {
		return merges, first
	}
	split := 1 << (bits.Len(uint(count-1)) - 1)
	merges, left := appendSubtree(merges, first, split, free, free)
	merges, right := appendSubtree(merges, first+split, count-split, free+1, free+1)
	return append(merges, Merge{dst, left, right}), dst
}

// Temporaries returns how many temporaries the merges of n posts use at most.
func Temporaries(n int) int {
	if n <= 2 {
		return 0
	}
	return bits.Len(uint(n - 1))
}
