//go:build !linux

package diagnose

// Threads returns Active, as this system does not say what the threads are doing.
func Threads() Activity { return Active }
