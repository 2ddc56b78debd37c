//go:build !amd64 && !arm64

package cpu

// Claim would start fetching a cache line. Here it does nothing.
func Claim(*byte) {}
