//go:build !amd64 && !arm64

package cpu

// PrefetchWrite would start fetching n bytes. Here it does nothing.
func PrefetchWrite(*byte, int) {}
