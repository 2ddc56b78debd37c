//go:build !amd64 && !arm64

package trace

import (
	"fmt"
	"runtime"
)

func goroutine() (id uintptr) {
	var head [40]byte
	_, _ = fmt.Sscanf(string(head[:runtime.Stack(head[:], false)]), "goroutine %d", &id) // every dump starts so
	return id
}

func callers(s *stack) { runtime.Callers(0, s[:]) }
