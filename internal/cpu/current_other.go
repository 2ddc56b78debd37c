//go:build !linux

package cpu

// Current returns the number of the CPU that the caller is on, or -1.
func Current() int { return -1 }

// Migrate would move the calling thread to a CPU. Here it does nothing.
func Migrate(int) bool { return false }
