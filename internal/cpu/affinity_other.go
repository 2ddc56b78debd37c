//go:build !linux

package cpu

// Current returns the number of the CPU that the caller is on, or -1.
func Current() int { return -1 }

// Allowed returns no CPUs, since only Linux says which a thread may use.
func Allowed() Set { return nil }

// Bound calls f.
func Bound(_ Set, f func() error) error { return f() }

// Migrate would move the calling thread to a CPU. Here it does nothing.
func Migrate(int) bool { return false }
