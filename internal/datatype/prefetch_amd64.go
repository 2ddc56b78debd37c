package datatype

// prefetch asks for the cache lines of b, which is not empty.
//
//go:noescape
func prefetch(b []byte)
