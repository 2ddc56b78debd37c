//go:build !amd64 || race

package cpu

// Copy is the built-in copy, which on amd64 it beats for long slices.
func Copy(dst, src []byte) int { return copy(dst, src) }
