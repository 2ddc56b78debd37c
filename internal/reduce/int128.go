package reduce

import "math/bits"

// An int128 is C's, on a little-endian processor.
type int128 struct{ low, high uint64 }

// int128Loops takes the sign bit of the high word, or 0 for unsigned integers.
func int128Loops(sign uint64) loops {
	less := func(a, b int128) bool {
		return a.high^sign < b.high^sign || a.high == b.high && a.low < b.low
	}
	logical := func(f func(a, b bool) bool) loop {
		return loopOf(func(a, b int128) int128 {
			return int128{low: uint64(truth(f(a != int128{}, b != int128{})))}
		})
	}
	return loops{
		Sum: loopOf(func(a, b int128) int128 {
			low, carry := bits.Add64(a.low, b.low, 0)
			return int128{low, a.high + b.high + carry}
		}),
		Prod: loopOf(func(a, b int128) int128 {
			high, low := bits.Mul64(a.low, b.low)
			return int128{low, high + a.low*b.high + a.high*b.low}
		}),
		Min: loopOf(func(a, b int128) int128 {
			if less(b, a) {
				return b
			}
			return a
		}),
		Max: loopOf(func(a, b int128) int128 {
			if less(a, b) {
				return b
			}
			return a
		}),
		LogicalAnd: logical(func(a, b bool) bool { return a && b }),
		LogicalOr:  logical(func(a, b bool) bool { return a || b }),
		LogicalXor: logical(func(a, b bool) bool { return a != b }),
	}
}
