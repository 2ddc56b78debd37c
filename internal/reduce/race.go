//go:build race

package reduce

import (
	"runtime"
	"unsafe"
)

// showToRaceDetector reports what a SIMD routine touches, since assembly is not instrumented.
func showToRaceDetector(dst, left, right unsafe.Pointer, n int) {
	runtime.RaceReadRange(noEscape(left), n)
	runtime.RaceReadRange(noEscape(right), n)
	runtime.RaceWriteRange(noEscape(dst), n)
}

// noEscape hides p from escape analysis, which does not know that the detector keeps no pointer.
//
//direct:nosplit
func noEscape(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}
