//go:build !race

package reduce

import "unsafe"

func showToRaceDetector(_, _, _ unsafe.Pointer, _ int) {}
