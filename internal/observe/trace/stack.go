//go:build amd64 || arm64

package trace

// callers follows the frame pointers while they stay on the goroutine's stack,
// whose bounds are the first two words of its descriptor, as cgo also assumes.
//
//go:noescape
func callers(s *stack)
