//go:build !amd64 || race

package cpu

import "sync/atomic"

// Release stores value after all earlier stores. Unlike an atomic store it may
// let later loads overtake it, which makes it several nanoseconds cheaper.
func Release(word *atomic.Uint64, value uint64) { word.Store(value) }
