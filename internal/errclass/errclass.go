// Package errclass gives every error in Covey one of MPI's error classes.
package errclass

import (
	"errors"
	"fmt"
)

// A Class is an MPI error class. It is an error itself, so that it can be the
// target of [errors.Is].
type Class int

// Error says what the class means.
func (c Class) Error() string {
	if c.Known() {
		return meanings[c]
	}
	return fmt.Sprintf("error class %d", int(c))
}

// Known reports whether c is one of this package's constants.
func (c Class) Known() bool {
	return c >= 0 && int(c) < len(meanings) && meanings[c] != ""
}

// Errorf returns an error of class c whose text is the formatted cause alone.
// The format may wrap another error with %w.
func (c Class) Errorf(format string, args ...any) error {
	return &classed{c, fmt.Errorf(format, args...)}
}

// Of returns the outermost class in err: Success for nil, Other if it has none.
func Of(err error) Class {
	if err == nil {
		return Success
	}
	if class, ok := errors.AsType[Class](err); ok {
		return class
	}
	return Other
}

type classed struct {
	class Class
	cause error
}

func (e *classed) Error() string   { return e.cause.Error() }
func (e *classed) Unwrap() []error { return []error{e.class, e.cause} }
