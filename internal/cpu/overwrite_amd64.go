//go:build !race

package cpu

import "golang.org/x/sys/cpu"

// Overwrite is copy for a dst that does not overlap src, and whose lines are not
// in this CPU's cache. Where it can, it spares fetching their old contents.
func Overwrite(dst, src []byte) {
	// Go's own copy uses the string instruction only on Intel's processors.
	if n := min(len(dst), len(src)); n >= 2048 && cpu.X86.HasERMS {
		moveString(&dst[0], &src[0], n)
	} else {
		copy(dst, src)
	}
}

//go:noescape
func moveString(dst, src *byte, n int)
