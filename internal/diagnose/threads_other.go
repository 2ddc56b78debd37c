//go:build !linux

package diagnose

// Threads returns Blocked, as this system does not say what the threads are doing.
func Threads() Activity { return Blocked }
