//go:build race

package reduce

import (
	"runtime"
	"unsafe"
)

// showToRaceDetector reports what a SIMD routine touches, since assembly is not instrumented.
func showToRaceDetector(dst, left, right unsafe.Pointer, n int) {
	runtime.RaceReadRange(left, n)
	runtime.RaceReadRange(right, n)
	runtime.RaceWriteRange(dst, n)
}
