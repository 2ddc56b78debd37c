//go:build amd64 || arm64

package cpu

// Claim starts fetching a cache line that this CPU will soon write.
//
//go:noescape
func Claim(line *byte)
