package segment

import "math/bits"

// A Merge is one step in the reduction of n posts: Dst = Left op Right. An index below
// n is a post, index n is the result, and each higher one is a temporary.
type Merge struct{ Dst, Left, Right int }

// AppendMerges appends the steps that reduce n posts in the order of every reduction: a
// binary tree, split at the largest power of two below the count. Only the last step
// writes the result, which may therefore share its memory with an operand.
func AppendMerges(merges []Merge, n int) []Merge {
	var subtrees [16]int // where the result of each unmerged subtree is, the largest first
	depth := 0
	for post := range n {
		right, last := post, post == n-1
		// Subtrees of equal size merge like the carries of a binary counter, and at the end all do.
		for carries := bits.TrailingZeros(uint(post + 1)); depth > 0 && (carries > 0 || last); carries-- {
			depth--
			dst := n + 1 + depth
			if last && depth == 0 {
				dst = n
			}
			merges, right = append(merges, Merge{dst, subtrees[depth], right}), dst
		}
		subtrees[depth] = right
		depth++
	}
	return merges
}

// Temporaries returns how many temporaries the merges of n posts use at most.
func Temporaries(n int) int {
	if n <= 2 {
		return 0
	}
	return bits.Len(uint(n - 1))
}
