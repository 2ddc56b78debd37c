//go:build !race

package cpu

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Overwrite is copy for a dst that does not overlap src, and whose lines are not
// in this CPU's cache. Where it can, it spares fetching their old contents.
//
//direct:nosplit
func Overwrite(dst, src []byte) {
	switch n := min(len(dst), len(src)); {
	case n == 8: // One number: not worth another call.
		*(*[8]byte)(dst) = [8]byte(src)
	case n >= 2048 && cpu.X86.HasERMS: // Go's own copy uses the string instruction only on Intel's processors.
		moveString(&dst[0], &src[0], n)
	case n >= 256 && cpu.X86.HasAVX512VBMI2: // Earlier processors slow their clocks for wide registers.
		moveWide(&dst[0], &src[0], n)
	default:
		copy(dst, src)
	}
}

// Bypass is Overwrite for a dst that is too long to stay in the cache.
func Bypass(dst, src []byte) {
	const line = 64
	n := min(len(dst), len(src))
	if n < 2*line || !cpu.X86.HasAVX2 {
		copy(dst, src)
		return
	}
	start := int(-uintptr(unsafe.Pointer(&dst[0])) % line)
	end := n - (n-start)%line
	copy(dst[:start], src)
	moveLines(&dst[start], &src[start], end-start)
	copy(dst[end:], src[end:])
}

//go:noescape
func moveLines(dst, src *byte, n int)

// moveWide copies blocks of 256 bytes, of which the last may overlap the one before.
//
//go:noescape
func moveWide(dst, src *byte, n int)

//go:noescape
func moveString(dst, src *byte, n int)
