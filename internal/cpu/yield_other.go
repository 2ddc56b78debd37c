//go:build !linux

package cpu

import "runtime"

// Yield lets other work run. Without cgo only goroutines can be yielded to here.
func Yield() { runtime.Gosched() }
