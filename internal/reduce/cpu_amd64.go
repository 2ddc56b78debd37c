package reduce

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

const (
	avx2 = scalar + 1 + iota
	avx512
)

// instructionSets returns what this processor runs, the fastest first.
func instructionSets() []instructionSet {
	switch {
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ:
		return []instructionSet{avx512, avx2, scalar}
	case cpu.X86.HasAVX2:
		return []instructionSet{avx2, scalar}
	}
	return []instructionSet{scalar}
}

// simd runs k's routine in set, and reports false if there is none.
//
//direct:nosplit
func (k Kernel) simd(set instructionSet, dst, left, right unsafe.Pointer, n int) bool {
	return set == avx512 && k.avx512(dst, left, right, n) || set == avx2 && k.avx2(dst, left, right, n)
}
