package errclass

import (
	"errors"
	"io"
	"syscall"
)

// A Cause is what a rank that has failed tells the others, so that [errors.Is] answers alike on all.
type Cause struct {
	Class Class
	Text  string
	Errno syscall.Errno
	Short bool
}

// CauseOf returns as much of an error as can travel.
func CauseOf(err error) Cause {
	errno, _ := errors.AsType[syscall.Errno](err)
	return Cause{Of(err), err.Error(), errno, errors.Is(err, io.ErrUnexpectedEOF)}
}

func (c Cause) Error() string { return c.Text }

func (c Cause) Unwrap() []error {
	wrapped := []error{c.Class}
	if c.Errno != 0 {
		wrapped = append(wrapped, c.Errno)
	}
	if c.Short {
		wrapped = append(wrapped, io.ErrUnexpectedEOF)
	}
	return wrapped
}
