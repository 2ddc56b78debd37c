package network

import (
	"errors"
	"math"
	"syscall"
)

// FileLimits returns the soft and the hard limit on open files.
func FileLimits() (soft, hard int) {
	limit := syscall.Rlimit{Cur: math.MaxInt32, Max: math.MaxInt32}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // Then no limit is known.
	return int(min(limit.Cur, math.MaxInt32)), int(min(limit.Max, math.MaxInt32))
}

// RaiseFileLimit raises the soft limit on open files to the hard limit, if the system lets it.
func RaiseFileLimit() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		limit.Cur = limit.Max
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) // The next open reports a failure.
	}
}

// WithDescriptor calls open, which takes a descriptor. If the soft limit on open files
// is reached, it raises that and tries again. So a C program keeps the limit that it
// started with unless the job's connections need more.
func WithDescriptor[T any](open func() (T, error)) (T, error) {
	opened, err := open()
	if !errors.Is(err, syscall.EMFILE) {
		return opened, err
	}
	RaiseFileLimit()
	return open()
}
