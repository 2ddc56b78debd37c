//go:build amd64 || arm64

package cpu

// Claim starts fetching n bytes that this CPU will soon write.
//
//go:noescape
func Claim(first *byte, n int)
