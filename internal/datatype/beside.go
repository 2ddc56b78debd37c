package datatype

import "unsafe"

// Beside is [Slice] without its look-up, for a caller that has made the Buffer
// known of another slice of T.
func Beside[T any](known Buffer, s []T) Buffer {
	return Buffer{Base: unsafe.Pointer(unsafe.SliceData(s)), Size: len(s) * int(unsafe.Sizeof(s[0])), Kind: known.Kind}
}
