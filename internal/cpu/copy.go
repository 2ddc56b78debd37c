package cpu

import "unsafe"

// Between these sizes [Overwrite] beats the built-in copy even if dst is in cache.
// Above them Go bypasses the cache, which is better still.
const minStringCopy, maxStringCopy = 16 << 10, 8 << 20

// Copy is the built-in copy, but quicker for long slices. The fast paths can call it.
//
//direct:nosplit
func Copy(dst, src []byte) int {
	n := min(len(dst), len(src))
	if n < minStringCopy || n > maxStringCopy {
		return copy(dst, src)
	}
	if ahead := uintptr(unsafe.Pointer(&dst[0])) - uintptr(unsafe.Pointer(&src[0])); min(ahead, -ahead) < uintptr(n) {
		return copy(dst, src) // They overlap.
	}
	Overwrite(dst, src)
	return n
}
