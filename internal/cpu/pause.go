//go:build amd64 || arm64

package cpu

// Pause is for each turn of a loop that watches memory. It spares the processor
// the flush of speculated loads when the memory changes.
func Pause()
