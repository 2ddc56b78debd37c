package network

import (
	"errors"
	"syscall"
)

// WithDescriptor calls open, which takes a descriptor. If the soft limit on open files
// is reached, it raises that and tries again. So a C program keeps the limit that it
// started with unless the job's connections need more.
func WithDescriptor[T any](open func() (T, error)) (T, error) {
	opened, err := open()
	var limit syscall.Rlimit
	if !errors.Is(err, syscall.EMFILE) || syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return opened, err
	}
	limit.Cur = limit.Max
	_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) // The second try reports a failure.
	return open()
}
