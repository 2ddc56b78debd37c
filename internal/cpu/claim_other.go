//go:build !amd64 && !arm64

package cpu

// Claim would start fetching n bytes. Here it does nothing.
func Claim(*byte, int) {}
