//go:build !amd64 && !arm64

package cpu

// Pause is for each turn of a loop that watches memory. Here it does nothing.
func Pause() {}
