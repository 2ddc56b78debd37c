package reduce

import "golang.org/x/sys/cpu"

// instructionSets returns what this processor runs, the fastest first, and last an empty set.
func instructionSets() []instructionSet {
	switch {
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ:
		return []instructionSet{avx512, avx2, nil}
	case cpu.X86.HasAVX2:
		return []instructionSet{avx2, nil}
	}
	return []instructionSet{nil}
}
