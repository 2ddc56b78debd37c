//go:build !amd64

package datatype

func prefetch([]byte) {}
