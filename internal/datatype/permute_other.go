//go:build !amd64 || race

package datatype

import "unsafe"

// There is no vector kernel here. The race detector cannot see into assembly.
type window struct {
	iterations int
	scatters   bool
}

func planWindow(*node) *window { return nil }

func (*window) move(unsafe.Pointer, []byte, int, direction) int { return 0 }
