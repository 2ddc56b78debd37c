//go:build !amd64 && !arm64

package trace

import "runtime"

func callers(s *stack) { runtime.Callers(0, s[:]) }
