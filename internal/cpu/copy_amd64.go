//go:build !race

package cpu

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Between these sizes the processor's string instruction beats Go's vector loop.
// Above them Go bypasses the cache, which is better still.
const minStringCopy, maxStringCopy = 16 << 10, 8 << 20

// Copy is the built-in copy, but quicker for long slices.
func Copy(dst, src []byte) int {
	n := min(len(dst), len(src))
	if n < minStringCopy || n > maxStringCopy || !cpu.X86.HasERMS {
		return copy(dst, src)
	}
	// The instruction only goes forwards, and AMD's crawls if dst is just past src within a page.
	const page, justPast = 4096, 32
	if ahead := uintptr(unsafe.Pointer(&dst[0])) - uintptr(unsafe.Pointer(&src[0])); ahead < uintptr(n) || ahead%page-1 < justPast-1 {
		return copy(dst, src)
	}
	copyString(&dst[0], &src[0], n)
	return n
}

//go:noescape
func copyString(dst, src *byte, n int)
