//go:build !amd64 && !arm64

package reduce

import "unsafe"

func instructionSets() []instructionSet { return []instructionSet{scalar} }

func (Kernel) simd(_ instructionSet, _, _, _ unsafe.Pointer, _ int) bool { return false }
