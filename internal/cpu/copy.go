package cpu

import (
	"sync/atomic"
	"unsafe"
)

const (
	// Between these sizes [Overwrite] beats the built-in copy even if dst is in cache.
	// Above them Go bypasses the cache, which is better still.
	minStringCopy, maxStringCopy = 16 << 10, 8 << 20

	// From minTurningCopy on, both slices do not stay in a core's own cache.
	minTurningCopy, backwardStep = 384 << 10, 64 << 10
)

// longCopies counts the copies of at least minTurningCopy bytes.
var longCopies atomic.Uint32

// Copy is the built-in copy, but quicker for long slices.
func Copy(dst, src []byte) int {
	n := min(len(dst), len(src))
	if n < minStringCopy || n > maxStringCopy {
		return copy(dst, src)
	}
	if ahead := uintptr(unsafe.Pointer(&dst[0])) - uintptr(unsafe.Pointer(&src[0])); min(ahead, -ahead) < uintptr(n) {
		return copy(dst, src) // They overlap.
	}
	// Long copies take turns in direction. So one that shares a slice with the last, as when
	// a buffer goes to several ranks, begins with the lines that are still in the cache.
	if n < minTurningCopy || longCopies.Add(1)%2 == 0 {
		Overwrite(dst, src)
		return n
	}
	for end := n; end > 0; end -= backwardStep {
		start := max(end-backwardStep, 0)
		Overwrite(dst[start:end], src[start:end])
	}
	return n
}
