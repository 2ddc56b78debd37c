//go:build !linux

package shmem

// AllowCopies does nothing: only Linux copies between processes.
func AllowCopies() {}
