//go:build !race

package cpu

import (
	"sync/atomic"
	"unsafe"
)

// On amd64 every store is a release, and the compiler moves no access past a store.

// Release stores value after all earlier loads and stores. Unlike an atomic store
// it may let later loads overtake it, which makes it several nanoseconds cheaper.
func Release(word *atomic.Uint64, value uint64) { *(*uint64)(unsafe.Pointer(word)) = value }

// Release32 is Release for a smaller word.
func Release32(word *atomic.Uint32, value uint32) { *(*uint32)(unsafe.Pointer(word)) = value }
