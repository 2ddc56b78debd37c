//go:build !amd64 || race

package cpu

import "sync/atomic"

// Release stores value after all earlier loads and stores.
func Release(word *atomic.Uint64, value uint64) { word.Store(value) }

// Release32 is Release for a smaller word.
func Release32(word *atomic.Uint32, value uint32) { word.Store(value) }
