//go:build amd64 || arm64

package trace

// goroutine tells the calling goroutine from all that are alive. A C thread keeps
// one goroutine for all its calls.
func goroutine() uintptr

// callers follows the frame pointers while they stay on the goroutine's stack,
// whose bounds are the first two words of its descriptor, as cgo also assumes.
//
//go:noescape
func callers(s *stack)
