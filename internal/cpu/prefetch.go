//go:build amd64 || arm64

package cpu

// PrefetchWrite starts fetching n bytes that this CPU will soon write.
//
//go:noescape
func PrefetchWrite(first *byte, n int)
