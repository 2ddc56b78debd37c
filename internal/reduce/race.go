//go:build race

package reduce

import (
	"runtime"
	"unsafe"
)

// showToRaceDetector reports what a kernel touches, since assembly is not instrumented.
func showToRaceDetector(dst, left, right []byte) {
	runtime.RaceReadRange(unsafe.Pointer(&left[0]), len(left))
	runtime.RaceReadRange(unsafe.Pointer(&right[0]), len(right))
	runtime.RaceWriteRange(unsafe.Pointer(&dst[0]), len(dst))
}
