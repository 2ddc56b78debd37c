//go:build !linux

package program

// refuseKernelCopy has nothing to do: only Linux has one.
func refuseKernelCopy() error { return nil }
