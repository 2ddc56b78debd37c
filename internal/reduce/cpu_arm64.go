package reduce

import "unsafe"

const neon = scalar + 1

// instructionSets returns what this processor runs, the fastest first.
func instructionSets() []instructionSet { return []instructionSet{neon, scalar} }

// simd runs k's routine in set, and reports false if there is none.
//
//direct:nosplit
func (k Kernel) simd(set instructionSet, dst, left, right unsafe.Pointer, n int) bool {
	return set == neon && k.neon(dst, left, right, n)
}
